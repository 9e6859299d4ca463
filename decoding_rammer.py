"""Cross-attention for generation: all beams of a thread share one copy of its keys and values.

Stock beam search projects, stores and reorders them once for each beam, which dominates its time and memory
on long inputs. Here they stay outside the cache that `generate` reorders, and the beams become extra queries.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import LogitsProcessorList, RepetitionPenaltyLogitsProcessor
from transformers.models.bart.modeling_bart import BartAttention


class SharedMemory:
    """The encoded threads of one `generate` call, without padding, and each layer's projection of them."""

    def __init__(self, states: Tensor, attention_mask: Tensor | None) -> None:
        self.threads = list(states)
        if attention_mask is not None:
            self.threads = [thread[mask.bool()] for thread, mask in zip(states, attention_mask, strict=True)]
        self.projections: dict[int | None, list[tuple[Tensor, Tensor]]] = {}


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
                (self._heads(self.k_proj(thread)).contiguous(), self._heads(self.v_proj(thread)).contiguous())
                for thread in shared_memory.threads
            ]
        projections = shared_memory.projections[self.layer_idx]
        # [threads * beams, steps, width] -> [threads, beams * steps, width]
        queries = self.q_proj(hidden_states).reshape(len(projections), -1, self.embed_dim)
        outputs = [
            scaled_dot_product_attention(self._heads(query), keys, values)
            for query, (keys, values) in zip(queries, projections, strict=True)
        ]
        return self.out_proj(torch.cat(outputs).transpose(1, 2).reshape(hidden_states.shape)), None

    def _heads(self, states: Tensor) -> Tensor:
        """[tokens, width] -> [1, heads, tokens, head size]"""
        return states.view(1, -1, self.num_heads, self.head_dim).transpose(1, 2)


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
