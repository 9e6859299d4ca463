"""The third stage: which mentions make the same point or opposite ones, and how much each weighs."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from rammer.digest.point import AFTER_STATES, ASPECTS, REPLY_STATES
from rammer.tagging.learned.batches import Tensors, best_of_each, equal, take
from rammer.tagging.learned.configuration import RammerTaggerConfig
from rammer.tagging.learned.link_network import NEVER, Links
from rammer.tagging.learned.mentions import Mentions
from rammer.tagging.learned.sentence_network import Views, perceptron

LIKENESSES, PLACES, STANDING = 10, 8, 12
SUPPORT = 9 + len(REPLY_STATES) + len(AFTER_STATES)


@torch.no_grad()
def _best_of_each_voice(values: Tensor, mentions: Mentions) -> Tensor:
    """[mentions, mentions, ...] to [reviewers, mentions, ...]: each row's best value with that reviewer."""
    return best_of_each(values.transpose(1, 2), mentions.voice, mentions.voices)


def _rivals(values: Tensor, mentions: Mentions) -> Tensor:
    """For each pair, the row's best value with the column's reviewer."""
    return take(_best_of_each_voice(values, mentions), mentions.voice).transpose(1, 2)


def _likeness(views: Views, mentions: Mentions, aspects: Tensor, reply: Links) -> Tensor:
    """How alike two mentions are, and the answers to them: authors often give one point the same answer twice."""
    with torch.no_grad():
        answers = reply.linked.sigmoid() * reply.attention.sqrt()
        answered = reply.found.sigmoid()[..., None].sqrt()
        said = [answers, *(answers @ take(view, reply.columns) for view in (views.detail, views.words))]
    vectors = [
        *(normalize(mentions.pool(view), dim=2) for view in (views.meaning, views.detail, views.words)),
        take(views.detail, mentions.head),
        aspects,
        *(answered * normalize(answer, dim=2) for answer in said),
    ]
    shape, each = mentions.rows.shape, (take(view, mentions.rows.flatten(1)) for view in (views.detail, views.words))
    closest = [(rows @ rows.mT).view(*shape, *shape[1:]).amax(dim=(2, 4)) for rows in each]
    return torch.stack([vector @ vector.mT for vector in vectors] + closest, dim=3)


@torch.no_grad()
def _standing(same: Tensor, against: Tensor, mentions: Mentions) -> Tensor:
    """What the other links say of each one: its best rivals, and the links of the mentions that agree with its ends."""
    same, against = same.sigmoid(), against.sigmoid()
    near = same / (0.5 + same.sum(dim=2, keepdim=True))
    best = _rivals(same, mentions)
    about_same = [same, best, best.mT, near @ same, same @ near.mT, near @ same @ near.mT]
    rivals = [against.amax(dim=side, keepdim=True).expand_as(against) for side in (1, 2)]
    about_against = [against, *rivals, near @ against, against @ near.mT, near @ against @ near.mT]
    return 4 * torch.stack(about_same + about_against, dim=3)


@torch.no_grad()
def _support(same: Tensor, against: Tensor, mentions: Mentions, reply: Links, after: Links) -> Tensor:
    """What the rest of the thread says of each mention's weight."""
    agreed, one_voice = same.sigmoid(), equal(mentions.voice, mentions.voice)
    one_kind = equal(mentions.praises, mentions.praises) & equal(mentions.real, mentions.real)
    shared = _best_of_each_voice(agreed * ~one_voice, mentions)
    counts = [
        shared.sum(dim=1),
        shared.amax(dim=1),
        (agreed * one_voice).sum(dim=2).log1p(),
        torch.maximum(against, against.mT).sigmoid().amax(dim=2),
        reply.linked.sigmoid().sum(dim=2).log1p(),
        (mentions.shares > 0).sum(dim=2) / 3,
        (one_voice & one_kind).sum(dim=2).log() / 2,
        (one_voice & one_kind).tril().sum(dim=2).log() / 2,
        one_kind.sum(dim=2).log() / 2,
    ]
    outcomes = [links.found.sigmoid()[..., None] * links.state.softmax(dim=2) for links in (reply, after)]
    return 2 * torch.cat([torch.stack(counts, dim=2), *outcomes], dim=2)


