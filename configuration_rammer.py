"""RammerConfig: a BART configuration, plus relation-aware attention, the auxiliary tasks and the input format."""

from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import BartConfig

CHECKPOINT_FORMAT = 2  # the newest that can be read; a Rammer on BART needs only format 1
CHOICES = {
    "family": ("bart", "led", "pegasus"),
    "beta_init": ("backbone", "uniform"),
    "positions": ("restart", "continuous"),
    "budget_rule": ("shared", "equal"),
}


def check_format(version: int) -> None:
    if version > CHECKPOINT_FORMAT:
        raise ValueError(
            f"this checkpoint has format {version}, and this Rammer reads up to {CHECKPOINT_FORMAT}: upgrade Rammer"
        )


@strict
class RammerConfig(BartConfig):
    """Takes every argument of `BartConfig`, and these.

    Args:
        family: The backbone's architecture. PRIMERA is an "led".
        max_encoder_position_embeddings: LED's longer table. None means `max_position_embeddings`.
        attention_window: LED's window, which applies only without `relation_attention`.
        relation_attention: RSAttn in the encoder. False gives the backbone's own attention.
        beta_init: "backbone" lets a document attend to itself exactly as the backbone did; "uniform" is the paper's.
        positions: "restart" in each document, or "continuous" through the thread, as in the paper.
        max_input_tokens: The budget of a thread, separators and headers included.
        budget_rule: "shared" gives all documents the largest common cap that fits; "equal" is the paper's budget / D.
        max_target_tokens: Longer meta-reviews are cut to this for training.
        separator_token: The first token of each document. None means the tokenizer's BOS, if it has one.
        headers: Begin each document with its writer and scores.
        steering: The model was trained to follow a stated decision, given as a decoder prefix.
        generation_weight, confidence_weight, rating_weight, type_weight, acceptance_weight: Of the five losses.
        label_smoothing: Applied to the generation loss, inside the model.
        head_hidden_size: Width of the hidden layer of each auxiliary head.
        format_version: The checkpoint format. Newer ones are refused rather than misread.
    """

    model_type = "rammer"
    attribute_map = BartConfig.attribute_map | {"attention_probs_dropout_prob": "attention_dropout"}  # LED's name
    keys_to_ignore_at_inference = [  # noqa: RUF012
        "cache",
        "past_key_values",
        "losses",
        "ratings",
        "confidences",
        "type_logits",
        "acceptance_logits",
    ]

    relation_attention: bool = True
    beta_init: str = "backbone"
    positions: str = "restart"
    max_input_tokens: int = 16384
    budget_rule: str = "shared"
    max_target_tokens: int = 512
    separator_token: str | None = None
    headers: bool = True
    steering: bool = True
    generation_weight: float | int = 2.0
    confidence_weight: float | int = 2.0
    rating_weight: float | int = 1.0
    type_weight: float | int = 1.0
    acceptance_weight: float | int = 2.0
    label_smoothing: float | int = 0.1
    head_hidden_size: int = 256
    format_version: int = 1
    family: str = "bart"
    max_encoder_position_embeddings: int | None = None
    attention_window: list[int] | int | None = None

    @property
    def encoder_positions(self) -> int:
        return int(self.max_encoder_position_embeddings or self.max_position_embeddings)

    @property
    def is_windowed(self) -> bool:
        return self.family == "led" and not self.relation_attention

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"`{name}` must be one of {', '.join(allowed)}, got {getattr(self, name)!r}")
        if self.is_windowed and self.positions != "continuous":
            raise ValueError("LED's own attention needs `positions` to be continuous")
        if self.family != "bart":
            self.format_version = max(self.format_version, 2)
        super().__post_init__(**kwargs)
