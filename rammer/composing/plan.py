"""Which points a draft tells, and which of their links it trusts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rammer.composing.answers import Change, changes
from rammer.composing.choosing import Chooser
from rammer.composing.excerpt import Excerpt
from rammer.composing.opening import opening
from rammer.composing.ranking import concerns_in_order, critics, has_worth, is_clear, strengths_in_order
from rammer.composing.sentence import Dropped
from rammer.composing.wording import TOPICS
from rammer.digest.point import DECIDING, FollowUp, Point
from rammer.thread.quote import Quote

MIN_CONCERNS, ASIDE_WORDS, PROMISES = 3, 32, 2
SURE, SURE_PRAISE = 0.75, 0.85  # the tagger's confidence that a lesser concern needs, and that a strength needs
PRAISE_WORTH = 0.15  # that a strength needs, where the tagger gives it a worth
# How alike two passages must be in their words: to be on one matter, to make one point, and to say one thing.
RELATED, ECHO, REPEATED = 0.15, 0.35, 0.3
NEARER = 3  # how many times more like another sentence an answer must be, to be taken for an answer to that


@dataclass(frozen=True)
class Room:
    """How much a draft tells. Words are those of the sources. Past them, only what decides is told."""

    concerns: int
    concern_words: int
    strengths: int
    strength_words: int
    changes: int
    is_for_critics: bool = False  # the concerns of those who are against the paper come earlier


# A draft makes the case for its decision.
ROOM = {None: Room(6, 170, 2, 45, 1), "reject": Room(6, 170, 2, 35, 1, True), "accept": Room(4, 120, 4, 75, 3)}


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
    is_echoed_closely: bool = True  # if not, the echoes are only sure to be on its topic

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
    changes: list[Change]  # these two hold what the concerns do not tell
    promises: list[Change]
    promised: list[Quote]  # the promises that they do tell
    dropped: list[Dropped]

    @property
    def tells_response(self) -> bool:
        return bool(self.changes) or any(story.reply for story in self.concerns)

    @property
    def excerpts(self) -> list[Excerpt]:
        told = [excerpt for story in (*self.strengths, *self.concerns) for excerpt in story.excerpts]
        return [*self.about, *told, *(excerpt for _, excerpt in (*self.changes, *self.promises))]


def make_plan(chooser: Chooser, promises: bool, decision: str | None = None) -> Plan:
    room = ROOM[decision]
    concerns, dropped = _concerns(chooser, room)
    replies = [quote for story in concerns if story.reply for quote in story.reply.quotes]
    promised = [quote for quote in replies if chooser.role(quote) == "promised"]
    done = list(changes(chooser, "done", replies, room.changes + (not replies)))
    others = list(changes(chooser, "promised", replies, PROMISES)) if promises else []
    return Plan(opening(chooser), _strengths(chooser, concerns, room), concerns, done, others, promised, dropped)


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
    topic = "" if "aspect" in point.doubtful else TOPICS.get(point.aspect, "")
    echoes = [quote for quotes in others for quote in related(quotes, said, RELATED if topic else ECHO)[:1]]
    praising = {name for p in chooser.digest.of_kind("strength") if p.aspect == point.aspect for name in p.reviewers}
    echoes = [q for q in echoes if point.kind != "concern" or q.name not in praising or related([q], said, ECHO)]
    story = Story(point, claim, topic, echoes, is_echoed_closely=related(echoes, said, ECHO) == echoes)
    if point.kind != "concern":
        return story
    last = [word for name in (speaker, *(quote.name for quote in echoes)) if (word := point.last_word(name))]
    after = [word for word in last if word.specific and chooser.is_in_last_post(word) and sure("after", [word])]
    own = " ".join(quote.plain for quote in point.raised)
    after = [word for word in after if related([word], own, RELATED) and not _was_answered(word, point, chooser)]
    after = [word for word in after if not any(word.overlaps(told) for story in earlier for told in story.after)]
    opposed = [quote for quote in sure("against", point.against) if quote.name not in point.reviewers]
    opposed = [quote for quote in opposed if point.confidence is None or _is_opposite(quote, point, chooser)]
    used += claim.quotes if claim else ()
    reply = None if "reply" in point.doubtful else chooser.reply(point, used)
    return replace(
        story,
        against=_short(chooser.aside("strength", opposed[:1], said, used)),
        reply=None if reply and claim and _answers_a_neighbour(reply, claim, point, chooser) else reply,
        after=after,
        retort=_short(chooser.aside("concern", [word for word in after if word.state != "satisfied"], said, used)),
    )


def _concerns(chooser: Chooser, room: Room) -> tuple[list[Story], list[Dropped]]:
    stories: list[Story] = []
    dropped = []
    for point in concerns_in_order(chooser.digest, room.is_for_critics):
        decides = point.weight >= DECIDING
        if len(stories) >= room.concerns and not (decides and point.confidence is None):  # a chair's choice is kept
            dropped += [Dropped(point.headline, f"the draft already tells {len(stories)} concerns")] if decides else []
            continue
        is_unheard = _is_unheard(point, stories, chooser)
        is_needed = (decides and not stories) or (is_unheard and has_worth(point, decides))
        if stories and not (is_needed or _is_sure(point)):
            continue
        story = story_of(point, chooser, stories) if is_needed or is_clear(point) else None
        if story is None or _repeats(story, stories, chooser):
            dropped += [_why_not(point, chooser)] if decides else []
            continue
        fits = sum(told.words for told in (*stories, story)) <= room.concern_words
        if decides or fits or len(stories) < MIN_CONCERNS or is_unheard:
            stories.append(story if fits or point.confidence is None else replace(story, against=None))
    return stories, dropped


def _is_unheard(point: Point, stories: list[Story], chooser: Chooser) -> bool:
    """Whether only reviewers raise it who are against the paper, and of whom the draft has said nothing yet."""
    heard = {quote.name for story in stories for quote in story.sources}
    return bool(point.reviewers) and set(point.reviewers) <= critics(chooser.digest) - heard


def _answers_a_neighbour(reply: Excerpt, claim: Excerpt, point: Point, chooser: Chooser) -> bool:
    """The learned tagger may run two remarks together. The answer then fits a sentence that the draft does not tell."""
    untold = [quote for quote in point.raised if not any(map(quote.overlaps, claim.quotes))]
    best = max((chooser.likeness(quote.plain, reply.text) for quote in untold), default=0)
    return point.confidence is not None and best >= max(RELATED, NEARER * chooser.likeness(claim.text, reply.text))


def _was_answered(word: FollowUp, point: Point, chooser: Chooser) -> bool:
    """A doubt that the authors answered in their turn is not how the point ended, unless a chair says so."""
    post = chooser.posts[word.review_id]
    is_met = any(reply.parent == post.id and reply.writer == "author" for reply in chooser.thread.posts)
    return is_met and word.state != "satisfied" and post.type != "official_review" and point.confidence is not None


def _is_opposite(praise: Quote, concern: Point, chooser: Chooser) -> bool:
    """It must be sure praise on the same topic, which no critic shares, from one who finds no fault there."""
    alike = [point for point in chooser.digest.points if point.aspect == concern.aspect]
    if any(point.kind == "concern" and praise.name in point.reviewers for point in alike):
        return False
    points = (point for point in alike if point.kind == "strength" and any(map(praise.overlaps, point.raised)))
    return any((p.confidence or 1) >= SURE_PRAISE and set(concern.reviewers).isdisjoint(p.reviewers) for p in points)


def _strengths(chooser: Chooser, concerns: list[Story], room: Room) -> list[Story]:
    stories: list[Story] = []
    faults = [quote for point in chooser.digest.of_kind("concern") for quote in point.raised]
    for point in strengths_in_order(chooser.digest):
        is_chosen = point.weight >= DECIDING and point.confidence is None
        is_sure = (point.confidence or 1) >= SURE_PRAISE if point.worth is None else point.worth >= PRAISE_WORTH
        is_sure |= not stories and (point.confidence or 0) >= SURE_PRAISE and has_worth(point, False)
        is_mixed = any(pick.overlaps(fault) for pick in point.picked for fault in faults)
        if not is_chosen and (len(stories) >= room.strengths or is_mixed or not is_sure):
            continue
        is_needed = not (stories or room.is_for_critics) and has_worth(point, False)
        story = story_of(point, chooser, [*concerns, *stories]) if is_needed or is_clear(point) else None
        if story is None or _repeats(story, stories, chooser):
            continue
        if is_chosen or not stories or sum(told.words for told in (*stories, story)) <= room.strength_words:
            stories.append(story)
    return stories


def _is_sure(point: Point) -> bool:
    return point.weight >= DECIDING or point.confidence is None or point.confidence >= SURE


def _repeats(story: Story, earlier: Sequence[Story], chooser: Chooser) -> bool:
    if (claim := story.claim) is None:
        return False
    is_echo = any(
        echo.name == claim.name for told in earlier if told.point.id == story.point.id for echo in told.echoes
    )
    return is_echo or any(chooser.likeness(claim.text, told.claim.text) >= REPEATED for told in earlier if told.claim)


def _short(excerpt: Excerpt | None) -> Excerpt | None:
    return excerpt if excerpt and excerpt.words <= ASIDE_WORDS else None


def _why_not(point: Point, chooser: Chooser) -> Dropped:
    if not all(map(chooser.is_public, point.raised)):
        return Dropped(point.headline, "it rests on a real name or on committee-only text")
    return Dropped(point.headline, "none of its sentences can stand alone, or another point has told the same")