class PointNetwork(nn.Module):
    def __init__(self, config: RammerTaggerConfig) -> None:
        super().__init__()
        size, width = config.hidden_size, 2 * config.link_size
        self.claim = nn.Linear(size + len(ASPECTS), width)
        self.meaning = nn.Linear(config.encoder_size, width // 2, bias=False)
        self.alone = nn.Linear(size, width)
        self.pair = nn.Linear(3 * LIKENESSES + PLACES + len(ASPECTS) + width + width // 2, width)
        self.links = nn.Sequential(nn.ReLU(), perceptron(width, width, 2))
        self.second_look = perceptron(width + STANDING, width // 2, 2)
        self.support = nn.Linear(SUPPORT, size)
        self.weight = perceptron(2 * size, size // 2, 3 + len(ASPECTS), config.dropout)
        self.dropout = nn.Dropout(config.dropout)

    def forward(
        self,
        sheet: Tensors,
        views: Views,
        mentions: Mentions,
        states: Tensor,
        aspect: Tensor,
        reply: Links,
        after: Links,
    ) -> Tensors:
        """Logits: `same` and `against` for each pair; `weight` (minor, substantive, deciding) and `aspect` for each."""
        head, praises, aspects = mentions.head, mentions.praises, aspect.softmax(dim=2).detach()
        one_voice, one_kind = equal(mentions.voice, mentions.voice), equal(praises, praises)
        both_real = mentions.real[..., None] & mentions.real[:, None]
        peers = both_real & one_kind & ~torch.eye(len(mentions), dtype=torch.bool, device=head.device)
        opposable = both_real & ~one_voice & ~praises[..., None] & praises[:, None]

        alike = _likeness(views, mentions, aspects, reply)
        behind = alike - torch.where(  # the most similar of that reviewer's mentions of that kind
            one_kind[..., None],
            _rivals(alike * peers[..., None], mentions),
            _rivals(alike * ~one_kind[..., None], mentions),
        )
        item, follows = take(sheet["item"], head), equal(mentions.rows[..., -1] + 1, mentions.rows[..., 0])
        places = [
            one_voice,
            equal(item, item),
            one_voice * (head[..., None] - head[:, None]).abs().log1p() / 2,
            one_voice & follows,
            one_voice & follows.mT,
            praises[..., None] & praises[:, None],
            praises[..., None] & ~praises[:, None],
            ~praises[..., None] & praises[:, None],
        ]
        claim = self.claim(torch.cat([states, 3 * aspects], dim=2))
        meaning = self.meaning(self.dropout(normalize(mentions.pool(views.detail), dim=2) * 12))
        features = [
            3 * torch.cat([alike, behind, behind.transpose(1, 2)], dim=3),
            torch.stack(places, dim=3),
            3 * aspects[:, :, None] * aspects[:, None],
            claim[:, :, None] * claim[:, None],
            meaning[:, :, None] * meaning[:, None],
        ]
        alone = self.alone(states) / 2
        hidden = self.pair(torch.cat(features, dim=3)) + alone[:, :, None] + alone[:, None]

        def possible(links: Tensor) -> tuple[Tensor, Tensor]:
            same = (links[..., 0] + links[..., 0].mT) / 2
            return same.masked_fill(~peers, NEVER), links[..., 1].masked_fill(~opposable, NEVER)

        first = self.links(hidden) - 2
        standing = _standing(*possible(first), mentions)
        same, against = possible(first + self.second_look(torch.cat([hidden.relu(), standing], dim=3)))

        agreed = same.sigmoid().detach()
        others = agreed @ states / (1 + agreed.sum(dim=2, keepdim=True))
        supported = states + self.support(_support(same, against, mentions, reply, after))
        output = self.weight(torch.cat([supported, others], dim=2))
        return {"same": same, "against": against, "weight": output[..., :3], "aspect": aspect + output[..., 3:]}
