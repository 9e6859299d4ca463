"""The one or two sentences that best stand for a point or an answer, and whether they can stand alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch

from rammer.tagging.learned.batches import Tensors
from rammer.tagging.learned.sentence_network import PARTNERS
from rammer.tagging.learned.sheet import Row, quote_of
from rammer.thread.quote import Quote

SECOND = 0.6  # two sentences must be this much better than one


@dataclass(frozen=True)
class Pick:
    row: int  # the sentence for whose sake it was picked
    quotes: list[Quote]
    clear: float  # the probability that a reader understands it without the thread


class Picker:
    def __init__(self, rows: Sequence[Row], logits: Tensors, thresholds: Mapping[str, float]) -> None:
        self.rows, self.second_pick = rows, thresholds["second_pick"]
        self.picked: list[float] = logits["picked"].sigmoid().tolist()
        # A tagger of format 1 has neither head. It takes every sentence for clear, and so picks one.
        self.clear: list[float] = logits.get("clear", torch.full([len(rows)], torch.inf)).sigmoid().tolist()
        partner = logits.get("partner", torch.zeros(len(rows), len(PARTNERS) + 1))
        self.partner: list[list[float]] = partner.softmax(dim=1).tolist()

    def best(self, fit: Mapping[int, float]) -> Pick:
        """`fit` says how well each row that is on offer tells the matter."""
        choices = [choice for row in fit for choice in self._choices(row)]
        row, other, clear = max(choices, key=lambda c: fit[c[0]] * c[2] * (1 if c[0] == c[1] else SECOND))
        return Pick(row, self._quotes(row, other), clear)

    def opening(self, abstract: Sequence[int]) -> list[Quote]:
        """The abstract's best sentence, and a later one if that adds to it."""
        best = sorted(abstract, key=lambda row: -self.picked[row])[:2]
        return self._quotes(*best[:1], *(row for row in best[1:] if self.picked[row] >= self.second_pick))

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
