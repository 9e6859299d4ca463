"""One training run: a recipe in, a checkpoint out."""

import json
import logging
from functools import partial
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from rammer import atomic, batching
from rammer.checkpoint import PROVENANCE, TRAINING_IDS, stock
from rammer.checkpoint.store import save_checkpoint, save_settings
from rammer.dataset.load import load_split
from rammer.errors import InputError, require
from rammer.evaluation.rouge import rouge_lsum
from rammer.model.processing import DataCollatorForRammer, RammerProcessor, TrainingItem
from rammer.thread.thread import Thread
from rammer.training.arguments import training_arguments
from rammer.training.data import Batches, TrainingThreads, select, ungrouped
from rammer.training.edits import BothTasks, BothTasksCollator, Edit, training_edits
from rammer.training.folder import as_begun, claim, provenance, stored_state
from rammer.training.recipe import Recipe
from rammer.training.score_heads import fit_score_heads, scored_threads
from rammer.training.start import decoding, earlier_checkpoint, fresh_model
from rammer.training.targets import prepared
from rammer.training.trainer import Patience, RammerTrainer

logger = logging.getLogger(__name__)


class EpochCallback(TrainerCallback):
    def __init__(self, threads: TrainingThreads) -> None:
        self.threads = threads

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.threads.epoch = int(state.epoch or 0)


class LoadableSteps(TrainerCallback):
    """Makes each step that the Trainer saves a checkpoint that loads like the final one."""

    def __init__(self, recipe: Recipe, processor: RammerProcessor) -> None:
        self.recipe, self.processor = recipe, processor

    def on_save(self, args: Any, state: Any, control: Any, model: Any, **kwargs: Any) -> None:
        step = Path(args.output_dir, f"checkpoint-{state.global_step}")
        if args.should_save and step.is_dir():  # `save_total_limit` may have kept only a better step
            save_settings(step, model.config, decoding(self.recipe, model.config), self.processor)


def train(recipe: Recipe, callbacks: list[TrainerCallback] | None = None) -> Path:
    """Train, or resume where an earlier run of the same recipe stopped. Returns the finished checkpoint's folder."""
    if recipe.tagger:
        raise InputError("this recipe trains the tagger, which writes no drafts: run it with `rammer train`")
    if recipe.stock and recipe.data.score_threads:
        raise InputError("a `stock` model has no heads, so `data.score_threads` must be 0")
    recipe = as_begun(recipe)
    arguments = training_arguments(recipe)
    if (earlier := earlier_checkpoint(recipe)) and earlier.resolve() == (Path(recipe.output_dir) / "final").resolve():
        raise InputError(
            f"{recipe.output_dir}: the run would replace the checkpoint that it continues; set another output_dir"
        )
    validation = _validation(recipe) if arguments.eval_strategy != "no" else []
    available = recipe_split(recipe, "train")
    threads = [prepared(thread, recipe.data) for thread in select(available, recipe.data, recipe.data.seed)]
    edits = training_edits(recipe, arguments)
    if not threads:
        raise InputError(f"{recipe.dataset}: none of its {len(available)} training threads fits the recipe's [data]")
    step_size = arguments.train_batch_size * arguments.world_size * arguments.gradient_accumulation_steps
    resume_from = claim(recipe, threads, step_size, write=arguments.should_save)
    record, folder = provenance(arguments, threads, validation), Path(recipe.output_dir)
    if arguments.should_save:
        atomic.write_text(folder / PROVENANCE, json.dumps(record, indent=2) + "\n")

    model, processor = fresh_model(recipe, arguments.seed)
    lengths = _survey(threads, len(available), processor, recipe.data.max_input_tokens)
    training = TrainingThreads(threads, recipe.data, arguments.seed)
    trainer = _trainer(recipe, arguments, model, processor, training, lengths, validation, edits)
    for callback in callbacks or []:
        trainer.add_callback(callback)
    if recipe.patience and validation:
        trainer.add_callback(patience := Patience(recipe.patience))
        state = stored_state(resume_from) if resume_from else {}
        if state and patience.is_spent(arguments, state["log_history"]):
            arguments.max_steps = state["global_step"]  # it stopped early, and is finished
    trainer.train(resume_from_checkpoint=resume_from and str(resume_from))

    if trainer.is_fsdp_enabled:  # the weights are in shards, which all processes must gather
        weights = trainer.accelerator.get_state_dict(trainer.model_wrapped)
        if trainer.is_world_process_zero():
            model, _ = fresh_model(recipe, arguments.seed)
            model.load_state_dict({name.replace("._checkpoint_wrapped_module", ""): w for name, w in weights.items()})
    if trainer.is_world_process_zero():
        scored = scored_threads(available, recipe.data)
        fit_score_heads(model, processor, scored)
        ids = {one.paper_id for one in (*threads, *scored)} | {edit.paper_id for edit in edits}
        _save(recipe, model, processor, sorted(ids), record)
    trainer.accelerator.wait_for_everyone()
    return folder / "final"


