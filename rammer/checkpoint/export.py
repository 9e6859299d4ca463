"""A self-contained Hub repository: merged weights, remote code, processor, generation settings and card."""

import importlib
import json
import shutil
from pathlib import Path

from rammer import atomic
from rammer.checkpoint.card import model_card
from rammer.checkpoint.load import load_model, locate
from rammer.checkpoint.store import OWN, RECIPE, SCORES, TRAINING_IDS

REMOTE_CODE = (
    "attention_rammer",
    "claims_rammer",
    "configuration_rammer",
    "decoding_rammer",
    "encoder_rammer",
    "heads_rammer",
    "modeling_rammer",
    "processing_rammer",
    "record_rammer",
    "scale_rammer",
    "sentences_rammer",
    "text_rammer",
    "thread_rammer",
)
AUTO_MAP = {
    "AutoConfig": "configuration_rammer.RammerConfig",
    "AutoModel": "modeling_rammer.RammerForConditionalGeneration",
    "AutoModelForSeq2SeqLM": "modeling_rammer.RammerForConditionalGeneration",
    "AutoProcessor": "processing_rammer.RammerProcessor",
}


def export(target: Path, checkpoint: str | Path | None = None) -> None:
    """Write `target`, which must be new, empty or an earlier export. Weights stay as loaded, so drafts are the same."""
    source = locate(checkpoint)
    with atomic.replacing_folder(target, "a Rammer export", _is_export, OWN) as folder:
        model, processor = load_model(source)
        model.config.auto_map = AUTO_MAP
        processor.auto_map = {"AutoProcessor": AUTO_MAP["AutoProcessor"]}
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
        for name in REMOTE_CODE:
            shutil.copyfile(str(importlib.import_module(name).__file__), folder / f"{name}.py")
        for name in (RECIPE, TRAINING_IDS, SCORES):
            if (source / name).is_file():
                shutil.copyfile(source / name, folder / name)
        (folder / "README.md").write_text(model_card(source), encoding="utf-8")


def _is_export(folder: Path) -> bool:
    try:
        return (
            "auto_map" in json.loads((folder / "config.json").read_bytes())
            and (folder / "modeling_rammer.py").is_file()
        )
    except (OSError, ValueError):
        return False
