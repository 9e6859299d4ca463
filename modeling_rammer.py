"""Rammer (Li, Hovy and Lau, 2023): a backbone with relation-aware sparse attention and four auxiliary tasks."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    BartForConditionalGeneration,
    BartModel,
    BartPreTrainedModel,
    LlamaForCausalLM,
    LlamaModel,
    LlamaPreTrainedModel,
    PegasusModel,
)
from transformers.modeling_outputs import BaseModelOutput, CausalLMOutputWithPast, Seq2SeqLMOutput
from transformers.utils import can_return_tuple

from configuration_rammer import RammerCausalConfig, RammerConfig
from rammer.checkpoint.adapter import PortableModel
from rammer.model.adapters import AdapterDefaults
from rammer.model.beta import RelationWeights, initialise_beta
from rammer.model.cache import preallocate
from rammer.model.causal import IMPLEMENTATION, CausalLayout, prompts_of, warn_of_lost_relations
from rammer.model.collator import TARGETS
from rammer.model.decoding import SharedCrossAttention, SharedMemory, additive_mask, use_few_row_linears
from rammer.model.encoder import RammerEncoder, RammerPegasusEncoder, WindowedEncoder
from rammer.model.generation import (
    CACHE_NAMES,
    POSITIONAL,
    asked,
    cached_tokens,
    callers_lengths,
    check_positions,
    eager_attention,
    sparing_the_prompt,
)
from rammer.model.heads import IGNORE, AuxiliaryHeads, five_losses
from rammer.model.layout import Layout

SOURCE = ("attention_mask", "document_lengths", "relations", "layout")


@dataclass
class RammerOutput(Seq2SeqLMOutput):
    """BART's output, with the heads' predictions. Entries of padding documents mean nothing."""

    losses: dict[str, Tensor] | None = None  # each of the five, before weighting
    ratings: Tensor | None = None  # [batch, documents], on [0, 1]
    confidences: Tensor | None = None  # [batch, documents], on [0, 1]
    type_logits: Tensor | None = None  # [batch, documents, 7]
    acceptance_logits: Tensor | None = None  # [batch, 2]: reject, accept


@dataclass
class RammerCausalOutput(CausalLMOutputWithPast):
    """Llama's output, with the same additions as `RammerOutput`."""

    losses: dict[str, Tensor] | None = None
    ratings: Tensor | None = None
    confidences: Tensor | None = None
    type_logits: Tensor | None = None
    acceptance_logits: Tensor | None = None


class RammerMixin(PortableModel, AdapterDefaults):
    """What the encoder-decoder and the decoder-only model share."""

    accepts_loss_kwargs = True  # the loss is divided by the Trainer's `num_items_in_batch`
    _can_compile_fullgraph = False

    def _losses(
        self,
        predictions: dict[str, Tensor],
        labels: Tensor | None,
        auxiliary: tuple[Tensor | None, ...],
        tokens: Any,
        threads: float | None,
    ) -> dict[str, Any]:
        """The output's `loss` and `losses`. `auxiliary` are the targets of rating, confidence, type and acceptance."""
        if labels is None and any(target is not None for target in auxiliary):
            raise ValueError(
                "got auxiliary targets but no `labels`. The Trainer removes them when `label_smoothing_factor` is set, "
                "which would drop the four auxiliary losses. Leave it at 0 and set `label_smoothing` in RammerConfig."
            )
        if labels is None:
            return {}
        targets = dict(zip(("rating", "confidence", "type", "acceptance"), auxiliary, strict=True))
        smoothing, weighting = self.config.label_smoothing, self.config.auxiliary_weighting
        losses = five_losses(predictions, labels, targets, smoothing, tokens, threads, weighting)
        total = sum(getattr(self.config, f"{task}_weight") * value for task, value in losses.items())
        return {"loss": total, "losses": losses}


class RammerModel(BartModel):
    config: RammerConfig

    def __init__(self, config: RammerConfig) -> None:
        super().__init__(config)
        self.encoder = WindowedEncoder(config) if config.is_windowed else RammerEncoder(config)
        _share_cross_attention(self.decoder, config)
        self.post_init()


class RammerPegasusModel(PegasusModel):
    config: RammerConfig

    def __init__(self, config: RammerConfig) -> None:
        super().__init__(config)
        self.encoder = RammerPegasusEncoder(config)
        _share_cross_attention(self.decoder, config)
        self.post_init()


