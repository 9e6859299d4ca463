"""Rammer (Li, Hovy and Lau, 2023): BART with relation-aware sparse attention and four auxiliary tasks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from transformers import BartForConditionalGeneration, BartModel, BartPreTrainedModel
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput
from transformers.utils import can_return_tuple

try:  # See thread_rammer.py for this form of import.
    if TYPE_CHECKING or not __package__:
        from configuration_rammer import RammerConfig
        from decoding_rammer import SharedCrossAttention, SharedMemory, sparing_the_prefix
        from encoder_rammer import RammerEncoder
        from heads_rammer import AuxiliaryHeads, five_losses
    else:
        from .configuration_rammer import RammerConfig
        from .decoding_rammer import SharedCrossAttention, SharedMemory, sparing_the_prefix
        from .encoder_rammer import RammerEncoder
        from .heads_rammer import AuxiliaryHeads, five_losses
finally:
    pass

TARGETS = ("labels", "rating_targets", "confidence_targets", "type_targets", "acceptance_targets")


@dataclass
class RammerOutput(Seq2SeqLMOutput):
    """BART's output, with the heads' predictions. Entries of padding documents mean nothing."""

    losses: dict[str, Tensor] | None = None  # each of the five, before weighting
    ratings: Tensor | None = None  # [batch, documents], on [0, 1]
    confidences: Tensor | None = None  # [batch, documents], on [0, 1]
    type_logits: Tensor | None = None  # [batch, documents, 7]
    acceptance_logits: Tensor | None = None  # [batch, 2]: reject, accept


class RammerModel(BartModel):
    config: RammerConfig

    def __init__(self, config: RammerConfig) -> None:
        super().__init__(config)
        self.encoder = RammerEncoder(config)
        for index, layer in enumerate(self.decoder.layers):
            layer.encoder_attn = SharedCrossAttention(
                config.d_model,
                config.decoder_attention_heads,
                config.attention_dropout,
                is_decoder=True,
                config=config,
                layer_idx=index,
            )
        self.post_init()


class RammerForConditionalGeneration(BartForConditionalGeneration):
    """Takes what `RammerProcessor` returns, or, for training, `DataCollatorForRammer`."""

    config: RammerConfig
    accepts_loss_kwargs = True  # the loss is divided by the Trainer's `num_items_in_batch`
    _can_compile_fullgraph = False

    def __init__(self, config: RammerConfig) -> None:
        BartPreTrainedModel.__init__(self, config)  # BART's own constructor would build a second model
        self.model = RammerModel(config)
        self.final_logits_bias = nn.Buffer(torch.zeros(1, config.vocab_size))
        self.lm_head = nn.Linear(config.d_model, config.vocab_size, bias=False)
        self.heads = AuxiliaryHeads(config.d_model, config.head_hidden_size)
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
        **kwargs: Any,
    ) -> RammerOutput:
        targets = {
            "rating": rating_targets,
            "confidence": confidence_targets,
            "type": type_targets,
            "acceptance": acceptance_targets,
        }
        if labels is None and any(target is not None for target in targets.values()):
            raise ValueError(
                "got auxiliary targets but no `labels`. The Trainer removes them when `label_smoothing_factor` is set, "
                "which would drop the four auxiliary losses. Leave it at 0 and set `label_smoothing` in RammerConfig."
            )
        if labels is not None:
            kwargs["use_cache"] = False
            if decoder_input_ids is None:
                decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        if shared_memory is not None:
            kwargs["shared_memory"] = shared_memory
        if encoder_outputs is None:
            encoder_outputs = self.model.encoder(
                input_ids, attention_mask, document_lengths=document_lengths, relations=relations, **kwargs
            )
        outputs = self.model(
            input_ids,
            attention_mask=attention_mask,
            decoder_input_ids=decoder_input_ids,
            decoder_attention_mask=decoder_attention_mask,
            encoder_outputs=encoder_outputs,
            return_dict=True,
            **kwargs,
        )
        decoded = outputs.last_hidden_state
        predictions = {"logits": self.lm_head(decoded) + self.final_logits_bias}
        if document_lengths is not None and decoder_input_ids is not None:
            real = decoder_input_ids != self.config.pad_token_id
            predictions |= self.heads(outputs.encoder_last_hidden_state, document_lengths, decoded, real)

        loss = losses = None
        if labels is not None:
            losses = five_losses(predictions, labels, targets, self.config.label_smoothing, num_items_in_batch)
            loss = sum(getattr(self.config, f"{task}_weight") * value for task, value in losses.items())
        passed_on = {name: value for name, value in outputs.items() if name != "last_hidden_state"}
        return RammerOutput(loss=loss, losses=losses, **predictions, **passed_on)

    @torch.no_grad()
    def generate(self, inputs: Tensor | None = None, *args: Any, **kwargs: Any) -> Any:
        """`GenerationMixin.generate`, with one cross-attention cache for each thread rather than each beam.

        Pass `encoder_outputs` to draft again, with another decision say, without encoding again.
        """
        for name in TARGETS:  # Seq2SeqTrainer passes the whole batch
            kwargs.pop(name, None)
        input_ids = kwargs.pop("input_ids", inputs)
        source = {name: kwargs.pop(name, None) for name in ("attention_mask", "document_lengths", "relations")}
        encoded = kwargs.pop("encoder_outputs", None)
        if encoded is None:
            encoded = self.model.encoder(input_ids, inputs_embeds=kwargs.pop("inputs_embeds", None), **source)
        memory = SharedMemory(encoded[0], source["attention_mask"])
        # The decoder runs cross-attention only if it is given encoder states, which `generate` copies for each
        # beam. One token of them is enough, since the layers read the shared memory instead.
        placeholder = BaseModelOutput(encoded[0][:, :1])
        if not args:
            kwargs |= sparing_the_prefix(kwargs, self.generation_config)
        return super().generate(input_ids, *args, encoder_outputs=placeholder, shared_memory=memory, **kwargs)
