"""Rammer's configurations: the backbone's own, plus relation-aware attention, the auxiliary tasks and the input."""

from dataclasses import dataclass, field
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import BartConfig, LlamaConfig

from rammer.remote.portable import PortableConfig
from rammer.thread.thread import RELATIONS

CHECKPOINT_FORMAT = 4  # the newest that can be read; a checkpoint states the oldest that describes it
CHOICES = {
    "family": ("bart", "led", "pegasus"),
    "beta_init": ("backbone", "uniform", "random"),
    "positions": ("restart", "continuous"),
    "budget_rule": ("shared", "equal"),
    "auxiliary_weighting": ("length", "thread"),
    "score_pooling": ("token", "mean"),
}
NOT_PREDICTIONS = ("cache", "past_key_values", "losses", "ratings", "confidences", "type_logits", "acceptance_logits")


def check_format(version: int) -> None:
    if version > CHECKPOINT_FORMAT:
        raise ValueError(
            f"this checkpoint has format {version}, and this Rammer reads up to {CHECKPOINT_FORMAT}: upgrade Rammer"
        )


@dataclass(kw_only=True, repr=False, eq=False)
class RammerSettings:
    """What Rammer adds to the configuration of any backbone.

    Args:
        relation_attention: RSAttn over the thread. False gives the backbone's own attention.
        relations: The names of the relations, in the order of beta's columns. By default, the paper's seven.
        beta_init: "backbone" lets a document attend to itself exactly as the backbone did. "random" draws each head's
            beta from [0, 1), as in the paper. "uniform" is the constant 1 / (number of relations).
        positions: "restart" in each document, or "continuous" through the thread, as in the paper.
        max_input_tokens: The budget of a thread, separators and headers included.
        budget_rule: "shared" gives all documents the largest common cap that fits; "equal" is the paper's budget / D.
        max_target_tokens: Longer meta-reviews are cut to this for training.
        separator_token: The first token of each document. None means the tokenizer's BOS, if it has one.
        headers: Begin each document with its writer and scores.
        steering: The model was trained to follow a stated decision, given as a prefix of the draft.
        edits: The model was also trained to edit quoted sentences into a chair's voice, as drafts need.
        self_steering: With no decision given, `Drafter` and the pipeline steer the model's own text by the verdict
            that the ratings predict.
        generation_weight, confidence_weight, rating_weight, type_weight, acceptance_weight: Of the five losses.
        auxiliary_weighting: In the auxiliary losses, "thread" counts all threads alike, as in the paper. "length"
            weights each by the tokens of its meta-review.
        label_smoothing: Applied to the generation loss, inside the model.
        head_hidden_size: Width of the hidden layer of each auxiliary head. 0 makes the heads linear.
        score_pooling: The rating and confidence heads read one "token" of each document, as in the paper, or the
            "mean" of its tokens.
        format_version: The checkpoint format. Newer ones are refused rather than misread.
    """

    relation_attention: bool = True
    relations: list[str] = field(default_factory=lambda: list(RELATIONS))
    beta_init: str = "backbone"
    positions: str = "restart"
    max_input_tokens: int = 16384
    budget_rule: str = "shared"
    max_target_tokens: int = 512
    separator_token: str | None = None
    headers: bool = True
    steering: bool = True
    edits: bool = False
    self_steering: bool = False
    generation_weight: float | int = 2.0
    confidence_weight: float | int = 2.0
    rating_weight: float | int = 1.0
    type_weight: float | int = 1.0
    acceptance_weight: float | int = 2.0
    auxiliary_weighting: str = "length"
    label_smoothing: float | int = 0.1
    head_hidden_size: int = 256
    score_pooling: str = "token"
    format_version: int = 1
    family: str = "bart"

    def _settle(self, choices: dict[str, Any]) -> None:
        """Refuse what the settings cannot mean, and raise the format to the one that they need."""
        check_format(self.format_version)
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"`{name}` must be one of {', '.join(allowed)}, got {getattr(self, name)!r}")
        if len(set(self.relations)) < len(self.relations):
            raise ValueError(f"`relations` names a relation twice: {', '.join(self.relations)}")
        if not {"document-self", "same-thread"} & set(self.relations):
            raise ValueError("`relations` needs document-self or same-thread, so that a document attends to itself")
        if self.head_hidden_size < 0:
            raise ValueError(f"`head_hidden_size` must be 0 or more, got {self.head_hidden_size}")
        is_new = tuple(self.relations) != RELATIONS or self.beta_init == "random" or not self.head_hidden_size
        needed = 3 if is_new or self.family == "llama" else 1 if self.family == "bart" else 2
        self.format_version = max(self.format_version, 4 if self.score_pooling == "mean" else needed)


@strict
class RammerConfig(PortableConfig, RammerSettings, BartConfig):
    """Takes every argument of `BartConfig` and of `RammerSettings`, and these.

    Args:
        family: The backbone's architecture: "bart", "led" or "pegasus". PRIMERA is an "led".
        max_encoder_position_embeddings: LED's longer table. None means `max_position_embeddings`.
        attention_window: LED's window, which applies only without `relation_attention`.
    """

    model_type = "rammer"
    attribute_map = BartConfig.attribute_map | {"attention_probs_dropout_prob": "attention_dropout"}  # LED's name
    keys_to_ignore_at_inference = list(NOT_PREDICTIONS)  # noqa: RUF012

    max_encoder_position_embeddings: int | None = None
    attention_window: list[int] | int | None = None

    @property
    def encoder_positions(self) -> int:
        return int(self.max_encoder_position_embeddings or self.max_position_embeddings)

    @property
    def is_windowed(self) -> bool:
        return self.family == "led" and not self.relation_attention

    def __post_init__(self, **kwargs: Any) -> None:
        self._settle(CHOICES)
        if self.is_windowed and self.positions != "continuous":
            raise ValueError("LED's own attention needs `positions` to be continuous")
        super().__post_init__(**kwargs)


@strict
class RammerCausalConfig(PortableConfig, RammerSettings, LlamaConfig):
    """For a decoder-only Rammer. Takes every argument of `LlamaConfig` and of `RammerSettings`."""

    model_type = "rammer_causal"
    keys_to_ignore_at_inference = list(NOT_PREDICTIONS)  # noqa: RUF012

    family: str = "llama"
    positions: str = "continuous"

    def __post_init__(self, **kwargs: Any) -> None:
        self._settle(CHOICES | {"family": ("llama",), "positions": ("continuous",)})
        if self.edits:
            raise ValueError("`edits` needs an encoder-decoder backbone, such as BART")
        super().__post_init__(**kwargs)


CONFIGS: dict[str, Any] = {config.model_type: config for config in (RammerConfig, RammerCausalConfig)}
