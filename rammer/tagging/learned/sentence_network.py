"""The first stage: what each sentence does, given its words and the sentences around it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from rammer.digest.point import AFTER_STATES, ASPECTS, REPLY_STATES
from rammer.tagging.learned.batches import Tensors, equal, read_both_ways
from rammer.tagging.learned.configuration import RammerTaggerConfig
from rammer.tagging.learned.sheet import FEATURES, Part

HEADS = {
    "concern": 1,
    "strength": 1,
    "minor": 1,
    "deciding": 1,
    "reply": 1,
    "after": 1,
    "continues": 1,
    "key": 1,  # the most telling of a reviewer's sentences on a point
    "picked": 1,
    "aspect": len(ASPECTS),
    "reply_state": len(REPLY_STATES),
    "after_state": len(AFTER_STATES),
}
PARTNERS = (0, -1, 1, -2, 2)  # where the other sentence of a pick stands; a last class is for anywhere else
ECHOES = 12
OF_A_REVIEW, OF_THE_AUTHORS = 5, 8  # the echoes that are twice the share of a sentence's trigrams found there
ROWS_AT_ONCE = 512


class Views(NamedTuple):
    """Fixed ways to compare sentences, each [sentences, width]."""

    meaning: Tensor  # the encoder's vectors
    detail: Tensor  # the same without the thread's mean, which is only the paper's topic
    words: Tensor  # TF-IDF
    trigrams: Tensor  # each trigram's share of its sentence, to see what is quoted

    @classmethod
    def of(cls, sheet: Tensors) -> "Views":
        meaning, detail = normalize(sheet["vectors"].float(), dim=2), centred(sheet["vectors"], sheet["part"] >= 0)
        return cls(meaning, detail, normalize(sheet["words"].to_dense(), dim=2), sheet["trigrams"].to_dense())


def centred(vectors: Tensor, real: Tensor) -> Tensor:
    """Unit vectors, without the mean of their thread."""
    units, real = normalize(vectors.float(), dim=2), real[..., None]
    return real * normalize(units - units.sum(dim=1, keepdim=True) / real.sum(dim=1, keepdim=True), dim=2)


def perceptron(inputs: int, hidden: int, outputs: int, dropout: float = 0.0) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, outputs))


@torch.no_grad()
def echoes(sheet: Tensors, views: Views) -> Tensor:
    """How closely each sentence is repeated by the abstract, other reviewers, the authors and its own addressee."""
    part, voice, addressee, found = sheet["part"][:, None], sheet["voice"], sheet["addressee"], []
    compared = (
        (views.detail, views.detail),
        (views.words, views.words),
        (views.trigrams, (views.trigrams > 0).float()),
    )
    for start in range(0, voice.shape[1], ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        elsewhere = ~equal(sheet["post"][:, rows], sheet["post"])
        groups = (
            part == Part.ABSTRACT,
            (part == Part.REVIEW) & ~equal(voice[:, rows], voice),
            part == Part.AUTHORS,
            (voice[:, None] >= 0) & equal(addressee[:, rows], voice)
            | (voice[:, rows, None] >= 0) & equal(voice[:, rows], addressee),
        )
        kinds = [own[:, rows] @ others.mT * elsewhere for own, others in compared]
        found.append(torch.stack([(kind * group).amax(dim=2) for group in groups for kind in kinds], dim=2))
    return 2 * torch.cat(found, dim=1).clamp(max=1)


class SentenceNetwork(nn.Module):
    def __init__(self, config: RammerTaggerConfig) -> None:
        super().__init__()
        size, self.token_dropout = config.hidden_size, config.token_dropout
        self.tokens = nn.Linear(config.encoder_size, size)
        self.pooled_norm = nn.LayerNorm(2 * size)
        self.content = nn.Linear(2 * size + config.encoder_size, size)
        self.layout = nn.Linear(FEATURES + ECHOES, size)
        self.norm = nn.LayerNorm(size)
        self.context = nn.LSTM(size, size // 2, batch_first=True, bidirectional=True)
        self.mix = perceptron(2 * size, size, size)
        self.final_norm = nn.LayerNorm(size)
        self.heads = nn.Linear(size, sum(HEADS.values()))
        self.continues = perceptron(2 * size + 4, size // 2, 1)
        self.picks = perceptron(3 * size, size, 3 + len(PARTNERS)) if config.format_version > 1 else None
        self.uses = perceptron(2 * size, size, 2) if config.format_version > 2 else None
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, sheet: Tensors, views: Views) -> tuple[Tensor, Tensors]:
        """Each sentence's state, and the logits of `HEADS`. Later formats add four, as `FORMAT_VERSION` says."""
        vectors = views.meaning * views.meaning.shape[2] ** 0.5
        content = self.content(self.dropout(torch.cat([self._pool(sheet), vectors], dim=2)))
        own = self.norm(content + self.layout(torch.cat([sheet["features"], sheet["echoes"]], dim=2)))
        real = sheet["part"] >= 0
        around = read_both_ways(self.context, self.dropout(own), real.sum(dim=1))
        states = self.dropout(self.final_norm(own + self.mix(self.dropout(torch.cat([own, 2 * around], dim=2)))))
        states = states * real[..., None]
        parts = self.heads(states).split(list(HEADS.values()), dim=2)
        logits = {name: part.squeeze(2) for name, part in zip(HEADS, parts, strict=True)}
        near = [3 * (view * _before(view, step)).sum(dim=2) for view in (views.detail, views.words) for step in (1, 2)]
        pair = torch.cat([states, _before(states, 1), torch.stack(near, dim=2)], dim=2)
        logits["continues"] = logits["continues"] + self.continues(pair)[..., 0]
        if self.picks is not None:
            picks = self.picks(torch.cat([_before(states, 1), states, _before(states, -1)], dim=2))
            logits |= {"picked": logits["picked"] + picks[..., 0], "clear": picks[..., 1], "partner": picks[..., 2:]}
        if self.uses is not None:
            logits["opens"], logits["worth_quoting"] = self.uses(torch.cat([own, states], dim=2)).unbind(dim=2)
        return states, logits

    def _pool(self, sheet: Tensors) -> Tensor:
        """The mean of each sentence's token features, and a smooth maximum, which keeps a single "not" or "will"."""
        lengths, features = sheet["lengths"], self.tokens(sheet["tokens"].float())
        owner = torch.repeat_interleave(lengths.flatten(), output_size=len(features))
        if self.training:  # a dropped token goes to a spare sentence
            owner = owner.masked_fill(torch.rand_like(features[:, 0]) < self.token_dropout, lengths.numel())
        parts = features.relu(), (3 * features).clamp(max=60).exp(), torch.ones_like(features[:, :1])
        sums, powers, counts = (p.new_zeros(lengths.numel() + 1, p.shape[1]).index_add(0, owner, p)[:-1] for p in parts)
        counts = counts.clamp(min=1)
        pooled: Tensor = self.pooled_norm(torch.cat([2 * sums / counts, torch.log(powers / counts + 0.1) / 3], dim=1))
        return pooled.view(*lengths.shape, -1)


def _before(values: Tensor, step: int) -> Tensor:
    """For each sentence, the values of the one that stands `step` before it, or zeros."""
    padded = nn.functional.pad(values, (0, 0, 2, 2))
    return padded[:, 2 - step : 2 - step + values.shape[1]]
