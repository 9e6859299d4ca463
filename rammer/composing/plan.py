"""Which points a draft tells, in what order, and which of their links it trusts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rammer.composing.answers import changes
from rammer.composing.choosing import Chooser
from rammer.composing.excerpt import Excerpt
from rammer.composing.opening import opening
from rammer.composing.sentence import Dropped
from rammer.composing.wording import TOPICS
from rammer.digest.point import DECIDING, FollowUp, Point
from rammer.thread.quote import Quote

MIN_CONCERNS, MAX_CONCERNS, STRENGTHS = 3, 5, 2
SURE, SURE_PRAISE = 0.75, 0.85  # the tagger's confidence that a lesser concern needs, and that a strength needs
CONCERN_WORDS, STRENGTH_WORDS, ASIDE_WORDS = 170, 45, 32  # of the sources. Past the first, only what decides is told
# How alike two passages must be in their words: to be on one matter, to make one point, and to say one thing.
RELATED, ECHO, REPEATED = 0.15, 0.25, 0.3
NEW_VOICE, SETTLED = 1.5, 2  # the places that a critic's first concern moves up, and that a settled one moves down


@dataclass(frozen=True)
class Story:
    """A point as a draft tells it. What the tagger doubts is left out."""

    point: Point
    claim: Excerpt | None  # None if the chair worded it
    topic: str = ""  # such as "the novelty"; empty if it is not sure
    echoes: list[Quote] = field(default_factory=list)  # each other reviewer who raised it
    against: Excerpt | None = None
    reply: Excerpt | None = None
    after: list[FollowUp] = field(default_factory=list)  # each reviewer's last word on this very point
    retort: Excerpt | None = None  # that of one who is not satisfied

    @property
    def excerpts(self) -> list[Excerpt]:
        return [excerpt for excerpt in (self.claim, self.against, self.reply, self.retort) if excerpt]

    @property
    def words(self) -> int:
        return len(self.point.text.split()) + sum(excerpt.words for excerpt in self.excerpts)

    @property
    def sources(self) -> list[Quote]:
        """Where it is raised."""
        return [*(self.claim.quotes if self.claim else self.point.raised[:1]), *self.echoes]

    @property
    def is_answered(self) -> bool:
        """Whether or not the draft tells the answer."""
        return bool(self.point.reply) and "reply" not in self.point.doubtful

    @property
    def is_settled(self) -> bool:
        return not self.point.is_open and "after" not in self.point.doubtful


@dataclass(frozen=True)
class Plan:
    about: list[Excerpt]
    strengths: list[Story]
    concerns: list[Story]  # the weightiest first
    changes: list[tuple[Point, Excerpt]]  # these two hold what the concerns do not tell
    promises: list[tuple[Point, Excerpt]]
    promised: list[Quote]  # the promises that they do tell
    dropped: list[Dropped]

    @property
    def excerpts(self) -> list[Excerpt]:
        told = [excerpt for story in (*self.strengths, *self.concerns) for excerpt in story.excerpts]
        return [*self.about, *told, *(excerpt for _, excerpt in (*self.changes, *self.promises))]


def make_plan(chooser: Chooser, promises: bool) -> Plan:
    digest, (concerns, dropped) = chooser.digest, _concerns(chooser)
    replies = [quote for story in concerns if story.reply for quote in story.reply.quotes]
    promised = [quote for quote in replies if chooser.role(quote) == "promised"]
    done = list(changes(chooser, "done", [story.point for story in concerns], replies))
    others = (
        list(changes(chooser, "promised", [*digest.of_kind("concern"), *digest.minor], replies)) if promises else []
    )
    return Plan(opening(chooser), _strengths(chooser, concerns), concerns, done, others, promised, dropped)


def story_of(point: Point, chooser: Chooser, earlier: Sequence[Story] = ()) -> Story | None:
    """None if no sentence of the point can stand in a draft. What `earlier` stories quote is not used again."""
    used = [quote for story in earlier for excerpt in story.excerpts for quote in excerpt.quotes]
    claim = None if point.text else chooser.claim(point, used)
    if not (claim or point.text):
        return None
    speaker = claim.name if claim else point.raised[0].name if point.raised else ""

    def sure(link: str, quotes: Sequence[Quote]) -> list[Quote]:
        return [quote for quote in quotes if link not in point.doubtful and chooser.is_public(quote)]

    def related(quotes: Sequence[Quote], text: str, least: float) -> list[Quote]:
        """The learned tagger's links between reviewers and posts are often loose, so the words must agree too."""
        return [q for q in quotes if point.confidence is None or chooser.likeness(q.plain, text) >= least]

    said = claim.text if claim else point.text
    others = (sure("joined", point.raised_by(name)) for name in point.reviewers if name != speaker)
    echoes = [quote for quotes in others for quote in related(quotes, said, ECHO)[:1]]
    story = Story(point, claim, "" if "aspect" in point.doubtful else TOPICS.get(point.aspect, ""), echoes)
    if point.kind != "concern":
        return story
    last = [word for name in (speaker, *(quote.name for quote in echoes)) if (word := point.last_word(name))]
    after = [word for word in last if word.specific and chooser.is_in_last_post(word) and sure("after", [word])]
    own = " ".join(quote.plain for quote in point.raised)
    after = [word for word in after if related([word], own, RELATED)]
    after = [word for word in after if not any(word.overlaps(told) for story in earlier for told in story.after)]
    opposed = [quote for quote in sure("against", point.against) if quote.name not in point.reviewers]
    opposed = [quote for quote in opposed if point.confidence is None or _is_opposite(quote, speaker, chooser)]
    used += claim.quotes if claim else ()
    return replace(
        story,
        against=_short(chooser.aside("strength", opposed[:1], said, used)),
        reply=None if "reply" in point.doubtful else chooser.reply(point, used),
        after=after,
        retort=_short(chooser.aside("concern", [word for word in after if word.state != "satisfied"], said, used)),
    )


