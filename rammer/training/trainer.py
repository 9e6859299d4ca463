"""`Seq2SeqTrainer` with the recipe's optimiser, and each loss in the logs."""

from typing import Any

import torch
from transformers import Seq2SeqTrainer, TrainerCallback

from rammer.training.recipe import OptimizerSettings
from rammer.training.trainable import make_optimizer


class RammerTrainer(Seq2SeqTrainer):
    optimizer: Any

    def __init__(self, *args: Any, optimizer_settings: OptimizerSettings, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.optimizer_settings = optimizer_settings
        self._losses: dict[str, torch.Tensor] = {}  # summed on the device since the last log
        self._steps: set[int] = set()
        if self.is_fsdp_enabled:
            # accelerate would shard two of the four tied embeddings apart from the others. Unseen, all stay together.
            self.model.get_input_embeddings = self.model.get_output_embeddings = lambda: None

    def create_optimizer(self, model: Any = None) -> Any:
        """Made here and not passed in, since FSDP replaces the parameters."""
        if self.optimizer is None:
            settings = self.optimizer_settings
            trained = self.model if model is None else model
            self.optimizer = make_optimizer(trained, self.args, settings.beta_learning_rate, settings.name)
        return self.optimizer

    def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, **kwargs: Any) -> Any:
        loss, outputs = super().compute_loss(model, inputs, return_outputs=True, **kwargs)
        if model.training:
            self._steps.add(self.state.global_step)
            for task, value in (outputs.get("losses") or {}).items():
                self._losses[task] = self._losses.get(task, 0) + value.detach().sum()
        return (loss, outputs) if return_outputs else loss

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()  # before the main process marks the step as whole

    def log(self, logs: dict[str, float], *args: Any, **kwargs: Any) -> None:
        if "loss" in logs and self._losses:
            # Each process divided by the label tokens of all, so the parts add up to the mean.
            sums = self.accelerator.reduce(torch.stack(list(self._losses.values())), "sum") / len(self._steps)
            logs |= {f"loss_{task}": value for task, value in zip(self._losses, sums.tolist(), strict=True)}
            self._losses, self._steps = {}, set()
        super().log(logs, *args, **kwargs)


class Patience(TrainerCallback):
    """Stops after `evaluations` without a new best. It counts from the stored log, so resuming changes nothing."""

    def __init__(self, evaluations: int) -> None:
        self.evaluations = evaluations

    def is_spent(self, args: Any, log_history: list[dict[str, float]]) -> bool:
        name = f"eval_{args.metric_for_best_model.removeprefix('eval_')}"
        values = [entry[name] for entry in log_history if name in entry]
        best = (max if args.greater_is_better else min)(values, default=None)
        return best is not None and len(values) - 1 - values.index(best) >= self.evaluations

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.is_spent(args, state.log_history):
            control.should_training_stop = True
