"""What the network should say of a batch, as probabilities: by its labels, or by a teacher."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from rammer.digest.point import AFTER_STATES, ASPECTS, REPLY_STATES
from rammer.tagging.learned.batches import Tensors, take
from rammer.tagging.learned.modeling import Judged
from rammer.tagging.learned.sentence_network import PARTNERS

SMOOTHING = 0.03
STATES = {"reply": len(REPLY_STATES), "after": len(AFTER_STATES)}


def by_teacher(logits: Tensors, judged: Judged | None) -> Tensors:
    truth = {name: value.softmax(dim=2) if value.dim() == 3 else value.sigmoid() for name, value in logits.items()}
    truth["offered"] = truth["graded"] = (truth["concern"] + truth["strength"] + truth["reply"]).clamp(max=1)
    truth["may_open"], truth["may_be_quoted"] = 1 - truth["offered"], torch.ones_like(truth["offered"])
    if judged:
        truth |= {"weight": judged.weight.softmax(dim=2), "point_aspect": judged.aspect.softmax(dim=2)}
        truth |= {"same": judged.same.sigmoid(), "against": judged.against.sigmoid()}
        for name, links in (("reply", judged.reply), ("after", judged.after)):
            truth |= {f"{name}_{part}": getattr(links, part).sigmoid() for part in ("linked", "picked", "found")}
            truth |= {f"{name}_outcome": links.state.softmax(dim=2), f"{name}_states": links.states.softmax(dim=3)}
    return truth


def by_labels(gold: Tensors, sheet: Tensors, judged: Judged | None) -> Tensors:
    raised, minor, praises = gold["raised"], gold["minor"], gold["praises"][..., None]
    one_item = sheet["item"] == sheet["item"].roll(1, 1)
    truth = {
        "concern": (raised & ~praises).any(dim=1),
        "strength": (raised & praises | gold["against"] & ~praises).any(dim=1),  # what opposes a concern praises too
        "deciding": (raised & gold["deciding"][..., None]).any(dim=1),
        "continues": (raised & raised.roll(1, 2)).any(dim=1) | minor & minor.roll(1, 1) & one_item,
        "aspect": _of_first_point(raised, gold["aspect"], len(ASPECTS)),
        "partner": one_hot(gold["partner"], len(PARTNERS) + 1),
        **{name: gold[name] for name in ("minor", "picked", "offered", "clear", "opens", "worth_quoting")},
        "graded": gold["clear"] | gold["unclear"],
        "may_open": gold["opens"] | gold["cannot_open"],
        "may_be_quoted": gold["worth_quoting"].any(dim=1, keepdim=True),
        **{name: gold[name].any(dim=1) for name in ("reply", "after", "key")},
        **{f"{name}_state": _of_first_point(gold[name], gold[f"{name}_state"], n) for name, n in STATES.items()},
    }
    truth |= _of_mentions(gold, judged) if judged else {}
    return {name: value.float() for name, value in truth.items()}


def shared(ones: Tensor, others: Tensor) -> Tensor:
    """[points, a] and [points, b] to [a, b]: whether some point holds both."""
    return ones.mT.float() @ others.float() > 0


def _of_mentions(gold: Tensors, judged: Judged) -> Tensors:
    mentions = judged.mentions

    def at(name: str, columns: Tensor) -> Tensor:
        return take(gold[name].mT, columns).mT

    members = at("raised", mentions.head) & (gold["praises"][..., None] == mentions.praises[:, None])
    weight = members.any(dim=1).long() + (members & gold["deciding"][..., None]).any(dim=1)
    truth = {
        "weight": one_hot(weight, 3),
        "point_aspect": _of_first_point(members, gold["aspect"], len(ASPECTS)),
        "same": shared(members, members),
        "against": shared(members, at("against", mentions.head)),
    }
    for name, links in (("reply", judged.reply), ("after", judged.after)):
        linked = shared(members, at(name, links.columns)) & links.allowed
        outcome = _of_first_point(members, gold[f"{name}_state"], STATES[name])
        truth |= {f"{name}_linked": linked, f"{name}_picked": shared(members, at(f"{name}_key", links.columns))}
        truth |= {f"{name}_found": linked.any(dim=2), f"{name}_outcome": outcome, f"{name}_states": outcome[:, :, None]}
    return truth


def _of_first_point(members: Tensor, classes: Tensor, count: int) -> Tensor:
    """For each column of `members`, the class of the first point that holds it."""
    return one_hot(take(classes, members.byte().argmax(dim=1)), count) * (1 - SMOOTHING) + SMOOTHING / count
