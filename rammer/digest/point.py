"""A point: one strength or concern, with who raised it, the authors' answer, and how it ended."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from rammer.thread.quote import Quote

ASPECTS = (
    "novelty",
    "significance",
    "soundness",
    "experiments",
    "results",
    "clarity",
    "related",
    "reproducibility",
    "other",
)
# The finer names of the rules, which `concerns`, `strengths` and `disagreements` use, and the aspect of each.
TOPICS = {
    "novelty": "novelty",
    "correctness": "soundness",
    "theory": "soundness",
    "comparisons": "related",
    "experiments": "experiments",
    "efficiency": "results",
    "motivation": "significance",
    "significance": "significance",
    "interest": "significance",
    "reproducibility": "reproducibility",
    "clarity": "clarity",
    "other": "other",
}
REPLY_STATES = ("done", "promised", "conceded", "disputed", "explained")
AFTER_STATES = ("satisfied", "partly", "objects")  # from the most satisfied to the least
DECIDING, SUBSTANTIVE, MINOR = 3, 2, 1  # weights
GAP = 4  # characters of white space or list marks between neighbouring sentences


@dataclass(frozen=True)
class Reply(Quote):
    """A passage of the authors' answer."""

    state: str  # one of REPLY_STATES
    match: float  # how well it fits the concern


@dataclass(frozen=True)
class FollowUp(Quote):
    """What a reviewer said after the authors' answer."""

    state: str  # one of AFTER_STATES
    specific: bool  # false if it was said of the rebuttal as a whole


@dataclass(frozen=True)
class Spare(Quote):
    """A sentence that could stand for its point too."""

    worth: float  # the probability that a chair would put it in a meta-review


@dataclass(frozen=True)
class Disagreement:
    aspect: str  # a key of TOPICS
    favourable: Quote
    critical: Quote


@dataclass(frozen=True)
class Part:
    """One passage that raises a point, and what became of it."""

    passage: Quote
    headline: Quote  # its most telling sentence
    topic: str  # a key of TOPICS
    reply: list[Reply] = field(default_factory=list)
    after: FollowUp | None = None
    opposed: Disagreement | None = None


@dataclass(frozen=True)
class Point:
    """Each list has its most telling quote first. `raised` and `after` do so for each reviewer."""

    id: str
    kind: str  # concern or strength
    aspect: str  # one of ASPECTS
    weight: int
    raised: list[Quote]
    reply: list[Reply] = field(default_factory=list)
    reply_state: str = ""  # empty if no reply was found
    after: list[FollowUp] = field(default_factory=list)
    after_state: str = ""  # that of the least satisfied reviewer; empty if none came back to it
    against: list[Quote] = field(default_factory=list)  # other reviewers, who say the opposite
    picked: list[Quote] = field(default_factory=list)  # the one or two sentences that best stand for the point
    reply_picked: list[Quote] = field(default_factory=list)  # and for its answer
    confidence: float | None = None  # that this is a point of its kind and weight class; the rules give none
    doubtful: list[str] = field(default_factory=list)  # "joined", or the name of another field that is unsure
    text: str = ""  # the chair's own wording, if they gave one
    parts: list[Part] = field(default_factory=list, repr=False)  # only if the tagger follows each passage separately
    worth: float | None = None  # that a chair would put `picked` in a meta-review; only the learned tagger gives it
    spares: list[Spare] = field(default_factory=list)  # from the point's other passages

    @property
    def headline(self) -> str:
        """The point in a sentence or two: the chair's wording, or else a reviewer's."""
        return self.text or spliced(self.picked or self.raised[:1])

    @property
    def reviewers(self) -> list[str]:
        return list(dict.fromkeys(quote.name for quote in self.raised))

    @property
    def is_open(self) -> bool:
        """A concern is open until every reviewer who raised it says that they are satisfied."""
        satisfied = {said.name for said in self.after if said.state == "satisfied"}
        settled = self.after_state == "satisfied" and satisfied >= set(self.reviewers)
        return self.kind == "concern" and not settled

    def raised_by(self, alias: str) -> list[Quote]:
        return [quote for quote in self.raised if quote.name == alias]

    def last_word(self, alias: str) -> FollowUp | None:
        """What this reviewer said of the point after the authors' answer."""
        return next((said for said in self.after if said.name == alias), None)


def spliced(quotes: Sequence[Quote]) -> str:
    """Their words, with an ellipsis between two that do not follow each other in one post."""
    words = [quote.plain for quote in quotes[:1]]
    for before, quote in pairwise(quotes):
        follows = before.review_id == quote.review_id and 0 <= quote.start - before.end <= GAP
        words.append(quote.plain if follows else f"\u2026 {quote.plain}")
    return " ".join(words)


def point_id(kind: str, quote: Quote) -> str:
    """From the post and the words of the point's first quote, so that it survives edits elsewhere in the thread."""
    key = "\n".join((kind, quote.review_id, quote.plain))
    return kind[0] + hashlib.sha256(key.encode(errors="replace")).hexdigest()[:8]


def with_unique_ids(points: Iterable[Point]) -> list[Point]:
    """A point without an id gets one. Where two begin with the same sentence, the later gets "-2" after its id."""
    named: dict[str, Point] = {}
    for point in points:
        stem = name = point.id or point_id(point.kind, point.raised[0])
        number = 1
        while name in named:
            number += 1
            name = f"{stem}-{number}"
        named[name] = replace(point, id=name)
    return list(named.values())
