"""A checkpoint, ready to draft with."""

import json
from pathlib import Path

from huggingface_hub import snapshot_download
from peft import PeftModel
from safetensors import SafetensorError
from transformers import GenerationConfig

from configuration_rammer import RammerConfig
from modeling_rammer import RammerForConditionalGeneration
from processing_rammer import RammerProcessor
from rammer.checkpoint import DEFAULT
from rammer.checkpoint.store import ADAPTER_CONFIG, ADAPTER_WEIGHTS
from rammer.errors import InputError
from rammer.training.backbone import cached_first, load_tokenizer, with_backbone_weights


def locate(name: str | Path | None = None) -> Path:
    """The folder of a checkpoint: the embedded one, a local one, a training run's, or one from the Hub."""
    if name is None:
        return DEFAULT
    folder = Path(name) if Path(name).exists() else Path(cached_first(snapshot_download, str(name)))
    if (folder / "final" / "config.json").is_file():
        return folder / "final"
    if not (folder / "config.json").is_file():
        raise InputError(f"{name}: not a Rammer checkpoint: it has no config.json")
    return folder


def load_model(name: str | Path | None = None) -> tuple[RammerForConditionalGeneration, RammerProcessor]:
    """The model, with any adapter merged in, and its processor. No code in the checkpoint is run."""
    folder = locate(name)
    try:
        settings = json.loads((folder / "config.json").read_bytes())
        if settings.get("model_type") != RammerConfig.model_type:
            raise ValueError(f"it is a {settings.get('model_type')} model; `rammer train` makes a Rammer from a BART")
        config = RammerConfig.from_dict(settings)
        if not (folder / ADAPTER_CONFIG).is_file():
            model = RammerForConditionalGeneration.from_pretrained(folder, config=config)
            return model.eval(), RammerProcessor.from_config(config, load_tokenizer(folder, config))
        if not (folder / ADAPTER_WEIGHTS).is_file():  # peft would go looking on the Hub
            raise ValueError(f"it has no {ADAPTER_WEIGHTS}")
        backbone = json.loads((folder / ADAPTER_CONFIG).read_bytes())["base_model_name_or_path"]
        base, processor = with_backbone_weights(backbone, config)
        model = PeftModel.from_pretrained(base, str(folder)).merge_and_unload()
        model.generation_config = GenerationConfig.from_pretrained(folder)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise InputError(f"{folder}: cannot be loaded: {' '.join(str(error).split())}") from None
    return model.eval(), processor
