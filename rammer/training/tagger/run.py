"""Train the tagger from a recipe: on labelled threads, and on what a larger tagger makes of all the others."""

import inspect
import json
import os
import random
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import torch
from transformers import TrainingArguments, set_seed

from rammer import atomic
from rammer.checkpoint import PROVENANCE, RECIPE, TRAINING_IDS
from rammer.dataset.load import load_split
from rammer.dataset.points import load_labelled
from rammer.errors import InputError
from rammer.resources import resource
from rammer.tagging.learned.configuration import RammerTaggerConfig
from rammer.tagging.learned.encoding import SentenceEncoder
from rammer.tagging.learned.modeling import RammerTagger
from rammer.thread.record import from_record, to_record
from rammer.training.folder import claim, provenance
from rammer.training.recipe import Recipe, check_keys
from rammer.training.tagger.examples import Example, Record, prepare
from rammer.training.tagger.trainer import TaggerTrainer, teach

FIXED = {
    "per_device_train_batch_size": 1,  # an item is a whole batch, whose size is `data.max_batch_tokens`
    "per_device_eval_batch_size": 1,
    "remove_unused_columns": False,
    "dataloader_pin_memory": False,
    "label_names": ["gold"],
    "prediction_loss_only": True,
}
SHAPE = ("hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size", "hidden_act", "layer_norm_eps")


def train_tagger(recipe: Recipe) -> Path:
    """Returns the folder of the finished tagger. The same call resumes an interrupted run."""
    config, arguments = _settings(recipe)
    labelled, others = _records(recipe)
    held_out = load_labelled(recipe.dataset, "validation") if arguments.eval_strategy != "no" else []
    threads, folder = [from_record(record) for record in (*labelled, *others)], Path(recipe.output_dir)
    resume = claim(recipe, threads, arguments.gradient_accumulation_steps, write=True)
    if resume:
        config.format_version = RammerTaggerConfig.from_pretrained(resume).format_version
    set_seed(arguments.seed)
    model, encoder = _fresh(config, tuned=recipe.optimizer.encoder_learning_rate > 0)

    workers, arguments.dataloader_num_workers = arguments.dataloader_num_workers, 0  # they only prepare the batches
    training, more, validation = (
        prepare(part, encoder, folder / "encoded", recipe.data.max_batch_tokens, workers)
        for part in (labelled, others, held_out)
    )
    if recipe.teacher:
        teach(recipe.teacher, encoder, training + more, arguments)
    trainer = TaggerTrainer(
        model,
        arguments,
        _only,
        train_dataset=training + more,
        eval_dataset=validation or None,
        encoder=encoder,
        encoder_learning_rate=recipe.optimizer.encoder_learning_rate,
    )
    trainer.train(resume_from_checkpoint=str(resume) if resume else None)

    if recipe.backbone_id or Path(recipe.backbone).exists():
        config.encoder = recipe.backbone_id or str(Path(recipe.backbone).resolve())
    own = ("config.json", "model.safetensors", "README.md", RECIPE, TRAINING_IDS, PROVENANCE)
    with atomic.replacing_folder(folder / "final", "a tagger", lambda found: (found / RECIPE).is_file(), own) as final:
        model.to(torch.bfloat16).save_pretrained(final)
        texts = {
            RECIPE: json.dumps(_used(recipe), indent=2),
            PROVENANCE: json.dumps(provenance(arguments, threads, []), indent=2),
            TRAINING_IDS: "\n".join(sorted(thread.paper_id for thread in threads)),
            "README.md": _card(recipe, len(labelled), len(others)),
        }
        for name, text in texts.items():
            (final / name).write_text(text + "\n", encoding="utf-8")
    return folder / "final"


def _records(recipe: Recipe) -> tuple[list[Record], list[Record]]:
    """The labelled threads to train on, and those that only a teacher labels. A held-out thread is in neither."""
    labelled: list[Record] = [*load_labelled(recipe.dataset, "train")]
    if not labelled:
        raise InputError(f"{recipe.dataset}: its training split has no labelled threads")
    known = {record["paper_id"] for record in labelled}
    others = load_split(recipe.dataset, "train") if recipe.teacher else []
    if 0 < recipe.data.max_threads < len(labelled):
        labelled = random.Random(recipe.data.seed).sample(labelled, recipe.data.max_threads)
    return labelled, [to_record(thread) for thread in others if thread.paper_id not in known]


def _fresh(config: RammerTaggerConfig, tuned: bool) -> tuple[RammerTagger, SentenceEncoder]:
    encoder = SentenceEncoder(config)
    config.tuned_layers = {name: getattr(encoder.model.config, name) for name in SHAPE} if tuned else None
    model = RammerTagger(config)
    if tuned:
        model.layers.load_state_dict(encoder.model.encoder.state_dict())
        encoder.model.encoder = model.layers
        torch.nn.init.eye_(model.plain.weight)
        torch.nn.init.zeros_(model.plain.bias)
    return model, encoder


def _used(recipe: Recipe) -> dict[str, Any]:
    """The recipe without its paths, and without what a tagger does not read."""
    data = {name: asdict(recipe.data)[name] for name in ("max_threads", "max_batch_tokens", "seed")}
    rates = {"encoder_learning_rate": recipe.optimizer.encoder_learning_rate}
    kind = {"tagger": True, "taught": bool(recipe.teacher)}
    return kind | data | rates | {"model": recipe.model, "trainer": recipe.trainer}


def _only(batch: list[Example]) -> Example:
    return batch[0]


def _settings(recipe: Recipe) -> tuple[RammerTaggerConfig, TrainingArguments]:
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("the tagger trains in one process: run `rammer train` without a launcher")
    is_tuned = recipe.optimizer.encoder_learning_rate > 0
    if recipe.teacher and not is_tuned:
        raise InputError("a `teacher` is for a tagger whose encoder is tuned: set optimizer.encoder_learning_rate")
    automatic = {"encoder", "format_version", "tuned_layers", "kwargs"}
    check_keys(recipe.model, set(inspect.signature(RammerTaggerConfig).parameters) - automatic, "[model]")
    check_keys(
        recipe.trainer, {field.name for field in fields(TrainingArguments)} - {*FIXED, "output_dir"}, "[trainer]"
    )
    for section in ("lora", "generation"):
        check_keys(getattr(recipe, section), (), f"a tagger's [{section}]")
    try:
        given = {"save_total_limit": 2, "report_to": "none", "use_cpu": not is_tuned} | recipe.trainer | FIXED
        return RammerTaggerConfig(recipe.backbone, **recipe.model), TrainingArguments(recipe.output_dir, **given)
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None


def _card(recipe: Recipe, labelled: int, others: int) -> str:
    encoder = recipe.backbone_id or (Path(recipe.backbone).name if Path(recipe.backbone).exists() else recipe.backbone)
    template = resource("training/tagger/card.md").read_text(encoding="utf-8")
    use = "with its own, tuned copy of the layers" if recipe.optimizer.encoder_learning_rate else "frozen"
    taught = f", and on what a larger tagger made of those and of {others:,} more" if recipe.teacher else ""
    return template.format(encoder=encoder, use=use, threads=f"{labelled:,} labelled threads{taught}").rstrip()
