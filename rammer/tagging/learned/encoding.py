"""The sentence encoder's view of a thread."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from rammer.errors import InputError
from rammer.pretrained import load_bert
from rammer.tagging.learned.batches import Tensors, equal
from rammer.tagging.learned.configuration import RammerTaggerConfig

ROWS_AT_ONCE = 6  # on a CPU, so that a layer's work stays in its cache
LONGEST_TEXT = 1000  # characters; far more than `max_sentence_tokens` can hold


class SentenceEncoder:
    """Args:
    layers: A tagger's own, tuned layers, which take the place of those of `config.encoder`.
    """

    def __init__(self, config: RammerTaggerConfig, layers: Any = None) -> None:
        self.config = config
        self.model, self.tokenizer = load_bert(config.encoder)
        shape = self.model.requires_grad_(False).config
        if shape.hidden_size != config.encoder_size or not 0 <= config.token_layer <= shape.num_hidden_layers:
            raise InputError(
                f"{config.encoder}: has {shape.num_hidden_layers} layers of size {shape.hidden_size}, "
                "which does not fit the tagger's `token_layer` and `encoder_size`"
            )
        if layers is not None:
            self.model.encoder = layers

    @torch.no_grad()
    def __call__(self, texts: Sequence[str]) -> Tensors:
        """A vector for each text, and the states of all their tokens, end to end. Half precision halves a cache."""
        packed = self.pack(texts)
        return {name: states.half() for name, states in self.read(packed).items()} | {"lengths": packed["lengths"]}

    def pack(self, texts: Sequence[str]) -> Tensors:
        """Short sentences share a row, so that next to nothing is padding. `order` finds each token again."""
        width = self.config.max_sentence_tokens
        cut = [text[:LONGEST_TEXT] for text in texts]
        ids = self.tokenizer(cut, truncation=True, max_length=width, split_special_tokens=True)["input_ids"]
        lengths = [len(own) for own in ids]
        starts, rows = _places(lengths, width)
        sizes = torch.tensor(lengths)
        inner = torch.arange(sum(lengths)) - torch.tensor([0, *accumulate(lengths[:-1])]).repeat_interleave(sizes)
        order = torch.tensor(starts).repeat_interleave(sizes) + inner
        grid = torch.zeros(2, rows * width, dtype=torch.long)
        grid[0, order], grid[1, order] = torch.tensor([token for own in ids for token in own]), inner
        return {"grid": grid.view(2, rows, width), "order": order, "lengths": sizes}

    def read(self, packed: Tensors) -> Tensors:
        """`vectors` has the shape of `lengths`, in which a zero is padding."""
        grid, lengths = packed["grid"], packed["lengths"]
        parts = [self._layers(*part) for part in (grid.split(ROWS_AT_ONCE, dim=1) if grid.is_cpu else [grid])]
        tokens, last = (
            torch.cat(rows).flatten(0, 1).index_select(0, packed["order"]) for rows in zip(*parts, strict=True)
        )
        owner = torch.repeat_interleave(lengths.flatten(), output_size=len(last))
        sums = last.new_zeros(lengths.numel(), last.shape[1]).index_add(0, owner, last)
        return {"tokens": tokens, "vectors": sums.view(*lengths.shape, -1) / lengths.clamp(min=1)[..., None]}

    def _layers(self, ids: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """The states of `token_layer`, and of the last. A token sees only its own sentence."""
        sentence = (positions == 0).cumsum(dim=1)
        mask = equal(sentence, sentence)[:, None]
        states = [self.model.embeddings(ids, token_type_ids=torch.zeros_like(ids), position_ids=positions)]
        for layer in self.model.encoder.layer:
            states.append(layer(states[-1], mask))
        return states[self.config.token_layer].float(), states[-1].float()


def _places(lengths: Sequence[int], width: int) -> tuple[list[int], int]:
    """Where each sentence starts, and the number of rows. The longest goes first, into the row that it fills best."""
    starts, rows = [0] * len(lengths), 0
    with_room: list[list[int]] = [[] for _ in range(width + 1)]
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        room = next((room for room in range(lengths[index], width) if with_room[room]), width)
        row, rows = (with_room[room].pop(), rows) if room < width else (rows, rows + 1)
        starts[index] = (row + 1) * width - room
        with_room[room - lengths[index]].append(row)
    return starts, rows
