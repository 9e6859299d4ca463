"""A digest: what the reviewers said, where they differ and what was answered. All of it is computed or quoted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

from rammer.digest.point import Disagreement, Point
from rammer.digest.remarks import Concern, Remark, concerns_of, disagreements_of, grouped, strengths_of
from rammer.digest.reviewer import Reviewer, View
from rammer.digest.stored import dump, load
from rammer.thread.quote import Quote
from rammer.thread.record import from_record, to_record
from rammer.thread.similarity import Similarity
from rammer.thread.thread import Thread

FORMAT_VERSION = 1
RULES = "rules"  # the name of the one tagger that uses no model


class Passage(NamedTuple):
    """A sentence of the thread, by its place."""

    review_id: str
    start: int
    end: int
    role: str = ""  # in the authors' posts: "quoted" from a review, or saying that something is "done" or "promised"


@dataclass(frozen=True)
class Digest:
    """Plain data. To correct one, use `dataclasses.replace`: all that is derived follows the new points."""

    thread: Thread  # with an alias for every review
    reviewers: list[Reviewer]
    points: list[Point]  # strengths and substantive concerns; within each kind, the weightiest first
    minor: list[Point] = field(default_factory=list)  # small questions, typos and suggestions
    about: list[Quote] = field(default_factory=list)  # the one or two sentences that say what the paper does
    warnings: list[str] = field(default_factory=list)
    tagger: str = RULES
    views: list[View] = field(default_factory=list, repr=False)  # these two are evidence for checking a text
    passages: list[Passage] = field(default_factory=list, repr=False)
    changes: list[Quote] = field(default_factory=list)  # the main ones that the authors report or promise

    @property
    def uses_model(self) -> bool:
        return self.tagger != RULES

    @property
    def standing(self) -> str:
        """split, borderline (the mean rating is within 0.5 of the line on a 1-10 scale), or empty."""
        ratings = [self.thread.rating_scale.common(rating) for rating in self.thread.ratings]
        near = bool(ratings) and not self.thread.scale_guessed and abs(sum(ratings) / len(ratings) - 5.5) <= 0.5
        return "split" if self.thread.is_split else "borderline" if near else ""

    def of_kind(self, kind: str) -> list[Point]:
        """The points that are a "concern" or a "strength", in order."""
        return [point for point in self.points if point.kind == kind]

    def point(self, point_id: str) -> Point:
        """Raises KeyError if no point, minor ones included, has this id."""
        return {point.id: point for point in (*self.points, *self.minor)}[point_id]

    def opening(self, post_id: str) -> Quote:
        """A post's first sentence, to stand for the post as the source of its scores."""
        post = next(post for post in self.thread.documents if post.id == post_id)
        first = next((passage for passage in self.passages if passage.review_id == post_id), Passage(post_id, 0, 0))
        return Quote.of(post, first.start, first.end)

    def quotes(self) -> list[Quote]:
        """The text of each of `passages`."""
        posts = {post.id: post for post in self.thread.documents}
        return [Quote.of(posts[passage.review_id], passage.start, passage.end) for passage in self.passages]

    @cached_property
    def strengths(self) -> list[Remark]:
        """Each passage of praise, those of one point together."""
        return list(strengths_of(self.of_kind("strength"), self.thread))

    @cached_property
    def concerns(self) -> list[Concern]:
        """Each passage of criticism, those of one point together, and the minor ones last."""
        return list(concerns_of(self.of_kind("concern"), self.minor, self.thread))

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        return list(disagreements_of([*self.of_kind("concern"), *self.minor]))

    def main_concerns(self, count: int = 3) -> list[list[Concern]]:
        """The first groups that are not minor."""
        return [group for group in grouped(self.concerns) if not group[0].minor][:count]

    @cached_property
    def similarity(self) -> Similarity:
        """Compares texts by their words, and counts those more that are rare in this thread."""
        return Similarity((quote.plain for quote in self.quotes()), None)

    @property
    def discussion(self) -> Any:
        """The thread, read into sentences anew. It is here for programs written for release 0.1."""
        return import_module("rammer.tagging.voices").Discussion(self.thread)

    def to_stored(self) -> dict[str, Any]:
        """The least that `from_json` needs."""
        records = {name: dump(getattr(self, name)) for name in (*_RECORDS, "passages", "changes")}
        return {"format_version": FORMAT_VERSION, "tagger": self.tagger, **records, "thread": to_record(self.thread)}

    def to_json(self) -> dict[str, Any]:
        """The stored form, and all that is derived from it."""
        thread = self.thread
        return {
            "paper_id": thread.paper_id,
            "paper_title": thread.title,
            "rating_scale": dump(thread.rating_scale),
            "confidence_scale": dump(thread.confidence_scale),
            "standing": self.standing,
            "scale_guessed": thread.scale_guessed,
            "withdrawn": thread.withdrawn,
            **{name: dump(getattr(self, name)) for name in ("strengths", "concerns", "disagreements")},
            **self.to_stored(),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Digest":
        """From the value of `to_json` or `to_stored`. Raises ValueError if it is malformed or from a later release."""
        version = stored.get("format_version") if isinstance(stored, Mapping) else None
        if not isinstance(version, int) or "thread" not in stored:
            raise ValueError("not a stored digest: it needs `format_version` and `thread`")
        if version > FORMAT_VERSION:
            raise ValueError(
                f"the digest has format {version}, and this release reads {FORMAT_VERSION}: upgrade Rammer"
            )
        try:
            return cls(
                thread=from_record(stored["thread"]),
                tagger=load(str, stored["tagger"]),
                passages=[Passage(*row) for row in stored["passages"]],
                changes=load(list[Quote], stored.get("changes", [])),
                **{name: load(kind, stored[name]) for name, kind in _RECORDS.items()},
            )
        except KeyError as error:
            raise ValueError(f"the stored digest has no {error}") from None
        except (TypeError, AttributeError) as error:
            raise ValueError(f"the stored digest is damaged: {error}") from None


_RECORDS: dict[str, Any] = {
    "reviewers": list[Reviewer],
    "about": list[Quote],
    "points": list[Point],
    "minor": list[Point],
    "warnings": list[str],
    "views": list[View],
}
