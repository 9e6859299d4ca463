"""One point as a draft tells it: which of its links are trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rammer.composing.choosing import Chooser
from rammer.composing.excerpt import Excerpt
from rammer.composing.wording import TOPICS
from rammer.digest.point import FollowUp, Point
from rammer.thread.quote import Quote

ASIDE_WORDS = 32
SURE_PRAISE = 0.85  # the tagger's confidence that a strength needs
RELATED, ECHO = 0.15, 0.35  # how alike two passages must be in their words: to be on one matter, and to make one point
NEARER = 3  # how many times more like another sentence an answer must be, to be taken for an answer to that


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


def _short(excerpt: Excerpt | None) -> Excerpt | None:
    return excerpt if excerpt and excerpt.words <= ASIDE_WORDS else None
