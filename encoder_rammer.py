"""BART's encoder with RSAttn in every layer, positions by document, and no work on padding."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from transformers import initialization
from transformers.modeling_outputs import BaseModelOutput
from transformers.models.bart.modeling_bart import BartAttention, BartEncoder

try:  # See thread_rammer.py for this form of import.
    if TYPE_CHECKING or not __package__:
        from attention_rammer import Layout, blockwise_attention, full_attention
        from configuration_rammer import RammerConfig
        from thread_rammer import RELATIONS, relation_matrices
    else:
        from .attention_rammer import Layout, blockwise_attention, full_attention
        from .configuration_rammer import RammerConfig
        from .thread_rammer import RELATIONS, relation_matrices
finally:
    pass

BETA_STARTS = {
    # document-self + same-thread = 1, so a document attends to itself exactly as the backbone did.
    "backbone": [0.5 * (name in ("siblings", "document-self", "same-thread")) for name in RELATIONS],
    "uniform": [1 / len(RELATIONS)] * len(RELATIONS),
}


class RelationWeights(nn.Module):
    """One layer's beta, [heads, 7]. A module of its own so that an adapter can train and save it."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.beta = nn.Parameter(torch.empty(heads, len(RELATIONS)))

    def forward(self, relations: Tensor) -> Tensor:
        """w[b, h, p, q] = sum over j of beta[h, j] * R[b, j, p, q]."""
        return torch.einsum("hj,bjpq->bhpq", self.beta, relations.to(self.beta.dtype))


class RelationAttention(BartAttention):
    """BART's projections around RSAttn. States are [1, tokens of the whole batch, width]."""

    def __init__(self, config: RammerConfig, layer_idx: int) -> None:
        heads = config.encoder_attention_heads
        super().__init__(config.d_model, heads, config.attention_dropout, config=config, layer_idx=layer_idx)
        self.relation_weights = RelationWeights(heads) if config.relation_attention else None

    def forward(self, hidden_states: Tensor, *, layout: Layout, **kwargs: Any) -> tuple[Tensor, None]:
        query, key, value = (
            projection(hidden_states).view(-1, self.num_heads, self.head_dim).transpose(0, 1)
            for projection in (self.q_proj, self.k_proj, self.v_proj)
        )
        dropout = self.dropout if self.training else 0.0
        if self.relation_weights is None:
            output = full_attention(query, key, value, layout, dropout)
        else:
            output = blockwise_attention(query, key, value, self.relation_weights(layout.relations), layout, dropout)
        return self.out_proj(output.transpose(0, 1).reshape(hidden_states.shape)), None


class RammerEncoder(BartEncoder):
    config: RammerConfig

    def __init__(self, config: RammerConfig) -> None:
        super().__init__(config)
        for index, layer in enumerate(self.layers):
            layer.self_attn = RelationAttention(config, index)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        # Here and not in the outer model, whose `_init_weights` does not reach a nested one.
        super()._init_weights(module)
        if isinstance(beta := getattr(module, "beta", None), Tensor):
            initialization.copy_(beta, torch.tensor(BETA_STARTS[self.config.beta_init]).expand_as(beta))

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        document_lengths: Tensor | None = None,
        relations: Tensor | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> BaseModelOutput:
        """Without `document_lengths` and `relations`, each row is read as one document."""
        if inputs_embeds is None:
            inputs_embeds = self.embed_tokens(input_ids)
        shape = inputs_embeds.shape
        real = inputs_embeds.new_ones(shape[:2]).bool() if attention_mask is None else attention_mask.bool()
        layout = _layout(real, document_lengths, relations)

        def unpack(states: Tensor) -> Any:
            return states.new_zeros(shape).index_put((real,), states[0])

        positions = self.embed_positions(input_ids, position_ids=self._positions(layout).to(real.device))
        states = self.layernorm_embedding(inputs_embeds[real] + positions)
        states = nn.functional.dropout(states, p=self.dropout, training=self.training)
        history = [unpack(states)] if output_hidden_states else None
        for layer in self.layers:
            if not (self.training and self.layerdrop and torch.rand([]) < self.layerdrop):
                states = layer(states, None, layout=layout)
            if history is not None:
                history.append(unpack(states))
        return BaseModelOutput(unpack(states), hidden_states=None if history is None else tuple(history))

    def _positions(self, layout: Layout) -> Tensor:
        limit = self.config.max_position_embeddings
        if self.config.positions == "restart":  # the processor starts a new segment exactly where these wrap
            return torch.cat([torch.arange(size) % limit for size in layout.block_sizes])
        if (longest := max(layout.thread_sizes)) > limit:
            raise ValueError(f"a thread has {longest} tokens, but continuous positions end at {limit}")
        return torch.cat([torch.arange(size) for size in layout.thread_sizes])


def _layout(real: Tensor, document_lengths: Tensor | None, relations: Tensor | None) -> Layout:
    sizes = real.sum(dim=1)
    if document_lengths is None and relations is None:
        alone = torch.tensor(relation_matrices([None]), device=real.device)
        return Layout(sizes[:, None], alone.expand(len(real), -1, -1, -1))
    if document_lengths is None or relations is None:
        raise ValueError("`document_lengths` and `relations` go together: pass all that the processor returns")
    layout = Layout(document_lengths, relations)
    if layout.thread_sizes != sizes.tolist():
        raise ValueError(
            f"`document_lengths` add up to {layout.thread_sizes}, but the rows hold {sizes.tolist()} tokens"
        )
    return layout