def _concerns(chooser: Chooser) -> tuple[list[Story], list[Dropped]]:
    stories: list[Story] = []
    dropped = []
    for point in _in_order(chooser):
        decides = point.weight >= DECIDING
        if len(stories) >= MAX_CONCERNS and not (decides and point.confidence is None):  # a chair's choice is kept
            dropped += [Dropped(point.headline, f"the draft already tells {len(stories)} concerns")] if decides else []
            continue
        if stories and not _is_sure(point):
            continue
        is_needed = decides and (not stories or _is_unheard(point, stories, chooser))
        story = story_of(point, chooser, stories) if is_needed or _is_clear(point) else None
        if story is None or _repeats(story, stories, chooser):
            dropped += [_why_not(point, chooser)] if decides else []
            continue
        fits = sum(told.words for told in (*stories, story)) <= CONCERN_WORDS
        if decides or fits or len(stories) < MIN_CONCERNS or _is_unheard(point, stories, chooser):
            stories.append(story if fits or point.confidence is None else replace(story, against=None))
    return stories, dropped


def _in_order(chooser: Chooser) -> list[Point]:
    """The tagger's order, but each critic's first concern comes earlier, and one that was settled comes later."""
    points, heard = sorted(chooser.digest.of_kind("concern"), key=lambda point: -point.weight), set[str]()
    if any(point.confidence is None for point in points):  # a chair or a reader has ranked them
        return points
    critics, places = _critics(chooser), {}
    for place, point in enumerate(points):
        places[point.id] = place - NEW_VOICE * bool((critics - heard).intersection(point.reviewers))
        places[point.id] += SETTLED * (not point.is_open and bool(critics))
        heard.update(point.reviewers if _is_clear(point) else ())
    return sorted(points, key=lambda point: places[point.id])


def _critics(chooser: Chooser) -> set[str]:
    return {reviewer.alias for reviewer in chooser.digest.reviewers if reviewer.leaning == "reject"}


def _is_unheard(point: Point, stories: list[Story], chooser: Chooser) -> bool:
    """Whether only reviewers raise it who are against the paper, and of whom the draft has said nothing yet."""
    heard = {quote.name for story in stories for quote in story.sources}
    return bool(point.reviewers) and set(point.reviewers) <= _critics(chooser) - heard


def _is_opposite(praise: Quote, critic: str, chooser: Chooser) -> bool:
    """It must be sure praise, and not one that the critic shares."""
    points = (point for point in chooser.digest.of_kind("strength") if any(map(praise.overlaps, point.raised)))
    return any((point.confidence or 1) >= SURE_PRAISE and critic not in point.reviewers for point in points)


def _is_clear(point: Point) -> bool:
    """A point that a chair has worded or ranked is told, whatever the tagger thinks of its sentences."""
    return "picked" not in point.doubtful or bool(point.text) or point.confidence is None


def _strengths(chooser: Chooser, concerns: list[Story]) -> list[Story]:
    """Those of the paper's supporters come first, since they are the case for it."""
    digest = chooser.digest
    supporters = {reviewer.alias for reviewer in digest.reviewers if reviewer.leaning == "accept"}
    stories: list[Story] = []
    for point in sorted(
        digest.of_kind("strength"),
        key=lambda point: (-point.weight, supporters.isdisjoint(quote.name for quote in point.picked or point.raised)),
    ):
        is_chosen = point.weight >= DECIDING and point.confidence is None
        if not is_chosen and (len(stories) >= STRENGTHS or (point.confidence or 1) < SURE_PRAISE):
            continue
        story = story_of(point, chooser, [*concerns, *stories]) if _is_clear(point) else None
        if story is None or _repeats(story, stories, chooser):
            continue
        if is_chosen or not stories or sum(told.words for told in (*stories, story)) <= STRENGTH_WORDS:
            stories.append(story)
    return stories


def _is_sure(point: Point) -> bool:
    return point.weight >= DECIDING or point.confidence is None or point.confidence >= SURE


def _repeats(story: Story, earlier: Sequence[Story], chooser: Chooser) -> bool:
    claims = [told.claim.text for told in earlier if told.claim]
    return story.claim is not None and any(chooser.likeness(story.claim.text, claim) >= REPEATED for claim in claims)


def _short(excerpt: Excerpt | None) -> Excerpt | None:
    return excerpt if excerpt and excerpt.words <= ASIDE_WORDS else None


def _why_not(point: Point, chooser: Chooser) -> Dropped:
    if not all(map(chooser.is_public, point.raised)):
        return Dropped(point.headline, "it rests on a real name or on committee-only text")
    return Dropped(point.headline, "none of its sentences can stand alone, or another point has told the same")
