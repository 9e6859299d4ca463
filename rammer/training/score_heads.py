"""Fitting the rating and confidence heads after training, on the mean state of each review.

In a short run, the one token that the heads read learns nothing of a review's score. The mean of its tokens shows it.
"""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from rammer.model.heads import IGNORE, AuxiliaryHeads
from rammer.model.processing import RammerProcessor, auxiliary_targets
from rammer.thread.thread import Thread
from rammer.training.data import select
from rammer.training.recipe import DataSettings
from rammer.training.targets import with_few_posts

PENALTIES = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1)
HELD_OUT = 5  # the penalty is chosen on one review in this many


def scored_threads(available: list[Thread], settings: DataSettings) -> list[Thread]:
    wanted = replace(settings, min_target_words=0, max_target_words=0, max_threads=0)
    threads = select(available, wanted, settings.seed)[: settings.score_threads]
    return [with_few_posts(thread, settings.max_other_posts) for thread in threads]


def fit_score_heads(model: Any, processor: RammerProcessor, threads: list[Thread]) -> None:
    """Nothing else in the model changes, so it writes what it wrote before."""
    if not threads:
        return
    heads = [module for module in model.modules() if isinstance(module, AuxiliaryHeads)][-1]  # an adapter's own copy
    heads.score_pooling = model.config.score_pooling = "mean"
    model.config.format_version = max(model.config.format_version, 4)
    states, targets = _read(model.eval(), heads, processor, threads)
    for head, name in ((heads.rating_head, "rating_targets"), (heads.confidence_head, "confidence_targets")):
        if (known := targets[name] != IGNORE).any():
            _fit(head, states[known], targets[name][known])


@torch.no_grad()
def _read(
    model: Any, heads: AuxiliaryHeads, processor: RammerProcessor, threads: list[Thread]
) -> tuple[Tensor, dict[str, Tensor]]:
    """What the two heads are given for each document, and what they should say. No header shows them the scores."""
    states: list[Tensor] = []
    targets = []
    with heads.rating_head.register_forward_pre_hook(lambda _, given: states.append(given[0][0].float())):
        for thread in tqdm(threads, "Reading for the score heads", unit="thread"):
            encoding = processor.encode(thread, headers=False)
            row = processor.row(encoding, target="")
            model(**processor.stack([row]).to(model.device))
            targets.append(auxiliary_targets(encoding, steered=False))
    names = ("rating_targets", "confidence_targets")
    joined = {name: [value for own in targets for value in own[name]] for name in names}
    return torch.cat(states), {name: torch.tensor(values, device=model.device) for name, values in joined.items()}


def _fit(head: nn.Module, states: Tensor, scores: Tensor) -> None:
    centre, spread = states.mean(dim=0), states.std(dim=0, correction=0) + 1e-6
    states, cut = (states - centre) / spread, len(scores) // HELD_OUT  # a cut, so that a thread stays on one side

    def error(penalty: float) -> float:
        guessed = _fitted(head, states[cut:], scores[cut:], penalty)(states[:cut])[:, 0].sigmoid().detach()
        return float((guessed - scores[:cut]).square().sum())

    best = _fitted(head, states, scores, min(PENALTIES, key=error))
    first = next(module for module in best.modules() if isinstance(module, nn.Linear))
    first.weight.data /= spread
    first.bias.data -= first.weight.data @ centre
    head.load_state_dict(best.state_dict())


def _fitted(head: nn.Module, states: Tensor, scores: Tensor, penalty: float) -> nn.Module:
    head = deepcopy(head).float().requires_grad_()
    optimizer = torch.optim.LBFGS(head.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        size = sum(weight.square().sum() for weight in head.parameters() if weight.dim() > 1)
        total: Tensor = (head(states)[:, 0].sigmoid() - scores).square().mean() + penalty * size
        total.backward()
        return total

    optimizer.step(loss)
    return head
