"""The tagger's network: sentences, then their links, then points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import BertConfig, PreTrainedModel
from transformers.models.bert.modeling_bert import BertEncoder

from rammer.digest.point import AFTER_STATES, REPLY_STATES
from rammer.tagging.learned.batches import Tensors, each_tensor, equal, take, together
from rammer.tagging.learned.configuration import RammerTaggerConfig
from rammer.tagging.learned.link_network import LinkNetwork, Links, Pairs
from rammer.tagging.learned.mentions import Mentions, find_mentions
from rammer.tagging.learned.point_network import PointNetwork
from rammer.tagging.learned.sentence_network import (
    OF_A_REVIEW,
    OF_THE_AUTHORS,
    SentenceNetwork,
    Views,
    echoes,
    perceptron,
)
from rammer.tagging.learned.sheet import Part

RESTATED = 0.7  # with this share of its trigrams from one sentence of the other side, a sentence only quotes it
UNMARKED_UPDATE = 0.15  # a review's sentence this likely to be a follow-up is considered, though no heading says so


@dataclass(frozen=True)
class Judged:
    """Logits about the mentions of a thread."""

    mentions: Mentions
    reply: Links
    after: Links
    same: Tensor
    against: Tensor  # [concern, strength]
    weight: Tensor
    aspect: Tensor


class Network(nn.Module):
    def __init__(self, config: RammerTaggerConfig) -> None:
        super().__init__()
        size = config.hidden_size
        self.sentences = SentenceNetwork(config)
        self.mention = perceptron(2 * size + 1, size, size)
        self.reply = LinkNetwork(config, len(REPLY_STATES))
        self.after = LinkNetwork(config, len(AFTER_STATES))
        self.points = PointNetwork(config)

    def judge(
        self, sheet: Tensors, views: Views, states: Tensor, logits: Tensors, mentions: Mentions, pairs: Sequence[Pairs]
    ) -> Judged:
        pooled = mentions.pool(states)
        parts = [pooled, take(states, mentions.head), 4 * mentions.praises[..., None]]
        own = pooled + self.mention(torch.cat(parts, dim=2))
        reply = self.reply(pairs[0], mentions, own, states, logits["reply_state"])
        after = self.after(pairs[1], mentions, own, states, logits["after_state"])
        points = self.points(sheet, views, mentions, own, mentions.pool(logits["aspect"]), reply, after)
        return Judged(mentions, reply, after, **points)


class RammerTagger(PreTrainedModel):
    """The trained part of the tagger: the encoder's layers, if they were tuned, and one network or the mean of a few.

    `LearnedTagger` prepares a thread for it, and makes points of the logits.
    """

    config_class = RammerTaggerConfig
    main_input_name = "sheet"

    def __init__(self, config: RammerTaggerConfig) -> None:
        super().__init__(config)
        self.networks: Any = nn.ModuleList(Network(config) for _ in range(config.networks))
        shape: Any = config.tuned_layers and config.tuned_layers | {"attn_implementation": "sdpa"}
        self.layers: Any = BertEncoder(BertConfig(**shape)) if shape else None  # type: ignore[no-untyped-call]
        # From the tuned vectors back to the encoder's own, which are better for finding any given sentence again.
        self.plain: Any = nn.Linear(config.encoder_size, config.encoder_size) if shape else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        """Each layer keeps torch's own start."""

    def forward(self, sheet: Tensors, only: int | None = None) -> tuple[Tensors, Judged | None]:
        """For one thread, the logits of each sentence, and those of the mentions if there are any."""
        logits, judged = (each_tensor(lambda value: value[0], part) for part in self.read(together([sheet]), only))
        return logits, judged

    def read(
        self, batch: Tensors, only: int | None = None, led_by: tuple[Tensors, Judged | None] | None = None
    ) -> tuple[Tensors, Judged | None]:
        """The same for a batch.

        Args:
            only: One network alone, as they are trained.
            led_by: A teacher's result for this batch. Its mentions are judged, so that the two can be compared.
        """
        networks = self.networks if only is None else [self.networks[only]]
        views = Views.of(batch)
        batch = batch if "echoes" in batch else batch | {"echoes": echoes(batch, views)}
        read = [network.sentences(batch, views) for network in networks]
        logits = each_tensor(_mean, *(own for _, own in read))
        mentions = (led_by[1] and led_by[1].mentions) if led_by else find_mentions(batch, logits, self.config)
        if not mentions:
            return logits, None
        part, voice, follows_up = batch["part"], batch["voice"], (led_by[0] if led_by else logits)["after"].sigmoid()
        later = (part == Part.LATER) | (voice >= 0) & (follows_up > UNMARKED_UPDATE)
        theirs = equal(mentions.voice - 1, voice) & (mentions.shares == 0)
        own_words = batch["echoes"][:, None] < 2 * RESTATED
        pairs = (
            Pairs.of(batch, views, mentions, part == Part.AUTHORS, own_words[..., OF_A_REVIEW]),
            Pairs.of(batch, views, mentions, later, theirs & own_words[..., OF_THE_AUTHORS]),
        )
        judged = [n.judge(batch, views, *own, mentions, pairs) for n, own in zip(networks, read, strict=True)]
        return logits, each_tensor(_mean, *judged)


def _mean(*values: Tensor) -> Tensor:
    """What all share, such as an index, stays as it is."""
    return values[0] if all(value is values[0] for value in values) else torch.stack(values).mean(dim=0)
