"""The authors' answer to a group of mentions, and its reviewers' last words on it, as quotes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from torch import Tensor

from rammer.digest.point import AFTER_STATES, REPLY_STATES, FollowUp, Reply
from rammer.tagging.learned.link_network import Links
from rammer.tagging.learned.picking import Picker
from rammer.tagging.learned.sheet import Row, quote_of
from rammer.thread.quote import Quote

PASSAGES, PASSAGE_SENTENCES = 4, 3


@dataclass(frozen=True)
class Answer:
    passages: list[Reply] = field(default_factory=list)
    picked: list[Quote] = field(default_factory=list)
    probability: float = 1.0  # that its first passage answers the point
    state: float = 1.0  # that its state is right
    clear: float = 1.0  # that `picked` answers the first mention, and can be understood alone


class Probabilities:
    """`Links`, for a few mentions together. Each counts by how central it is, and by how likely it has a link."""

    def __init__(self, links: Links, members: Sequence[int]) -> None:
        members = list(members)
        found = links.found[members].sigmoid()
        shares = found * found.new_tensor([1 / (1 + place) for place in range(len(members))])
        shares = shares / shares.sum()
        linked = links.linked[members].sigmoid()
        self.rows: list[int] = links.columns.tolist()
        self.found = float(found.max())
        self.linked = linked.amax(dim=0)
        self.picked = (linked * links.picked[members].sigmoid()).sum(dim=0) / linked.sum(dim=0)
        self.telling = (self.linked / 2 + shares @ linked) * self.picked**0.3
        self.state = shares @ links.state[members].softmax(dim=1)
        self.states = (linked[..., None] * links.states[members].softmax(dim=2)).sum(dim=0)


def answer_to(members: Sequence[int], links: Links, picker: Picker, thresholds: Mapping[str, float]) -> Answer:
    """The picked sentences answer the first of `members`, since it stands for the point."""
    p, rows = Probabilities(links, members), picker.rows
    if p.found < thresholds["reply"]:
        return Answer()
    order: list[int] = p.telling.argsort(descending=True, stable=True).tolist()
    linked = [order[0], *(p.linked >= thresholds["passage"]).nonzero()[:, 0].tolist()]
    free = set(linked)
    passages: list[Reply] = []
    for column in order:
        if column in free and len(passages) < PASSAGES:
            run = _passage(column, free, p.rows, rows)
            free -= set(run)
            state = p.states[run].sum(dim=0) if passages else p.state
            quote = quote_of([rows[p.rows[c]] for c in run])
            passages.append(
                Reply(**vars(quote), state=_likeliest(state, REPLY_STATES), match=_rounded(p.linked[column]))
            )
    own = (links.linked[members[0]].sigmoid() * links.found[members[0]].sigmoid()).tolist()
    offered = {p.rows[column]: column for column in linked}
    pick = picker.best({row: own[column] * float(p.picked[column]) for row, column in offered.items()})
    clear = pick.clear * own[offered[pick.row]]
    return Answer(passages, pick.quotes, min(p.found, passages[0].match), float(p.state.max()), clear)


def last_word(
    members: Sequence[int], links: Links, rows: Sequence[Row], thresholds: Mapping[str, float]
) -> tuple[FollowUp, float] | None:
    """What one reviewer last said of their mentions `members`, and the probability that they said it of these."""
    p = Probabilities(links, members)
    if p.found < thresholds["after"]:
        return None
    said = {int(p.telling.argmax()), *(p.linked >= thresholds["passage"]).nonzero()[:, 0].tolist()}
    posts = {column: rows[p.rows[column]].post for column in said}
    # An update written into the review has no time of its own, and is usually the last word.
    latest = max(said, key=lambda c: (posts[c].type == "official_review", posts[c].created or 0, c))
    final = {column for column in said if posts[column] is posts[latest]}
    column = max(sorted(final), key=lambda column: float(p.telling[column]))
    state = p.state if final == said else p.states[sorted(final)].sum(dim=0)
    quote = quote_of([rows[p.rows[c]] for c in _passage(column, final, p.rows, rows)])
    others = links.allowed[:, column].clone()
    others[list(members)] = False
    general = bool(others.any()) and float(links.linked[others, column].sigmoid().mean()) > float(p.linked[column]) / 2
    follow_up = FollowUp(**vars(quote), state=_likeliest(state, AFTER_STATES), specific=not general)
    return follow_up, min(p.found, float(state.max() / state.sum()))


def _passage(column: int, free: set[int], numbers: Sequence[int], rows: Sequence[Row]) -> list[int]:
    """The column and its free neighbours in the same paragraph, those after it first."""

    def adjoins(one: int, other: int) -> bool:
        a, b = rows[numbers[one]], rows[numbers[other]]
        return abs(numbers[one] - numbers[other]) == 1 and a.paragraph == b.paragraph

    run = [column]
    while len(run) < PASSAGE_SENTENCES and run[-1] + 1 in free and adjoins(run[-1], run[-1] + 1):
        run.append(run[-1] + 1)
    while len(run) < PASSAGE_SENTENCES and run[0] - 1 in free and adjoins(run[0], run[0] - 1):
        run.insert(0, run[0] - 1)
    return run


def _likeliest(probabilities: Tensor, names: Sequence[str]) -> str:
    return names[int(probabilities.argmax())]


def _rounded(probability: Tensor) -> float:
    return round(float(probability), 3)