def _share_cross_attention(decoder: Any, config: RammerConfig) -> None:
    heads, dropout = config.decoder_attention_heads, config.attention_dropout
    for index, layer in enumerate(decoder.layers):
        layer.encoder_attn = SharedCrossAttention(
            config.d_model, heads, dropout, is_decoder=True, config=config, layer_idx=index
        )


class RammerForConditionalGeneration(RammerMixin, BartForConditionalGeneration):
    """Takes what `RammerProcessor` returns, or, for training, `DataCollatorForRammer`."""

    config: RammerConfig

    def __init__(self, config: RammerConfig) -> None:
        BartPreTrainedModel.__init__(self, config)  # BART's own constructor would build a second model
        self.model = RammerPegasusModel(config) if config.family == "pegasus" else RammerModel(config)
        self.final_logits_bias = nn.Buffer(torch.zeros(1, config.vocab_size))
        self.lm_head = nn.Linear(config.d_model, config.vocab_size, bias=False)
        self.heads = AuxiliaryHeads(config.d_model, config.head_hidden_size, config.score_pooling)
        use_few_row_linears(self.model.decoder, self.lm_head)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        document_lengths: Tensor | None = None,
        relations: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: Any = None,
        labels: Tensor | None = None,
        rating_targets: Tensor | None = None,
        confidence_targets: Tensor | None = None,
        type_targets: Tensor | None = None,
        acceptance_targets: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        shared_memory: SharedMemory | None = None,
        layout: Layout | None = None,
        num_threads_in_batch: float | None = None,
        **kwargs: Any,
    ) -> RammerOutput:
        if labels is not None:
            kwargs["use_cache"] = False
            if decoder_input_ids is None:
                decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        past = cached_tokens(kwargs)
        if decoder_input_ids is not None:
            check_positions(past + decoder_input_ids.shape[1], self.config.max_position_embeddings)
        if shared_memory is not None:
            kwargs["shared_memory"] = shared_memory
        if encoder_outputs is None:
            mask = attention_mask
            if past and mask is not None and input_ids is not None:  # `guidance_scale` lets the mask outgrow the ids
                mask = mask[:, -input_ids.shape[1] :]
            source = {"document_lengths": document_lengths, "relations": relations, "layout": layout}
            encoder_outputs = self.model.encoder(input_ids, mask, **source, **kwargs)
        memory_mask, causal_mask = attention_mask, decoder_attention_mask
        if layout is not None and self.config._attn_implementation in ("sdpa", "eager"):
            memory_mask, causal_mask = _ready_masks(encoder_outputs[0], attention_mask, decoder_input_ids, causal_mask)
        outputs = self.model(
            input_ids,
            attention_mask=memory_mask,
            decoder_input_ids=decoder_input_ids,
            decoder_attention_mask=causal_mask,
            encoder_outputs=encoder_outputs,
            return_dict=True,
            **kwargs,
        )
        decoded = outputs.last_hidden_state
        predictions = {"logits": self.lm_head(decoded) + self.final_logits_bias}
        if document_lengths is not None and decoder_input_ids is not None:
            real = decoder_input_ids != self.config.pad_token_id
            real[:, :1].fill_(True)  # PEGASUS starts its decoder with the padding token
            predictions |= self.heads(outputs.encoder_last_hidden_state, document_lengths, decoded, real)
        auxiliary = (rating_targets, confidence_targets, type_targets, acceptance_targets)
        losses = self._losses(predictions, labels, auxiliary, num_items_in_batch, num_threads_in_batch)
        passed_on = {name: value for name, value in outputs.items() if name != "last_hidden_state"}
        return RammerOutput(**losses, **predictions, **passed_on)

    @torch.no_grad()
    def generate(self, inputs: Tensor | None = None, *args: Any, **kwargs: Any) -> Any:
        """`GenerationMixin.generate`, with one cross-attention cache for each thread rather than each beam.

        Pass `encoder_outputs` to draft again, with another decision say, without encoding again.
        """
        kwargs = {name: value for name, value in kwargs.items() if name not in TARGETS}  # the Trainer passes them
        kwargs |= dict(zip(POSITIONAL, args, strict=False))
        defaults, input_ids = self.generation_config, kwargs.pop("input_ids", inputs)
        wanted = {name: asked(name, kwargs, defaults) for name in ("output_attentions", "output_hidden_states")}
        source = {name: kwargs.pop(name, None) for name in SOURCE}
        encoded = kwargs.pop("encoder_outputs", None)
        if encoded is None:
            encoded = self.model.encoder(input_ids, inputs_embeds=kwargs.pop("inputs_embeds", None), **source, **wanted)
        others = {name: getattr(encoded, name, None) for name in ("hidden_states", "attentions")}
        kwargs |= callers_lengths(kwargs, defaults)
        if (prefix := kwargs.get("decoder_input_ids")) is not None and not asked("is_assistant", kwargs):
            kwargs |= sparing_the_prompt(kwargs, defaults, prefix.shape[-1], ngrams=False)

        assistant = kwargs.get("assistant_model")
        if assistant is None and not wanted["output_attentions"] and not asked("is_assistant", kwargs):
            # The decoder runs cross-attention only if it is given encoder states, which `generate` copies for each
            # beam. One token of them is enough, since the layers read the shared memory instead.
            kwargs["shared_memory"] = SharedMemory(encoded[0], source["attention_mask"])
            return super().generate(input_ids, encoder_outputs=BaseModelOutput(encoded[0][:, :1], **others), **kwargs)

        # These need the stock cross-attention. An assistant encodes the thread for itself, from the same arguments.
        reads_relations = hasattr(getattr(assistant, "config", None), "relations")
        kwargs |= {name: source[name] for name in SOURCE[: 3 if reads_relations else 1] if source[name] is not None}
        if assistant is not None:  # without this mask, an assistant reads its cached tokens again at every turn
            start = encoded[0][:, :1, 0] if prefix is None else prefix
            kwargs.setdefault("decoder_attention_mask", torch.ones_like(start, dtype=torch.long))
        with eager_attention(self.config) if wanted["output_attentions"] else nullcontext():
            return super().generate(input_ids, encoder_outputs=BaseModelOutput(encoded[0], **others), **kwargs)

    def _prepare_cache_for_generation(
        self, generation_config: Any, model_kwargs: Any, *args: Any, **kwargs: Any
    ) -> Any:
        result = super()._prepare_cache_for_generation(generation_config, model_kwargs, *args, **kwargs)
        capacity = min(generation_config.max_length, self.config.max_position_embeddings)
        for name in CACHE_NAMES:
            preallocate(model_kwargs.get(name), capacity)
        return result


