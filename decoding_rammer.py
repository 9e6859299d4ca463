"""What makes a step of generation fast: cross-attention that beams share, and linear layers for few rows.

Stock beam search projects, stores and reorders the encoder's keys and values once for each beam, which dominates its
time and memory on long inputs. Here they stay outside the cache that `generate` reorders, and beams are extra queries.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, scaled_dot_product_attention
from transformers import LogitsProcessorList, RepetitionPenaltyLogitsProcessor
from transformers.models.bart.modeling_bart import BartAttention

FEW_ROWS, SLICES = 64, 8


class SharedMemory:
    """The encoded threads of one `generate` call, in groups that attend together, and each layer's projection of them.

    A CPU is bound by the bytes that it reads, so each thread is a group, without padding. A GPU is bound by the number
    of kernels launched, so there the padded batch is one group.
    """

    def __init__(self, states: Tensor, attention_mask: Tensor | None, padded: bool | None = None) -> None:
        self.thread_count = len(states)
        self.groups, self.mask = [states], None
        if attention_mask is not None and (states.device.type != "cpu" if padded is None else padded):
            self.mask = additive_mask(attention_mask, states.dtype)
        elif attention_mask is not None:
            self.groups = [thread[mask.bool()] for thread, mask in zip(states, attention_mask, strict=True)]
        self.projections: dict[int | None, list[tuple[Tensor, Tensor]]] = {}


def additive_mask(attention_mask: Tensor, dtype: torch.dtype) -> Tensor:
    """[rows, tokens] -> [rows, 1, 1, tokens]. Its rows are aligned, which spares fused attention a copy of it."""
    rows, tokens = attention_mask.shape
    mask = attention_mask.new_zeros(rows, tokens + -tokens % 16, dtype=dtype)[:, :tokens]
    return mask.masked_fill_(attention_mask == 0, -torch.inf)[:, None, None]


class SharedCrossAttention(BartAttention):
    """BART's cross-attention, unless `generate` hands it a `SharedMemory`."""

    def forward(
        self, hidden_states: Tensor, *args: Any, shared_memory: SharedMemory | None = None, **kwargs: Any
    ) -> tuple[Tensor, Tensor | None]:
        if shared_memory is None:
            stock: tuple[Tensor, Tensor | None] = super().forward(hidden_states, *args, **kwargs)
            return stock
        if self.layer_idx not in shared_memory.projections:
            shared_memory.projections[self.layer_idx] = [
                (self._heads(self.k_proj(group)).contiguous(), self._heads(self.v_proj(group)).contiguous())
                for group in shared_memory.groups
            ]
        projections = shared_memory.projections[self.layer_idx]
        # [threads * beams, steps, width] -> [threads, heads, beams * steps, head size]
        queries = self._heads(self.q_proj(hidden_states).reshape(shared_memory.thread_count, -1, self.embed_dim))
        outputs = [
            scaled_dot_product_attention(query, keys, values, shared_memory.mask)
            for query, (keys, values) in zip(queries.chunk(len(projections)), projections, strict=True)
        ]
        joined = outputs[0] if len(outputs) == 1 else torch.cat(outputs)
        return self.out_proj(joined.transpose(1, 2).reshape(hidden_states.shape)), None

    def _heads(self, states: Tensor) -> Tensor:
        """[threads, tokens, width], or one thread's [tokens, width] -> [threads, heads, tokens, head size]"""
        return states.view(-1, states.shape[-2], self.num_heads, self.head_dim).transpose(1, 2)


class FewRowLinear(nn.Linear):
    """`nn.Linear`, up to twice as fast on the few rows of a CPU decoding step, with no second copy of the weights.

    For these shapes the stock product repacks the weights at every call, or uses one core.
    """

    def forward(self, input: Tensor) -> Tensor:
        weight, bias, rows = self.weight, self.bias, input.numel() // self.in_features
        is_plain = type(weight) is nn.Parameter and weight.is_cpu and weight.dtype == input.dtype == torch.float32
        if (
            not (is_plain and 0 < rows <= FEW_ROWS and input.ndim <= 3)
            or torch.is_grad_enabled()
            or torch.is_autocast_enabled("cpu")
        ):
            return linear(input, weight, bias)
        if rows == 1:  # as a batch of slices of the matrix, which all cores share
            count = math.gcd(self.out_features, SLICES)
            row, slices = input.expand(count, 1, -1), weight.reshape(count, -1, self.in_features).mT
            output = torch.bmm(row, slices) if bias is None else torch.baddbmm(bias.view(count, 1, -1), row, slices)
        else:
            columns = input.reshape(rows, self.in_features).T
            output = (weight @ columns if bias is None else torch.addmm(bias[:, None], weight, columns)).T.contiguous()
        return output.view(*input.shape[:-1], self.out_features)


def use_few_row_linears(*modules: nn.Module) -> None:
    for module in modules:
        for layer in module.modules():
            if type(layer) is nn.Linear:
                layer.__class__ = FewRowLinear


def sparing_the_prefix(arguments: dict[str, Any], defaults: Any) -> dict[str, Any]:
    """Arguments of `generate` that keep the repetition penalty off a decoder prefix.

    Otherwise the steer "[Decision: accept]" would make the word "accept" less likely.
    """
    given = getattr(arguments.get("generation_config"), "repetition_penalty", None)
    penalty = arguments.get("repetition_penalty", given or defaults.repetition_penalty)
    if (prefix := arguments.get("decoder_input_ids")) is None or penalty in (None, 1):
        return {}
    spared = RepetitionPenaltyLogitsProcessor(float(penalty), prompt_ignore_length=prefix.shape[-1])
    processors = LogitsProcessorList([spared, *(arguments.get("logits_processor") or [])])
    return {"repetition_penalty": 1.0, "logits_processor": processors}
