"""Which of a point's sentences a draft is written from. The tagger picks them, and this checks them."""

from collections.abc import Iterable, Sequence

from rammer.composing.claims import verdict_of
from rammer.composing.excerpt import TURNS, Excerpt, Excerpts, leans_on_context
from rammer.digest.digest import Digest
from rammer.digest.point import Point
from rammer.thread.quote import Quote
from rammer.thread.withheld import Withheld

MIN_WORDS, MAX_WORDS = 4, 75
ONE_SITTING = 6 * 3600 * 1000  # milliseconds


class Chooser(Excerpts):
    def __init__(self, digest: Digest, withheld: Withheld) -> None:
        super().__init__(digest.thread, withheld)
        self.digest = digest
        self.roles = {(passage.review_id, passage.end): passage.role for passage in digest.passages}

    def claim(self, point: Point, used: Sequence[Quote] = ()) -> Excerpt | None:
        """The pick, or else the first of the point's other sentences that can stand."""
        others = ([sentence] for quote in point.raised for sentence in self.sentences(quote))
        return self.first(point.kind, (point.picked, *others), used)

    def reply(self, point: Point, used: Sequence[Quote] = ()) -> Excerpt | None:
        """One sentence out of an argument often misleads, so nothing stands in for an unsure pick."""
        if "reply_picked" in point.doubtful:
            return None
        picked = point.reply_picked or [sentence for quote in point.reply[:1] for sentence in self.sentences(quote)][:1]
        is_stale = any(self.role(quote) == "promised" and self.is_overtaken(quote) for quote in picked)
        return None if is_stale or "quoted" in map(self.role, picked) else self.first("reply", [picked], used)

    def aside(self, kind: str, quotes: Iterable[Quote], about: str, used: Sequence[Quote] = ()) -> Excerpt | None:
        """The one sentence of `quotes` that is most like `about`, and that needs no other."""
        alone = [sentence for quote in quotes for sentence in self.sentences(quote) if self.stands_alone(sentence)]
        return self.first(kind, ([s] for s in sorted(alone, key=lambda s: -self.likeness(s.plain, about))), used)

    def first(self, kind: str, picks: Iterable[Sequence[Quote]], used: Sequence[Quote] = ()) -> Excerpt | None:
        """The first pick that is whole, public and not yet `used`, with its context if it needs that."""
        for pick in picks:
            quotes = tuple(sentence for quote in pick for sentence in self.sentences(quote))[:2]
            if quotes and leans_on_context(quotes[0].plain):
                quotes = self.with_context(quotes[0])
            after = self.neighbour(quotes[0], 1) if len(quotes) == 1 and kind in ("concern", "reply") else None
            if after and TURNS.match(after.plain):  # alone, it would be half of a two-sided passage
                quotes += (after,)
            is_free = all(self.is_public(quote) and not any(map(quote.overlaps, used)) for quote in quotes)
            is_free = is_free and not any(verdict_of(quote.plain) for quote in quotes)  # a verdict is the chair's
            if is_free and MIN_WORDS <= (excerpt := Excerpt(kind, quotes)).words <= MAX_WORDS:
                return excerpt
        return None

    def likeness(self, one: str, other: str) -> float:
        return float(self.digest.similarity.by_words([one], [other])[0, 0])

    def role(self, sentence: Quote) -> str:
        """That of its `Passage`."""
        return self.roles.get((sentence.review_id, sentence.end), "")

    def is_overtaken(self, promise: Quote) -> bool:
        """Whether the authors reported changes well after it. It may well have been kept."""
        made = self.posts[promise.review_id].created
        reports = {post_id for (post_id, _), role in self.roles.items() if role == "done"}
        return made is not None and any((self.posts[post_id].created or 0) > made + ONE_SITTING for post_id in reports)
