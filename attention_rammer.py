"""RSAttn (Eq. 1): attention between related documents only, each pair's logits scaled by a learnt weight.

Both implementations take the tokens of a whole batch packed end to end, without padding, as
[heads, tokens, head size], and w as [batch, heads, documents, documents].
"""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import torch
from torch import Tensor
from torch.nn.functional import dropout, scaled_dot_product_attention


@dataclass(frozen=True)
class Block:
    """One document's queries, and the keys that they may see."""

    thread: int
    document: int
    keys: Tensor  # [K] places among the packed tokens
    key_documents: Tensor  # [K] the document of each of those keys, within the thread


class Layout:
    """Which pairs exist. Built once for a batch and shared by all layers.

    Args:
        document_lengths: [batch, documents] token counts, 0 for padding.
        relations: [batch, 7, documents, documents].
    """

    def __init__(self, document_lengths: Tensor, relations: Tensor) -> None:
        self.relations = relations
        self.lengths = document_lengths
        self.related = relations.bool().any(dim=1)
        lengths, related = document_lengths.cpu(), self.related.cpu()
        self.thread_sizes: list[int] = lengths.sum(dim=1).tolist()
        self.block_sizes: list[int] = lengths[lengths > 0].tolist()
        self.blocks: list[Block] = []
        for thread, start in enumerate(accumulate(self.thread_sizes[:-1], initial=0)):
            owners = torch.repeat_interleave(lengths[thread])  # the document of each token
            for document in lengths[thread].nonzero().flatten().tolist():
                keys = related[thread, document][owners].nonzero().flatten()
                device = relations.device
                self.blocks.append(Block(thread, document, (keys + start).to(device), owners[keys].to(device)))


def blockwise_attention(query: Tensor, key: Tensor, value: Tensor, w: Tensor, layout: Layout, p: float = 0) -> Tensor:
    """The default. For each document, gather its related keys, fold w into them, and call fused attention.

    w * (q . k) = q . (w * k), so this is exact, unrelated pairs cost nothing, and autograd reaches beta.
    """
    key, value = key.transpose(0, 1), value.transpose(0, 1)  # tokens first: the gather then copies whole rows
    outputs = []
    for block, queries in zip(layout.blocks, query.split(layout.block_sizes, dim=1), strict=True):
        scales = w[block.thread, :, block.document].T.index_select(0, block.key_documents)  # [K, heads]
        keys = key.index_select(0, block.keys) * scales.to(key.dtype)[..., None]
        values = value.index_select(0, block.keys)
        outputs.append(_attend(queries, keys.transpose(0, 1), values.transpose(0, 1), p))
    return torch.cat(outputs, dim=1)


def reference_attention(query: Tensor, key: Tensor, value: Tensor, w: Tensor, layout: Layout, p: float = 0) -> Tensor:
    """Eq. 1 as written, with token-by-token matrices. For tests and benchmarks."""
    outputs = []
    for thread, (start, end) in enumerate(pairwise(accumulate(layout.thread_sizes, initial=0))):
        owners = torch.repeat_interleave(layout.lengths[thread])
        logits = query[:, start:end] @ key[:, start:end].mT * query.shape[-1] ** -0.5
        logits = logits * w[thread][:, owners][:, :, owners].to(logits.dtype)
        logits = logits.masked_fill(~layout.related[thread][owners][:, owners], -torch.inf)
        outputs.append(dropout(logits.softmax(dim=-1), p) @ value[:, start:end])
    return torch.cat(outputs, dim=1)


def full_attention(query: Tensor, key: Tensor, value: Tensor, layout: Layout, p: float = 0) -> Tensor:
    """The backbone's own attention, over each whole thread: the paper's "without RSAttn"."""
    threads = zip(*(states.split(layout.thread_sizes, dim=1) for states in (query, key, value)), strict=True)
    return torch.cat([_attend(q, k, v, p) for q, k, v in threads], dim=1)


def _attend(query: Tensor, key: Tensor, value: Tensor, p: float) -> Tensor:
    # Only four-dimensional inputs reach the fused kernels.
    return scaled_dot_product_attention(query[None], key[None], value[None], dropout_p=p)[0]
