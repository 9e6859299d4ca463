"""The four auxiliary heads, and the five losses."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from rammer.model.layout import document_starts
from rammer.thread.thread import DOCUMENT_TYPES

IGNORE = -100


class AuxiliaryHeads(nn.Module):
    """Rating, confidence and type from one token of each document; acceptance from the meta-review's mean state."""

    def __init__(self, width: int, hidden: int, score_pooling: str = "token") -> None:
        super().__init__()
        self.score_pooling = score_pooling

        def mlp(outputs: int) -> nn.Module:
            if not hidden:
                return nn.Linear(width, outputs)
            return nn.Sequential(nn.Linear(width, hidden), nn.Tanh(), nn.Linear(hidden, outputs))

        self.rating_head = mlp(1)
        self.confidence_head = mlp(1)
        self.type_head = mlp(len(DOCUMENT_TYPES))
        self.acceptance_head = mlp(2)

    def forward(
        self, encoded: Tensor, document_lengths: Tensor, decoded: Tensor, real: Tensor, places: Tensor | None = None
    ) -> dict[str, Tensor]:
        """Documents are read at their first tokens, or at `places`, their last. `real` marks the meta-review."""
        starts = document_starts(document_lengths) if places is None else places + 1 - document_lengths
        places = starts if places is None else places
        separators = torch.take_along_dim(encoded, places[..., None], dim=1)  # [batch, documents, width]
        pooled = document_means(encoded, starts, document_lengths) if self.score_pooling == "mean" else separators
        mean = (decoded * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True).clamp(min=1)
        return {
            "ratings": self.rating_head(pooled).squeeze(-1).float().sigmoid(),
            "confidences": self.confidence_head(pooled).squeeze(-1).float().sigmoid(),
            "type_logits": self.type_head(separators).float(),
            "acceptance_logits": self.acceptance_head(mean).float(),
        }


def document_means(encoded: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
    """[batch, documents, width]; 0 for padding."""
    offsets = torch.arange(encoded.shape[1], device=encoded.device) - starts[..., None]
    shares = ((offsets >= 0) & (offsets < lengths[..., None])) / lengths[..., None].clamp(min=1)
    return shares.to(encoded.dtype) @ encoded


def five_losses(
    predictions: dict[str, Tensor],
    labels: Tensor,
    targets: dict[str, Tensor | None],
    label_smoothing: float,
    label_count: Tensor | int | None,
    thread_count: float | None = None,
    weighting: str = "length",
) -> dict[str, Tensor]:
    """Each loss, unweighted. The two counts are those of the whole accumulated batch.

    Each auxiliary loss is averaged within its thread. The threads then count alike, or by their share of the label
    tokens, as `weighting` says. The stock Trainer gives no `thread_count`, so with it they count alike
    only within each part of an accumulated batch.
    """
    counts = (labels != IGNORE).sum(dim=1)
    total = torch.as_tensor(counts.sum() if label_count is None else label_count)
    shares = counts / total.clamp(min=1)
    if weighting == "thread":
        part = torch.where(total > 0, shares.sum(), 1) if thread_count is None else len(labels) / thread_count
        shares = torch.ones_like(shares) * part / len(labels)
    logits = predictions["logits"].flatten(0, 1).float()
    summed = cross_entropy(logits, labels.flatten(), label_smoothing=label_smoothing, reduction="sum")
    losses = {"generation": summed / total.clamp(min=1)}
    for task, output in (
        ("confidence", "confidences"),
        ("rating", "ratings"),
        ("type", "type_logits"),
        ("acceptance", "acceptance_logits"),
    ):
        if (target := targets[task]) is None:
            continue
        if output.endswith("logits"):
            errors = cross_entropy(predictions[output].flatten(0, -2), target.flatten(), reduction="none")
        else:
            errors = (predictions[output] - target).square()
        known = (target != IGNORE).view(len(labels), -1)
        by_thread = (errors.view_as(known) * known).sum(dim=1) / known.sum(dim=1).clamp(min=1)
        losses[task] = (by_thread * shares).sum()
    return losses
