"""A mention: a run of one reviewer's sentences that makes one point."""

from dataclasses import dataclass

import torch
from torch import Tensor

from rammer.tagging.learned.batches import Tensors, take, together
from rammer.tagging.learned.configuration import RammerTaggerConfig

LONGEST = 6  # sentences


@dataclass(frozen=True)
class Mentions:
    rows: Tensor  # [mentions, LONGEST]: its sentences, the last one repeated to fill the width
    shares: Tensor  # [mentions, sentences]: how much each counts
    head: Tensor  # the most telling sentence
    praises: Tensor
    sure: Tensor  # [mentions, LONGEST]: which of its sentences pass the threshold `quoted`
    left_out: Tensor  # mentions past `config.max_mentions`
    real: Tensor  # False for a batch's padding
    voice: Tensor  # whose it is, counted from 1; 0 for padding
    voices: int  # more than any `voice`

    def __len__(self) -> int:
        return self.head.shape[-1]

    def pool(self, values: Tensor) -> Tensor:
        """[sentences, width] to [mentions, width]."""
        return self.shares @ values


@torch.no_grad()
def find_mentions(sheet: Tensors, logits: Tensors, config: RammerTaggerConfig) -> Mentions:
    concern, strength = logits["concern"].sigmoid(), logits["strength"].sigmoid()
    critical = (concern + logits["minor"].sigmoid()).clamp(max=1)
    eligible = (sheet["voice"] >= 0) & sheet["quotable"]
    continues = logits["continues"].sigmoid() >= config.thresholds["continues"]
    marks = [
        *(eligible & (probability >= config.thresholds["mention"]) for probability in (critical, strength)),
        continues & (sheet["post"] == sheet["post"].roll(1, 1)),
        torch.maximum(concern, strength),
    ]
    runs = together([_runs(thread, config.max_mentions) for thread in torch.stack(marks, dim=1).tolist()])
    rows, lengths, praise, left_out = (value.to(concern.device) for value in runs.values())

    own = torch.where(praise[..., None], take(strength, rows), take(concern, rows))
    inside = torch.arange(LONGEST, device=rows.device) < lengths[..., None]
    telling = inside * (own + 0.05) * (take(logits["key"], rows).sigmoid() + 0.2)
    head = rows.gather(2, telling.argmax(dim=2, keepdim=True))[..., 0]
    sure = torch.where(praise[..., None], take(strength, rows), take(critical, rows)) >= config.thresholds["quoted"]
    shares = telling.new_zeros(*head.shape, concern.shape[1])
    shares.scatter_add_(2, rows, telling / telling.sum(dim=2, keepdim=True).clamp(min=1e-9))
    voice = (take(sheet["voice"], head) + 1) * (lengths > 0)
    return Mentions(rows, shares, head, praise, sure, left_out, lengths > 0, voice, int(sheet["voice"].max()) + 2)


def _runs(marks: list[list[float]], most: int) -> Tensors:
    faults, praise, goes_on, weight = marks
    runs: list[tuple[bool, list[int]]] = []
    for praises, marked in ((False, faults), (True, praise)):  # "new, but untested" is in one of each
        for row in (row for row, mark in enumerate(marked) if mark):
            kind, run = runs[-1] if runs else (None, [])
            if kind == praises and run[-1] == row - 1 and goes_on[row] and len(run) < LONGEST:
                run.append(row)
            else:
                runs.append((praises, [row]))
    found = len(runs)
    if found > most:
        runs = sorted(sorted(runs, key=lambda run: -max(weight[row] for row in run[1]))[:most])
    rows = [(run + run[-1:] * LONGEST)[:LONGEST] for _, run in runs]
    return {
        "rows": torch.tensor(rows, dtype=torch.long).view(-1, LONGEST),
        "lengths": torch.tensor([len(run) for _, run in runs], dtype=torch.long),
        "praises": torch.tensor([praises for praises, _ in runs], dtype=torch.bool),
        "left_out": torch.tensor(found - len(runs)),
    }
