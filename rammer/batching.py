"""Batches of similar length under a token budget."""

from collections.abc import Sequence


def by_length(lengths: Sequence[int], max_tokens: int, max_items: int | None = None) -> list[list[int]]:
    """Indices, longest first, in batches whose padded size is within `max_tokens`. A longer item is a batch alone."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        last = batches[-1] if batches else []
        if last and (len(last) + 1) * lengths[last[0]] <= max_tokens and len(last) != max_items:
            last.append(index)
        else:
            batches.append([index])
    return batches