def recipe_split(recipe: Recipe, split: str) -> list[Thread]:
    """A split of the recipe's dataset, with its choice of venues and years."""
    data = recipe.data
    return load_split(
        recipe.dataset, split, venues=data.venues, years=data.years, workshop_accepted=data.workshop_accepted
    )


def _save(recipe: Recipe, model: Any, processor: RammerProcessor, ids: list[str], record: dict[str, Any]) -> None:
    if earlier := earlier_checkpoint(recipe):  # stored whole, since the earlier one may be moved or trained again
        model = model.merge_and_unload() if recipe.use_lora else model
        known = earlier / TRAINING_IDS
        ids = sorted({*ids, *(known.read_text(encoding="utf-8").splitlines() if known.is_file() else ())})
    model.generation_config = decoding(recipe, model.config)  # validation fills in the library's defaults
    save_checkpoint(Path(recipe.output_dir) / "final", model, processor, recipe, ids, record)


def _trainer(
    recipe: Recipe,
    arguments: Any,
    model: Any,
    processor: RammerProcessor,
    training: TrainingThreads,
    lengths: list[int],
    validation: list[Thread],
    edits: list[Edit],
) -> RammerTrainer:
    budget, loss = recipe.data.max_input_tokens, None
    # DataParallel, which one process on several GPUs uses, divides tensors and cannot divide a layout.
    collator = DataCollatorForRammer(processor, budget, with_layout=arguments.n_gpu <= 1)
    if recipe.stock:
        collator = stock.StockCollator(processor, budget)
        loss = partial(stock.stock_loss, getattr(model.config, stock.SECTION)["label_smoothing"])
    batches = batching.by_length(lengths, recipe.data.max_batch_tokens) if recipe.data.max_batch_tokens else None
    dataset: Any = Batches(training, batches) if batches else training
    if edits:
        dataset = BothTasks(training, edits, processor, recipe.data.target_batch_tokens)
    trainer = RammerTrainer(
        model,
        arguments,
        data_collator=partial(ungrouped, BothTasksCollator(processor, collator) if edits else collator),
        train_dataset=dataset,
        eval_dataset=[TrainingItem(thread) for thread in validation] or None,
        compute_metrics=lambda output: _score(processor, output.predictions, validation),
        compute_loss_func=loss,
        callbacks=[EpochCallback(training), LoadableSteps(recipe, processor)],
        optimizer_settings=recipe.optimizer,
        lengths=None if batches or edits else lengths,
    )
    if recipe.trainer.get("fsdp") and not trainer.is_fsdp_enabled:
        raise InputError("`trainer.fsdp` needs a launch on several GPUs: accelerate does not shard on CPUs")
    return trainer


def _validation(recipe: Recipe) -> list[Thread]:
    require("rouge_score", "evaluate")
    threads = recipe_split(recipe, "validation")
    if not threads:
        raise InputError(f"{recipe.dataset}: has no validation split, which `trainer.eval_strategy` needs")
    return threads[: recipe.data.max_validation_threads or None]


def _survey(threads: list[Thread], available: int, processor: RammerProcessor, budget: int) -> list[int]:
    """Each thread's tokens. Encoding all at once makes a bad thread fail now rather than hours in."""
    try:
        sizes = [(e.length, bool(e.cuts)) for e in (processor.encode(t, max_input_tokens=budget) for t in threads)]
    except ValueError as error:
        raise InputError(f"{error}; raise data.max_input_tokens") from None
    targets = sum(processor.encode_target(thread.meta_review)[2] for thread in threads)
    logger.info(
        f"training on {len(threads)} of {available} threads; {sum(cut for _, cut in sizes)} are cut to "
        f"{processor.budget(budget)} tokens, and {targets} meta-reviews to {processor.max_target_tokens}"
    )
    return [length for length, _ in sizes]


def _score(processor: RammerProcessor, predictions: Any, threads: list[Thread]) -> dict[str, float]:
    # Several processes fill their last batches with repeats, which the Trainer does not always remove.
    drafts = processor.batch_decode(predictions[: len(threads)], skip_special_tokens=True)
    scores = [rouge_lsum(draft, thread.meta_review) for draft, thread in zip(drafts, threads, strict=True)]
    return {"rougeLsum": sum(scores) / len(scores), "words": sum(len(d.split()) for d in drafts) / len(drafts)}
