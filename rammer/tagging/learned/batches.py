"""Several threads at once. Each tensor has a first axis of threads, which the comments on shapes leave out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

Tensors = dict[str, Tensor]
FILLERS = {"part": -1, "voice": -1, "addressee": -1, "named": -1}  # any other tensor is padded with zeros


def together(threads: Sequence[Mapping[str, Tensor]]) -> Tensors:
    """Each tensor padded on all its axes, and stacked. Only the states of `tokens` stay end to end."""
    batch = {}
    for name in threads[0]:
        values = [thread[name] for thread in threads]
        batch[name] = torch.cat(values) if name == "tokens" else _stacked(values, FILLERS.get(name, 0))
    return batch


def _stacked(values: Sequence[Tensor], filler: int) -> Tensor:
    shape = [max(sizes) for sizes in zip(*(value.shape for value in values), strict=True)]
    if values[0].is_sparse:
        return torch.stack([value.clone().sparse_resize_(shape, len(shape), 0) for value in values])
    stacked = values[0].new_full((len(values), *shape), filler)
    for place, value in zip(stacked, values, strict=True):
        place[tuple(map(slice, value.shape))] = value
    return stacked


def each_tensor(function: Callable[..., Any], *values: Any) -> Any:
    """`function` of the tensors that stand at one place in each of `values`, which may nest them in any way."""
    first = values[0]
    if isinstance(first, Tensor):
        return function(*values)
    if isinstance(first, dict):
        return {key: each_tensor(function, *(value[key] for value in values)) for key in first}
    if is_dataclass(first):
        parts = (each_tensor(function, *(getattr(value, field.name) for value in values)) for field in fields(first))
        return type(first)(*parts)  # type: ignore[misc]
    return first


def take(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]`, within each thread."""
    starts = torch.arange(len(values), device=index.device).view(-1, *[1] * (index.dim() - 1)) * values.shape[1]
    return values.flatten(0, 1).index_select(0, (starts + index).flatten()).view(*index.shape, *values.shape[2:])


def equal(ones: Tensor, others: Tensor) -> Tensor:
    """[threads, a] and [threads, b] to [threads, a, b]."""
    return ones[:, :, None] == others[:, None]


def best_of_each(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """[threads, items, ...] to [threads, groups, ...]. A group without items gets zeros."""
    index = groups.view(*groups.shape, *[1] * (values.dim() - 2)).expand_as(values)
    empty = values.new_zeros(len(values), count, *values.shape[2:])
    return empty.scatter_reduce(1, index, values, "amax", include_self=False)


def read_both_ways(lstm: nn.LSTM, values: Tensor, lengths: Tensor) -> Tensor:
    """The backward pass starts at each row's own end, and not in its padding."""
    lengths = lengths.clamp(min=1).cpu()
    if lengths.min() == values.shape[1]:
        states: Tensor = lstm(values)[0]
        return states
    packed = pack_padded_sequence(values, lengths, batch_first=True, enforce_sorted=False)
    return pad_packed_sequence(lstm(packed)[0], batch_first=True, total_length=values.shape[1])[0]
