"""The tagger's losses. The later stages learn on the mentions that the first one really finds, errors included.

Each loss is a sum over the batch, divided by about the usual number of its terms in a thread, so that every label
counts alike. A truth is a probability, and so is the weight that says where a loss applies.
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cosine_similarity

from rammer.tagging.learned.batches import Tensors, equal
from rammer.tagging.learned.link_network import NEVER
from rammer.tagging.learned.modeling import Judged
from rammer.tagging.learned.sentence_network import centred
from rammer.tagging.learned.sheet import Part
from rammer.training.tagger.truths import shared

SHARPNESS = 10  # from a cosine to a logit


def _binary(logits: Tensor, truth: Tensor, where: Tensor, usual: float) -> Tensor:
    return binary_cross_entropy_with_logits(logits, truth, where.float(), reduction="sum") / usual


def _classes(logits: Tensor, truth: Tensor, where: Tensor, usual: float) -> Tensor:
    return -((truth * logits.log_softmax(dim=-1)).sum(dim=-1) * where).sum() / usual


def _ranking(logits: Tensor, truth: Tensor, usual: float) -> Tensor:
    """In each row that has a right column, the best column should be a right one."""
    best = truth.amax(dim=2, keepdim=True)
    right = (logits + (truth / best.clamp(min=1e-6) + 1e-20).log()).logsumexp(dim=2)
    return ((logits.logsumexp(dim=2) - right) * best[..., 0]).sum() / usual


def sentence_losses(logits: Tensors, sheet: Tensors, truth: Tensors) -> Tensors:
    reviewers, authors, abstract = sheet["voice"] >= 0, sheet["part"] == Part.AUTHORS, sheet["part"] == Part.ABSTRACT
    in_point = torch.maximum(truth["concern"], truth["strength"]) * reviewers
    remark = (in_point + truth["minor"] * reviewers).clamp(max=1)
    offered = torch.where(abstract, (truth["picked"] * abstract).amax(dim=1, keepdim=True), truth["offered"])
    offered = offered * (sheet["part"] >= 0)
    binary = {
        "concern": (reviewers, 50),
        "strength": (reviewers, 50),
        "minor": (reviewers, 70),
        "deciding": (reviewers, 150),
        "reply": (authors, 150),
        "after": (reviewers, 25),
        "continues": (remark * remark.roll(1, 1), 50),
        "key": (in_point, 70),
        "picked": (offered, 30),
        "clear": (truth["graded"] * (reviewers | authors), 20),
        "opens": (truth["may_open"] * (reviewers | abstract), 8),
        "worth_quoting": (truth["may_be_quoted"] * (reviewers | authors), 25),
    }
    classes = {
        "aspect": (in_point, 80),
        "reply_state": (truth["reply"] * authors, 100),
        "after_state": (truth["after"] * reviewers, 10),
        "partner": (truth["picked"] * offered, 25),
    }
    losses = {name: _binary(logits[name], truth[name], *scale) for name, scale in binary.items() if name in logits}
    return losses | {name: _classes(logits[name], truth[name], *s) for name, s in classes.items() if name in logits}


def mention_losses(judged: Judged, truth: Tensors) -> Tensors:
    real, may_join = (1 - truth["weight"][..., 0]) * judged.mentions.real, judged.same > NEVER
    # Minor remarks have no labelled links, so two of them may well be the same. They count for little.
    pairs = may_join * (0.25 + 0.75 * real[..., None] * real[:, None])
    losses = {
        "weight": _classes(judged.weight, truth["weight"], judged.mentions.real, 30),
        "point_aspect": _classes(judged.aspect, truth["point_aspect"], real, 60),
        "same": _binary(judged.same, truth["same"], pairs, 40),
        "same_ranking": _ranking(judged.same, truth["same"] * may_join, 40),
        "against": _binary(judged.against, truth["against"], judged.against > NEVER, 10),
    }
    for name, links, usual in (("reply", judged.reply, 14), ("after", judged.after, 5)):
        allowed, is_open = links.allowed * real[..., None], links.allowed.any(dim=2) * real
        linked, found = truth[f"{name}_linked"] * allowed, truth[f"{name}_found"] * is_open
        losses |= {
            f"{name}_linked": _binary(links.linked, truth[f"{name}_linked"], allowed, 10 * usual),
            f"{name}_ranking": _ranking(links.linked, linked, 2 * usual),
            f"{name}_picked": _binary(links.picked, truth[f"{name}_picked"], linked, 5 * usual),
            f"{name}_found": _binary(links.found, truth[f"{name}_found"], is_open, 2 * usual),
            f"{name}_outcome": _classes(links.state, truth[f"{name}_outcome"], found, 2 * usual),
            f"{name}_states": _classes(links.states, truth[f"{name}_states"], linked, 20 * usual),
        }
    return losses


def likeness_loss(sheet: Tensors, gold: Tensors) -> Tensor:
    """For an encoder that is tuned: a point's sentences should be near each other, and near their answer."""
    raised, (of_reviewers, of_authors) = gold["raised"], _likeness(sheet, sheet["vectors"])
    matter = shared(raised, raised | gold["against"]) & (of_reviewers > NEVER)
    answers = shared(raised, gold["reply"]) & (of_authors > NEVER)
    return _ranking(of_reviewers, matter.float(), 60) + _ranking(of_authors, answers.float(), 60)


def imitation_loss(sheet: Tensors, vectors: Tensor) -> Tensor:
    """Sentences should be as alike as they are by the teacher's `vectors`."""
    both = zip(_likeness(sheet, sheet["vectors"]), _likeness(sheet, vectors), strict=True)
    parts = [_classes(own, theirs.softmax(dim=2), theirs.amax(dim=2) > NEVER, 150) for own, theirs in both]
    return parts[0] + parts[1]


def recall_loss(sheet: Tensors, plain: Tensor, untuned: Tensor) -> Tensor:
    """The encoder should not forget what it knew. The check then needs no second encoder."""
    return ((1 - cosine_similarity(plain, untuned.float(), dim=2)) * (sheet["part"] >= 0)).sum() / 25


def _likeness(sheet: Tensors, vectors: Tensor) -> tuple[Tensor, Tensor]:
    """Logits from each reviewer's sentence to the other reviewers' sentences, and to the authors'."""
    detail, voice = centred(vectors, sheet["part"] >= 0), sheet["voice"]
    logits = (SHARPNESS * detail @ detail.mT).masked_fill(voice[..., None] < 0, NEVER)
    others, authors = (voice[:, None] >= 0) & ~equal(voice, voice), sheet["part"][:, None] == Part.AUTHORS
    return logits.masked_fill(~others, NEVER), logits.masked_fill(~authors, NEVER)
