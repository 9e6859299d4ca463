"""The second task: the least edit of one or two quoted sentences into a chair's voice."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch.utils.data import Dataset

from rammer import batching
from rammer.composing.prompt import edit_prompt
from rammer.dataset.points import load_edits
from rammer.errors import InputError
from rammer.model.processing import IGNORE, RammerProcessor, padded
from rammer.thread.quote import Quote
from rammer.training.data import TrainingThreads
from rammer.training.recipe import Recipe

MOST_THREADS = 16  # in a batch; their inputs are long even where their targets are short


@dataclass(frozen=True)
class Edit:
    paper_id: str
    kind: str
    sentences: tuple[str, ...]
    text: str


def training_edits(recipe: Recipe, arguments: Any) -> list[Edit]:
    """The edits of the dataset's labelled training threads, of every venue, if the recipe sets `model.edits`."""
    if not recipe.model.get("edits"):
        return []
    if recipe.stock or recipe.data.max_batch_tokens or arguments.train_batch_size != 1:
        raise InputError(
            "`model.edits` makes its own batches, by `data.target_batch_tokens`: it needs "
            "trainer.per_device_train_batch_size=1, and goes with neither `stock` nor `data.max_batch_tokens`"
        )
    edits = [
        Edit(row["paper_id"], row["kind"], tuple(_plain(row["sentences"][n]) for n in row["picked"]), row["text"])
        for row in load_edits(recipe.dataset, "train")
    ]
    if not edits:
        raise InputError(f"{recipe.dataset}: has no labelled edits, which `model.edits` needs; see docs/dataset.md")
    arguments.ddp_find_unused_parameters = True  # a batch of edits does not reach the heads
    return edits


def _plain(sentence: str) -> str:
    """As a draft shows it to the model."""
    return Quote("", "", 0, len(sentence), sentence).plain


class BothTasks(Dataset[list[Any]]):
    """Each item is a whole batch, of threads or of edits. Its targets are of similar length, so little is padding."""

    def __init__(self, threads: TrainingThreads, edits: list[Edit], processor: RammerProcessor, tokens: int) -> None:
        def length(text: str) -> int:
            return len(processor.encode_target(text)[1])

        of_threads = [length(thread.meta_review) for thread in threads.threads]
        # The source is padded too, and one of its tokens costs half as much as one of the target's.
        of_edits = [(2 * length(edit.text) + length(" ".join(edit.sentences))) // 3 for edit in edits]
        self.batches: list[tuple[Any, list[int]]] = [
            *((threads, batch) for batch in batching.by_length(of_threads, tokens, MOST_THREADS)),
            *((edits, batch) for batch in batching.by_length(of_edits, tokens) * threads.settings.edit_passes),
        ]

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> list[Any]:
        items, batch = self.batches[index]
        return [items[member] for member in batch]


@dataclass
class BothTasksCollator:
    """Collates a batch of edits, and hands a batch of threads on."""

    processor: RammerProcessor
    threads: Callable[[list[Any]], dict[str, Any]]

    def __call__(self, items: list[Any]) -> dict[str, Any]:
        if not isinstance(items[0], Edit):
            return self.threads(items)
        tokenizer = self.processor.tokenizer
        sources = [edit_prompt(tokenizer, edit.kind, edit.sentences) for edit in items]
        targets = [self.processor.encode_target(edit.text) for edit in items]
        return {
            "input_ids": padded(sources, tokenizer.pad_token_id),
            "attention_mask": padded([[1] * len(source) for source in sources], 0),
            "decoder_input_ids": padded([target[0] for target in targets], tokenizer.pad_token_id),
            "labels": padded([target[1] for target in targets], IGNORE),
        }
