"""The stock Trainer, with the tagger's losses and its encoder."""

from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm
from transformers import Trainer, TrainingArguments

from rammer.errors import InputError
from rammer.tagging.learned.batches import Tensors, each_tensor
from rammer.tagging.learned.encoding import SentenceEncoder
from rammer.tagging.learned.tagger import LearnedTagger
from rammer.training.tagger.examples import Example
from rammer.training.tagger.losses import imitation_loss, likeness_loss, mention_losses, recall_loss, sentence_losses
from rammer.training.tagger.truths import by_labels, by_teacher


class TaggerTrainer(Trainer):
    model: Any
    optimizer: Any

    def __init__(self, *args: Any, encoder: SentenceEncoder, encoder_learning_rate: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.encoder, self.encoder_learning_rate = encoder, encoder_learning_rate
        encoder.model.to(self.args.device)

    def create_optimizer(self, model: Any = None) -> Any:
        if self.optimizer is None and self.model.layers is not None:
            kind, settings = self.get_optimizer_cls_and_kwargs(self.args, self.model)
            heads = [value for name, value in self.model.named_parameters() if not name.startswith("layers.")]
            groups = [
                {"params": heads},
                {"params": [*self.model.layers.parameters()], "lr": self.encoder_learning_rate},
            ]
            self.optimizer = kind(groups, weight_decay=self.args.weight_decay, **settings)
        return super().create_optimizer()

    def compute_loss(self, model: Any, inputs: Example, return_outputs: bool = False, *_: Any, **__: Any) -> Any:
        """Each step trains one network, in turn, so that each sees the threads in its own order."""
        model, sheet, gold = self.model, _read(inputs["thread"], self.encoder, self.args), inputs.get("gold")
        only = self.state.global_step % model.config.networks if model.training else None
        teacher = each_tensor(lambda value: value.to(self.args.device), inputs.get("teacher"))
        logits, judged = model.read(sheet, only, teacher and (teacher["logits"], teacher["judged"]))
        truths, losses = [], []
        if gold:
            truths.append(by_labels(gold, sheet, judged))
            losses += [likeness_loss(sheet, gold)] if model.layers is not None else []
        if teacher:
            truths.append(by_teacher(teacher["logits"], teacher["judged"]))
            losses += [imitation_loss(sheet, teacher["vectors"])]
            losses += [recall_loss(sheet, model.plain(sheet["vectors"]), teacher["untuned"])]
        for truth in truths:
            losses += sentence_losses(logits, sheet, truth).values()
            losses += mention_losses(judged, truth).values() if judged else []
        loss: Tensor = torch.stack(losses).sum()
        return (loss, {}) if return_outputs else loss


@torch.no_grad()
def teach(checkpoint: str, student: SentenceEncoder, examples: list[Example], arguments: TrainingArguments) -> None:
    """Add to each example what the tagger `checkpoint` makes of it, and the vectors of the untrained student."""
    teacher = LearnedTagger(checkpoint)
    if teacher.model.config.format_version < student.config.format_version:
        raise InputError(f"{checkpoint}: a teacher needs format {student.config.format_version}; train it again")
    reads_alike = teacher.encoder.tokenizer.get_vocab() == student.tokenizer.get_vocab()
    if not reads_alike or teacher.model.config.max_sentence_tokens != student.config.max_sentence_tokens:
        raise InputError(f"{checkpoint}: a teacher needs its student's vocabulary and `max_sentence_tokens`")
    for part in (teacher.model, teacher.encoder.model, student.model.eval()):
        part.to(arguments.device)
    for example in tqdm(examples, "Asking the teacher", unit="batch"):
        sheet = each_tensor(lambda value: value.to(arguments.device), example["thread"])
        untuned, sheet = _read(sheet, student, arguments)["vectors"], _read(sheet, teacher.encoder, arguments)
        logits, judged = teacher.model.read(sheet)
        found = {"logits": logits, "judged": judged, "vectors": sheet["vectors"].half(), "untuned": untuned.half()}
        example["teacher"] = each_tensor(Tensor.cpu, found)


def _read(sheet: Tensors, encoder: SentenceEncoder, arguments: TrainingArguments) -> Tensors:
    """Only the encoder runs in bf16. The networks compare cosines, which need more digits."""
    if "vectors" in sheet:
        return sheet
    with torch.autocast(arguments.device.type, torch.bfloat16, enabled=arguments.bf16):
        return sheet | encoder.read(sheet)