def _ready_masks(
    encoded: Tensor, attention_mask: Tensor | None, decoder_input_ids: Tensor | None, decoder_mask: Tensor | None
) -> tuple[Tensor | None, Tensor | None]:
    """The decoder's two masks in their final form. Left to itself, it would ask the device whether they are needed."""
    if attention_mask is not None:
        attention_mask = additive_mask(attention_mask, encoded.dtype)
    if decoder_mask is None and decoder_input_ids is not None:
        rows, steps = decoder_input_ids.shape
        decoder_mask = encoded.new_full((steps, steps), -torch.inf).triu(1).expand(rows, 1, -1, -1)
    return attention_mask, decoder_mask


class RammerLlamaModel(LlamaModel):
    """The stock layers, each with a beta. RSAttn itself comes through transformers' attention interface."""

    config: RammerCausalConfig

    def __init__(self, config: RammerCausalConfig) -> None:
        super().__init__(config)
        for layer in self.layers:
            shape = (config.num_attention_heads, len(config.relations))
            layer.self_attn.relation_weights = RelationWeights(*shape) if config.relation_attention else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        initialise_beta(module, self.config)


class RammerForCausalLM(RammerMixin, LlamaForCausalLM):
    """A decoder-only Rammer. Its input is the thread and then the meta-review, as `RammerProcessor` joins them."""

    config: RammerCausalConfig

    def __init__(self, config: RammerCausalConfig) -> None:
        if config._attn_implementation in (None, "sdpa", "eager"):  # ours does the work of both
            config._attn_implementation = IMPLEMENTATION
        LlamaPreTrainedModel.__init__(self, config)  # Llama's own constructor would build a second model
        self.model = RammerLlamaModel(config)
        self.vocab_size = config.vocab_size
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        self.heads = AuxiliaryHeads(config.hidden_size, config.head_hidden_size, config.score_pooling)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        document_lengths: Tensor | None = None,
        relations: Tensor | None = None,
        labels: Tensor | None = None,
        rating_targets: Tensor | None = None,
        confidence_targets: Tensor | None = None,
        type_targets: Tensor | None = None,
        acceptance_targets: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        num_threads_in_batch: float | None = None,
        logits_to_keep: int = 0,
        layout: Layout | None = None,
        **kwargs: Any,
    ) -> RammerCausalOutput:
        """Without `document_lengths` and `relations`, this is the stock model."""
        given = input_ids if inputs_embeds is None else inputs_embeds
        if given is None:
            raise ValueError("the model needs `input_ids` or `inputs_embeds`")
        if (document_lengths is None) != (relations is None):
            raise ValueError("`document_lengths` and `relations` go together: pass all that the processor returns")
        past, thread = cached_tokens(kwargs), None
        check_positions(past + given.shape[1], self.config.max_position_embeddings)
        if document_lengths is not None and relations is not None and not past:
            thread = self._place(layout or Layout(document_lengths, relations), given, attention_mask)
        elif input_ids is not None and not past and self.config.relation_attention:
            warn_of_lost_relations(input_ids, self.config)
        if labels is not None:
            kwargs["use_cache"] = False
        kwargs["output_attentions"] = kwargs.get("output_attentions") or self.config.output_attentions
        source = {"attention_mask": attention_mask, "position_ids": position_ids, "inputs_embeds": inputs_embeds}
        outputs = self.model(input_ids, **source, causal_layout=thread, return_dict=True, **kwargs)

        states = outputs.last_hidden_state
        predictions = {"logits": self.lm_head(states[:, -logits_to_keep:])}
        if thread is not None:
            predictions |= self.heads(states, document_lengths, states, thread.after_thread, thread.last_tokens)
        if labels is not None:  # each place predicts the next token
            labels = nn.functional.pad(labels[:, 1:], (0, 1), value=IGNORE)[:, -logits_to_keep:]
        auxiliary = (rating_targets, confidence_targets, type_targets, acceptance_targets)
        losses = self._losses(predictions, labels, auxiliary, num_items_in_batch, num_threads_in_batch)
        passed_on = {name: value for name, value in outputs.items() if name != "last_hidden_state"}
        return RammerCausalOutput(**losses, **predictions, **passed_on)

    @torch.no_grad()
    def generate(self, inputs: Tensor | None = None, *args: Any, **kwargs: Any) -> Any:
        """`GenerationMixin.generate`. The ids that it returns begin with the prompt, which `processor.decode` drops."""
        kwargs |= dict(zip(POSITIONAL, args, strict=False))
        defaults, input_ids = self.generation_config, kwargs.pop("input_ids", inputs)
        if kwargs.get("labels") is not None:  # Seq2SeqTrainer passes the whole batch, with the meta-review in its rows
            mask, pad = kwargs.get("attention_mask"), defaults.pad_token_id or 0
            input_ids, kwargs["attention_mask"] = prompts_of(input_ids, mask, kwargs["labels"], pad)
        kwargs = {name: value for name, value in kwargs.items() if name not in (*TARGETS, "layout")}
        kwargs |= callers_lengths(kwargs, defaults)
        if kwargs.get("relations") is not None and input_ids is not None and not asked("is_assistant", kwargs):
            if asked("prefill_chunk_size", kwargs, defaults):
                raise ValueError("RSAttn reads a thread in one pass, so `prefill_chunk_size` cannot be used")
            assistant = kwargs.get("assistant_model")
            if assistant is not None and not hasattr(assistant.config, "relations"):
                raise ValueError("the assistant is given the relations too: load it with `from_backbone`")
            kwargs |= sparing_the_prompt(kwargs, defaults, input_ids.shape[1], ngrams=True)
        return super().generate(input_ids, **kwargs)

    def _place(self, layout: Layout, given: Tensor, attention_mask: Tensor | None) -> CausalLayout:
        if self.config.relation_attention and self.config._attn_implementation != IMPLEMENTATION:
            raise ValueError(f"RSAttn needs `attn_implementation` to be {IMPLEMENTATION!r}, which is its default")
        if attention_mask is None:
            return CausalLayout(layout, torch.ones(given.shape[:2], dtype=torch.bool), given.device)
        if getattr(attention_mask, "shape", None) != given.shape[:2]:
            raise ValueError("RSAttn needs an `attention_mask` of [batch, tokens], and so cannot use a static cache")
        return CausalLayout(layout, attention_mask.cpu().bool(), given.device)


MODELS: dict[str, Any] = {
    RammerConfig.model_type: RammerForConditionalGeneration,
    RammerCausalConfig.model_type: RammerForCausalLM,
}
