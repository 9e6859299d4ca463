"""One training run: a recipe in, a checkpoint out, through the stock `Seq2SeqTrainer`."""

import hashlib
import json
import logging
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from peft import LoraConfig
from transformers import GenerationConfig, Seq2SeqTrainer, Seq2SeqTrainingArguments, TrainerCallback, set_seed

from configuration_rammer import RammerConfig
from processing_rammer import DataCollatorForRammer, RammerProcessor, TrainingItem
from rammer import atomic
from rammer.checkpoint.store import save_checkpoint
from rammer.dataset.load import load_split
from rammer.errors import InputError, require
from rammer.evaluation.rouge import rouge_lsum
from rammer.training.backbone import from_backbone, generation_config
from rammer.training.data import TrainingThreads, select
from rammer.training.recipe import Recipe, check_keys
from rammer.training.trainable import make_optimizer, make_trainable
from thread_rammer import Thread

logger = logging.getLogger(__name__)


class EpochCallback(TrainerCallback):
    def __init__(self, threads: TrainingThreads) -> None:
        self.threads = threads

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.threads.epoch = int(state.epoch or 0)


def train(recipe: Recipe, callbacks: list[TrainerCallback] | None = None) -> Path:
    """Train, or resume where an earlier run of the same recipe stopped. Returns the finished checkpoint's folder."""
    arguments = _arguments(recipe)
    validation = _validation(recipe) if arguments.eval_strategy != "no" else []
    available = load_split(recipe.dataset, "train")
    threads = select(available, recipe.data, arguments.seed)
    if not threads:
        raise InputError(f"{recipe.dataset}: none of its {len(available)} training threads fits the recipe's [data]")
    resume_from = _claim(Path(recipe.output_dir), recipe, threads)

    set_seed(arguments.seed)
    try:
        base, processor = from_backbone(recipe.backbone, **recipe.model)
        base.generation_config = generation_config(base.config, **recipe.generation)
        base.generation_config.validate(strict=True)
    except (ValueError, StrictDataclassError) as error:
        raise InputError(" ".join(str(error).split())) from None
    _survey(threads, len(available), processor, recipe.data.max_input_tokens)

    model = make_trainable(base, recipe)
    training = TrainingThreads(threads, recipe.data, arguments.seed)
    trainer = Seq2SeqTrainer(
        model,
        arguments,
        data_collator=DataCollatorForRammer(processor, recipe.data.max_input_tokens),
        train_dataset=training,
        eval_dataset=[TrainingItem(thread) for thread in validation] or None,
        compute_metrics=lambda output: _score(processor, output.predictions, validation),
        callbacks=[EpochCallback(training), *(callbacks or [])],
        optimizers=(make_optimizer(model, arguments, recipe.optimizer.beta_learning_rate), None),
    )
    trainer.train(resume_from_checkpoint=resume_from)

    folder = Path(recipe.output_dir) / "final"
    if trainer.is_world_process_zero():
        save_checkpoint(folder, model, processor, recipe, [thread.paper_id for thread in threads])
    return folder


def _arguments(recipe: Recipe) -> Seq2SeqTrainingArguments:
    for section, settings in (("model", RammerConfig), ("lora", LoraConfig), ("trainer", Seq2SeqTrainingArguments)):
        check_keys(getattr(recipe, section), (setting.name for setting in fields(settings)), f"[{section}]")
    check_keys(recipe.generation, vars(GenerationConfig()), "[generation]")
    if recipe.trainer.get("label_smoothing_factor"):
        raise InputError(
            "`trainer.label_smoothing_factor` makes the Trainer drop the four auxiliary losses; "
            "set `model.label_smoothing` instead"
        )
    if unused := sorted({"optim", "output_dir", "remove_unused_columns"} & recipe.trainer.keys()):
        raise InputError(f"`trainer.{unused[0]}` is set by `rammer train`; for another value, use the Trainer directly")
    usual = {"save_total_limit": 2, "predict_with_generate": True, "report_to": "none", "dataloader_pin_memory": False}
    fixed = {"output_dir": recipe.output_dir, "remove_unused_columns": False}
    try:
        return Seq2SeqTrainingArguments(**usual | recipe.trainer | fixed)
    except (TypeError, ValueError) as error:
        raise InputError(f"[trainer]: {error}") from None


def _validation(recipe: Recipe) -> list[Thread]:
    require("rouge_score", "evaluate")
    threads = load_split(recipe.dataset, "validation")
    if not threads:
        raise InputError(f"{recipe.dataset}: has no validation split, which `trainer.eval_strategy` needs")
    return threads[: recipe.data.max_validation_threads or None]


def _claim(folder: Path, recipe: Recipe, threads: list[Thread]) -> str | None:
    """Mark the folder as this run's, and find the last step that was saved whole."""
    identity = {
        key: value for key, value in asdict(recipe).items() if key not in ("generation", "output_dir", "dataset")
    }
    identity["threads"] = hashlib.sha256(" ".join(thread.paper_id for thread in threads).encode()).hexdigest()
    steps = sorted(filter(_is_whole, folder.glob("checkpoint-*")), key=lambda step: int(step.name.split("-")[1]))
    marker = folder / "run.json"
    if steps or (folder / "final").exists():
        earlier = json.loads(marker.read_text(encoding="utf-8")) if marker.exists() else {}
        if changed := [key for key in identity if identity[key] != earlier.get(key)]:
            raise InputError(f"{folder}: holds a run that differs in {', '.join(changed)}; set another output_dir")
    folder.mkdir(parents=True, exist_ok=True)
    atomic.write_text(marker, json.dumps(identity, indent=2))
    if not steps:
        return None
    logger.info("resuming from %s", steps[-1])
    return str(steps[-1])


def _is_whole(step: Path) -> bool:
    try:  # the Trainer writes this file last
        return bool(json.loads((step / "trainer_state.json").read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return False


def _survey(threads: list[Thread], available: int, processor: RammerProcessor, budget: int) -> None:
    """Encode everything once, so that a bad thread fails now rather than hours in, and say what is cut."""
    try:
        inputs = sum(bool(processor.encode(thread, max_input_tokens=budget).cuts) for thread in threads)
    except ValueError as error:
        raise InputError(f"{error}; raise data.max_input_tokens") from None
    targets = sum(processor.encode_target(thread.meta_review)[2] for thread in threads)
    logger.info(
        f"training on {len(threads)} of {available} threads; {inputs} are cut to {budget} tokens, "
        f"and {targets} meta-reviews to {processor.max_target_tokens}"
    )


def _score(processor: RammerProcessor, predictions: Any, threads: list[Thread]) -> dict[str, float]:
    drafts = processor.batch_decode(predictions, skip_special_tokens=True)
    scores = [rouge_lsum(draft, thread.meta_review) for draft, thread in zip(drafts, threads, strict=True)]
    return {"rougeLsum": sum(scores) / len(scores), "words": sum(len(d.split()) for d in drafts) / len(drafts)}
