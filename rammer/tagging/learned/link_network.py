"""The second stage: which later sentences answer a mention, and how."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, relu

from rammer.tagging.learned.batches import Tensors, best_of_each, equal, read_both_ways, take
from rammer.tagging.learned.configuration import RammerTaggerConfig
from rammer.tagging.learned.mentions import Mentions
from rammer.tagging.learned.sentence_network import Views, perceptron
from rammer.tagging.learned.sheet import SECTIONS, Part
from rammer.thread.thread import RELATIONS

LIKENESSES, LEARNED, STANDING = 8, 4, 5
PAIR_FEATURES = 3 * LIKENESSES + len(RELATIONS) + 9
PLACE = len(Part) + len(SECTIONS)  # the column of a sentence's features that holds its place in its post
NEVER = -30.0  # the logit of a pair that cannot be linked
PAIRS_AT_ONCE = 50_000  # on a CPU


@dataclass(frozen=True)
class Pairs:
    """Each mention beside each of the sentences `columns`, before any network has seen them."""

    columns: Tensor
    allowed: Tensor  # [mentions, columns]
    features: Tensor  # [mentions, columns, PAIR_FEATURES]
    lengths: Tensor  # how many of the columns are not padding

    @classmethod
    def of(cls, sheet: Tensors, views: Views, mentions: Mentions, wanted: Tensor, allowed: Tensor) -> "Pairs":
        """`wanted` says which sentences are read, and `allowed` which of them each mention may link to."""
        lengths = wanted.sum(dim=1)
        columns = (~wanted).byte().argsort(dim=1, stable=True)[:, : max(int(lengths.max()), 1)]
        allowed = allowed & (wanted & sheet["quotable"])[:, None] & (mentions.real & ~mentions.praises)[..., None]
        features = _features(sheet, views, mentions, columns, take(wanted, columns))
        return cls(columns, take(allowed.mT, columns).mT, features, lengths)


@dataclass(frozen=True)
class Links:
    """Logits, for each mention and each sentence of `columns`."""

    columns: Tensor
    allowed: Tensor  # [mentions, columns]
    linked: Tensor  # the sentence answers the mention
    picked: Tensor  # it is the one that best stands for the answer
    states: Tensor  # [mentions, columns, states]
    found: Tensor  # [mentions]: there is an answer at all
    state: Tensor  # [mentions, states]

    @property
    def attention(self) -> Tensor:
        return _attention(self.linked, self.picked)


def _attention(linked: Tensor, picked: Tensor) -> Tensor:
    return (nn.functional.logsigmoid(linked) + 0.5 * nn.functional.logsigmoid(picked)).mul(1.5).softmax(dim=-1)


def _features(sheet: Tensors, views: Views, mentions: Mentions, columns: Tensor, real: Tensor) -> Tensor:
    """How alike the two are, against their rivals too, and where they stand."""
    head, voice = mentions.head, mentions.voice - 1

    def of_both(name: str) -> tuple[Tensor, Tensor]:
        return take(sheet[name], head), take(sheet[name], columns)

    items = of_both("item")[1]
    likeness = [normalize(mentions.pool(views.meaning), dim=2) @ take(views.meaning, columns).mT]
    for view in (views.detail, views.words):
        whole, others = normalize(mentions.pool(view), dim=2), take(view, columns) * real[..., None]
        paragraphs = take(torch.zeros_like(view).scatter_add(1, items[..., None].expand_as(others), others), items)
        each = (take(view, mentions.rows.flatten(1)) @ others.mT).unflatten(1, mentions.rows.shape[1:])
        likeness += [whole @ others.mT, whole @ normalize(paragraphs, dim=2).mT, each.amax(dim=2)]
    likeness.append(((mentions.pool(views.trigrams) > 0).float() @ take(views.trigrams, columns).mT).clamp(max=1))
    alike = torch.stack(likeness, dim=3)
    with torch.no_grad():
        best_of_voice = take(best_of_each(alike, mentions.voice, mentions.voices), mentions.voice)
        best_column = alike.masked_fill(~real[:, None, :, None], -1).amax(dim=2, keepdim=True)

    (_, to), (_, named), (number, their_number) = map(of_both, ("addressee", "named", "number"))
    numbered = (number[..., None] > 0) & (their_number[:, None] > 0)
    same_number, place = equal(number, their_number), sheet["features"][..., PLACE]
    gap = take(place, head)[..., None] - take(place, columns)[:, None]
    places = [
        equal(voice, to),
        ~equal(voice, to) & (to[:, None] >= 0),
        equal(voice, named),
        ~equal(voice, named) & (named[:, None] >= 0),
        numbered & same_number,
        numbered & same_number & equal(*of_both("letter")),
        numbered & ~same_number,
        gap,
        gap.abs(),
    ]
    (post, their_post), posts = of_both("post"), sheet["relations"].shape[1]
    relations = take(sheet["relations"].flatten(1, 2), post[..., None] * posts + their_post[:, None])
    rivals = torch.cat([alike, alike - best_of_voice, alike - best_column], dim=3)
    return torch.cat([3 * rivals, relations, torch.stack(places, dim=3)], dim=3)


@torch.no_grad()
def _standing(linked: Tensor, mentions: Mentions) -> Tensor:
    """How each link does against that reviewer's other mentions, and against the mention's other sentences."""
    probability, peers = linked.sigmoid(), equal(mentions.voice, mentions.voice).float()
    best = take(best_of_each(probability, mentions.voice, mentions.voices), mentions.voice)
    leads = probability == best
    second = take(best_of_each(probability * ~leads, mentions.voice, mentions.voices), mentions.voice)
    rival = torch.where(leads & (peers @ leads.float() == 1), second, best)
    mean = peers @ probability / peers.sum(dim=2, keepdim=True)
    everyone = probability.amax(dim=1, keepdim=True).expand_as(linked)
    behind = probability.amax(dim=2, keepdim=True) - probability
    return 2 * torch.stack([probability, rival, mean, everyone, behind], dim=3)


class LinkNetwork(nn.Module):
    """Reads the columns in order, once for each mention, so that a restated question marks the sentences under it."""

    def __init__(self, config: RammerTaggerConfig, states: int) -> None:
        super().__init__()
        size, width = config.hidden_size, config.link_size
        self.sizes = [width, LEARNED * 16, states]
        self.mention = nn.Linear(size, sum(self.sizes))
        self.column = nn.Linear(size, sum(self.sizes))
        self.pair = nn.Linear(PAIR_FEATURES + LEARNED, width)
        self.context = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.heads = perceptron(2 * width, width, 2 + states)
        self.second_look = perceptron(STANDING, width // 2, 1)
        self.said = nn.Sequential(nn.Linear(size, 2 * width), nn.ReLU())
        self.found = perceptron(7 * width + 3, 2 * width, 1 + states, config.dropout)

    def forward(self, pairs: Pairs, mentions: Mentions, own: Tensor, sentences: Tensor, prior: Tensor) -> Links:
        """`own` is the state of each mention, and `prior` the first stage's logits for the state of each sentence."""
        columns, allowed, sentences = pairs.columns, pairs.allowed, take(sentences, pairs.columns)
        own, query, own_state = self.mention(own).split(self.sizes, dim=2)
        other, key, other_state = self.column(sentences).split(self.sizes, dim=2)
        learned = torch.einsum("tmhd,tchd->tmch", *(x.unflatten(2, (LEARNED, -1)) for x in (query, key))) / 16
        output, pooled = self._read(pairs, learned, own, other)

        linked, picked = output[..., 0].masked_fill(~allowed, NEVER), output[..., 1]
        standing = _standing(linked, mentions)
        linked = (linked + self.second_look(standing)[..., 0]).masked_fill(~allowed, NEVER)
        states = output[..., 2:] + take(prior, columns)[:, None] + (own_state[:, :, None] + other_state[:, None]) / 4
        attention, said = _attention(linked, picked), self.said(sentences)
        with torch.no_grad():
            probability = linked.sigmoid()
            mass = probability.sum(dim=2)
            rivalled = (attention * standing[..., 1]).sum(dim=2)
            strength = torch.stack([linked.amax(dim=2).clamp(min=-8) / 2, mass.log1p(), rivalled], dim=2)
        answer = [attention.detach() @ said, probability @ said / (1 + mass[..., None]).sqrt()]
        summary = self.found(torch.cat([pooled, own / 2, strength, *answer], dim=2))
        state = (attention[..., None] * states).sum(dim=2) + summary[..., 1:]
        found = (summary[..., 0] + strength[..., 0]).masked_fill(~allowed.any(dim=2), NEVER)
        return Links(columns, allowed, linked, picked, states, found, state)

    def _read(self, pairs: Pairs, learned: Tensor, own: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
        """The first logits of each pair, and a summary for each mention. One that may link to nothing gets zeros."""
        output = own.new_zeros(*pairs.allowed.shape, 2 + self.sizes[-1])
        pooled = own.new_zeros(*own.shape[:2], 2 * own.shape[2])
        waiting = pairs.allowed.any(dim=2).nonzero()
        at_once = max(PAIRS_AT_ONCE // other.shape[1], 1) if own.is_cpu else len(waiting)
        for threads, rows in (part.T for part in waiting.split(at_once)) if len(waiting) else ():
            features = torch.cat([pairs.features[threads, rows], learned[threads, rows]], dim=2)
            hidden = relu(self.pair(features) + (own[threads, rows, None] + other.index_select(0, threads)) / 2)
            hidden = torch.cat([hidden, 2 * read_both_ways(self.context, hidden, pairs.lengths[threads])], dim=2)
            output[threads, rows] = own_output = self.heads(hidden)
            linked = own_output[..., 0].masked_fill(~pairs.allowed[threads, rows], NEVER)
            pooled[threads, rows] = (_attention(linked, own_output[..., 1]).detach()[:, None] @ hidden)[:, 0]
        return output, pooled
