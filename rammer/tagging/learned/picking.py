"""The one or two sentences that best stand for a point or an answer, and whether they can stand alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

import torch

from rammer.digest.point import Spare
from rammer.tagging.learned.batches import Tensors
from rammer.tagging.learned.sentence_network import PARTNERS
from rammer.tagging.learned.sheet import Part, Row, quote_of
from rammer.thread.quote import Quote

SECOND = 0.6  # two sentences must be this much better than one
CHANGES, SUMMARY = 6, 2  # the most changes that are kept; the first sentences of a review that may open a draft


@dataclass(frozen=True)
class Pick:
    row: int  # the sentence for whose sake it was picked
    quotes: list[Quote]
    clear: float  # the probability that a reader understands it without the thread
    worth: float | None = None  # that a chair would put it in a meta-review


class Picker:
    def __init__(self, rows: Sequence[Row], logits: Tensors, thresholds: Mapping[str, float]) -> None:
        self.rows, self.thresholds = rows, thresholds
        self.picked: list[float] = logits["picked"].sigmoid().tolist()
        # A tagger of format 1 has neither head. It takes every sentence for clear, and so picks one.
        self.clear: list[float] = logits.get("clear", torch.full([len(rows)], torch.inf)).sigmoid().tolist()
        partner = logits.get("partner", torch.zeros(len(rows), len(PARTNERS) + 1))
        self.partner: list[list[float]] = partner.softmax(dim=1).tolist()
        # These two came with format 3.
        self.opens: list[float] = logits["opens"].sigmoid().tolist() if "opens" in logits else []
        self.worth: list[float] = logits["worth_quoting"].sigmoid().tolist() if "worth_quoting" in logits else []

    def best(self, fit: Mapping[int, float]) -> Pick:
        """`fit` says how well each row that is on offer tells the matter."""
        choices = [choice for row in fit for choice in self._choices(row)]
        row, other, clear = max(choices, key=lambda c: fit[c[0]] * c[2] * (1 if c[0] == c[1] else SECOND))
        return Pick(row, self._quotes(row, other), clear, round(self.worth[row], 3) if self.worth else None)

    def spares(self, passages: Iterable[Sequence[int]]) -> list[Spare]:
        """The best row of each passage, if that is worth quoting."""
        best = [max(rows, key=self.worth.__getitem__) for rows in passages if self.worth]
        good = [
            r for r in best if self.worth[r] >= self.thresholds["spare"] and self.clear[r] >= self.thresholds["picked"]
        ]
        return [Spare(**vars(self._quotes(row)[0]), worth=round(self.worth[row], 3)) for row in good]

    def opening(self) -> list[Quote]:
        """The sentence that best says what the paper does. After one from the abstract, a later one may add to it."""
        abstract = self._of(Part.ABSTRACT)
        best = sorted(abstract, key=lambda row: -self.picked[row])[:2]
        if self.opens:
            reviews = groupby(self._of(Part.REVIEW), lambda row: self.rows[row].post.id)
            fit = {row: self.opens[row] for row in abstract}
            summaries = (row for _, own in reviews for row in islice(own, SUMMARY))
            fit |= {row: lead for row in summaries if (lead := self.opens[row] - self.thresholds["summary"]) > 0}
            first = sorted(fit, key=lambda row: -fit[row])[:1]
            best = first + [row for row in best if first[0] in abstract and row > first[0]][:1]
        return self._quotes(*best[:1], *(row for row in best[1:] if self.picked[row] >= self.thresholds["second_pick"]))

    def changes(self) -> list[Quote]:
        """The authors' sentences that report or promise a substantial change, the most telling first."""
        rows = [row for row in self._of(Part.AUTHORS) if self.worth and self.worth[row] >= self.thresholds["change"]]
        return [self._quotes(row)[0] for row in sorted(rows, key=lambda row: -self.worth[row])[:CHANGES]]

    def _of(self, part: Part) -> list[int]:
        return [number for number, row in enumerate(self.rows) if row.part == part and row.sentence]

    def _choices(self, row: int) -> list[tuple[int, int, float]]:
        """The row alone, and with each neighbour. A pair is as clear as it is sure that the two belong together."""
        choices = [(row, row, self.clear[row])]
        for place, step in enumerate(PARTNERS[1:], 1):
            other = row + step
            if (
                0 <= other < len(self.rows)
                and self.rows[other].post is self.rows[row].post
                and self.rows[other].sentence
            ):
                back = self.partner[other][PARTNERS.index(-step)]
                together = (self.partner[row][place] * back) ** 0.5
                choices.append((row, other, together))
        return choices

    def _quotes(self, *rows: int) -> list[Quote]:
        return [quote_of([self.rows[row]]) for row in sorted(set(rows))]
