"""A fresh Rammer from a BART checkpoint."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import torch
from transformers import AutoTokenizer, BartConfig, GenerationConfig, PreTrainedConfig
from transformers.utils import logging

from configuration_rammer import RammerConfig
from modeling_rammer import RammerForConditionalGeneration
from processing_rammer import RammerProcessor
from rammer.errors import InputError

T = TypeVar("T")
NEW_WEIGHTS = ("heads.", ".relation_weights.")


def from_backbone(backbone: str, **settings: Any) -> tuple[RammerForConditionalGeneration, RammerProcessor]:
    """The backbone's weights, with beta and the heads newly initialised. `settings` are `RammerConfig` arguments."""
    found, _ = cached_first(PreTrainedConfig.get_config_dict, backbone)
    if found.get("model_type") != "bart":
        raise InputError(f"{backbone}: the backbone must be a BART checkpoint, not {found.get('model_type')!r}")
    # Old configs also hold the decoding and bookkeeping of the backbone's own task, which do not carry over.
    own = set(RammerConfig.__dataclass_fields__) - set(PreTrainedConfig.__dataclass_fields__)
    config = RammerConfig(**{key: value for key, value in found.items() if key in own} | settings)
    return with_backbone_weights(backbone, config)


def with_backbone_weights(
    backbone: str, config: RammerConfig
) -> tuple[RammerForConditionalGeneration, RammerProcessor]:
    load = RammerForConditionalGeneration.from_pretrained
    with _quiet():
        model, report = cached_first(load, backbone, config=config, dtype=torch.float32, output_loading_info=True)
    if missing := sorted(key for key in report["missing_keys"] if not any(new in key for new in NEW_WEIGHTS)):
        raise InputError(f"{backbone}: the checkpoint lacks {len(missing)} of BART's weights, such as {missing[0]}")
    model.generation_config = generation_config(config)
    return model, RammerProcessor.from_config(config, cached_first(load_tokenizer, backbone, config=config))


def load_tokenizer(name: str | Path, config: RammerConfig, **kwargs: Any) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(name, config=BartConfig(), trust_remote_code=False, **kwargs)
    return not_blank(tokenizer, config.vocab_size)


def not_blank(tokenizer: Any, vocab_size: int) -> Any:
    """When it finds no vocabulary, transformers returns a blank tokenizer, which would turn reviews into nothing."""
    if len(tokenizer) < vocab_size / 2:
        raise OSError("its tokenizer's files are missing")
    return tokenizer


def generation_config(config: RammerConfig, **settings: Any) -> GenerationConfig:
    longest = min(256, config.max_position_embeddings - 32)  # leaves room for a steering prefix
    tokens = {name: getattr(config, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    return GenerationConfig(
        **tokens,
        decoder_start_token_id=config.decoder_start_token_id,
        forced_bos_token_id=config.bos_token_id,  # BART-large goes astray without it
        **{"max_new_tokens": longest, **settings},
    )


def cached_first(load: Callable[..., T], name: str, **kwargs: Any) -> T:
    """Load from disk if the files are there, so that the Hub hears of a model only when it is first downloaded."""
    try:
        return load(name, local_files_only=True, **kwargs)
    except (OSError, ValueError) as error:
        if Path(name).exists():
            raise InputError(f"{name}: cannot be loaded: {str(error).splitlines()[0]}") from None
    try:
        return load(name, **kwargs)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name}: no such folder, and it could not be downloaded: {str(error).splitlines()[0]}"
        ) from None


@contextmanager
def _quiet() -> Iterator[None]:
    """transformers would warn that beta and the heads are new. They are meant to be, and the rest is checked."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
