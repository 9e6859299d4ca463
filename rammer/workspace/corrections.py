"""The chair's corrections, as operations that turn a digest into a corrected one.

A correction names its point by the point's passages as well as its id. So it still applies when a newer copy of the
discussion, or another tagger, gives the points other ids, places or groups.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar

from rammer.digest.digest import Digest
from rammer.digest.point import (
    AFTER_STATES,
    ASPECTS,
    DECIDING,
    MINOR,
    REPLY_STATES,
    SUBSTANTIVE,
    FollowUp,
    Point,
    Reply,
    point_id,
)
from rammer.errors import InputError
from rammer.thread.quote import Quote
from rammer.workspace.copies import find_again

KINDS = ("concern", "strength")
WEIGHTS = {"deciding": DECIDING, "substantive": SUBSTANTIVE, "minor": MINOR}
ROLES = ("raised", "reply", "after", "against")
# Each action, with the values that it takes. These names are stored, so none may change.
ACTIONS: dict[str, Sequence[str] | None] = {
    "dismiss": ("",),
    "promote": ("",),
    "reword": None,  # any text
    "merge": ("",),
    "kind": KINDS,
    "aspect": ASPECTS,
    "weight": tuple(WEIGHTS),
    "state": (*REPLY_STATES, *AFTER_STATES),
    "link": ROLES,
    "unlink": ROLES,
    "make": KINDS,
    "confirm": ROLES,
}
MADE = "m"  # starts the id of a point that the chair made
MAX_WORDING = 2000
Q = TypeVar("Q", bound=Quote)


@dataclass(frozen=True)
class Anchor:
    """A point as the chair saw it."""

    id: str
    kind: str
    aspect: str
    weight: int
    raised: list[Quote]

    @classmethod
    def of(cls, point: Point) -> "Anchor":
        return cls(point.id, point.kind, point.aspect, point.weight, [quote.bare for quote in point.raised])


@dataclass(frozen=True)
class Correction:
    action: str
    point: Anchor
    value: str = ""
    passage: Quote | None = None  # what is linked, unlinked, confirmed or given a state
    replaces: list[Quote] = field(default_factory=list)  # the replies that a linked reply takes the place of
    into: Anchor | None = None  # of a merge

    def __post_init__(self) -> None:
        if self.action not in ACTIONS:
            raise InputError(f"there is no correction called {self.action!r:.40}")
        values = ACTIONS[self.action]
        if values is not None and self.value not in values:
            raise InputError(f"{self.action} does not take the value {self.value!r:.40}")
        if len(self.value) > MAX_WORDING:
            raise InputError(f"a point's wording may have up to {MAX_WORDING:,} characters")
        if self.action in ("state", "link", "unlink", "confirm") and self.passage is None:
            raise InputError(f"{self.action} needs a passage")
        if self.action == "merge" and (self.into is None or self.into.id == self.point.id):
            raise InputError("a merge needs another point")

    @classmethod
    def making(cls, kind: str, passage: Quote) -> "Correction":
        return cls("make", Anchor(MADE + point_id(kind, passage), kind, "other", SUBSTANTIVE, [passage]), kind)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Correction":
        def anchor(fields: dict[str, Any]) -> Anchor:
            return replace(Anchor(**fields), raised=[Quote(**quote) for quote in fields["raised"]])

        return cls(
            data["action"],
            anchor(data["point"]),
            data["value"],
            data["passage"] and Quote(**data["passage"]),
            [Quote(**quote) for quote in data["replaces"]],
            data["into"] and anchor(data["into"]),
        )


def correct(digest: Digest, corrections: Sequence[Correction]) -> tuple[Digest, list[bool]]:
    """The corrected digest, and whether each correction still applies. One does not if its words are gone."""
    if not corrections:
        return digest, []
    points = _Points(digest)
    applied = [points.apply(correction) for correction in corrections]
    main = [point for point in points.all if point.id not in points.minor]
    return replace(digest, points=main, minor=[point for point in points.all if point.id in points.minor]), applied


class _Points:
    """A digest's points while they are being corrected."""

    def __init__(self, digest: Digest) -> None:
        self.thread = digest.thread
        self.all = [*digest.points, *digest.minor]
        self.minor = {point.id for point in digest.minor}
        self.dismissed: list[Quote] = []

    def apply(self, correction: Correction) -> bool:
        action, value = correction.action, correction.value
        if action == "make":
            return self._make(correction.point)
        if action == "dismiss":
            return self._dismiss(correction.point)
        passage = correction.passage and find_again(correction.passage, self.thread)
        if correction.passage and not passage:
            return False
        if not (point := self._find(correction.point)):
            return False
        if correction.into:
            return self._merge(point, correction.into)
        if passage and action == "link":
            self._put(_linked(point, value, passage, self._found(correction.replaces)))
        elif passage and action == "unlink":
            self._put(_unlinked(point, value, [passage]))
        elif passage and action == "confirm":
            self._put(_confirmed(point, value, passage))
        elif passage:
            self._put(_restated(point, passage, value))
        elif action == "promote":
            self._place(replace(point, weight=DECIDING, confidence=None), first=True)
        elif action == "weight":
            self._place(replace(point, weight=WEIGHTS[value], confidence=None))
        elif action == "kind" and value != point.kind:  # those who said the opposite would now agree
            turned = Point(point.id, value, point.aspect, point.weight, point.raised)
            self._place(replace(turned, picked=point.picked, text=point.text))
        elif action == "aspect":
            self._put(_sure_of(replace(point, aspect=value), "aspect"))
        elif action == "reword":
            self._put(replace(point, text=value))
        return True

    def _found(self, quotes: Iterable[Quote]) -> list[Quote]:
        return [found for quote in quotes if (found := find_again(quote, self.thread))]

    def _match(self, anchor: Anchor, raised: list[Quote]) -> Point | None:
        """The point with that id, or else the one that shares most of its words."""

        def shared(point: Point) -> int:
            return sum(_overlap(one, other) for one in point.raised for other in raised)

        same = next((point for point in self.all if point.id == anchor.id), None)
        if same or anchor.id.startswith(MADE):
            return same
        return max(filter(shared, self.all), key=lambda point: (point.kind == anchor.kind, shared(point)), default=None)

    def _find(self, anchor: Anchor) -> Point | None:
        """A point that the chair worked on comes back, even if the tagger no longer finds it."""
        raised = self._found(anchor.raised)
        if point := self._match(anchor, raised):
            return point
        if not (raised := _without(raised, self.dismissed)) or anchor.id.startswith(MADE):
            return None
        point = Point(anchor.id, anchor.kind, anchor.aspect, anchor.weight, raised, picked=raised[:1])
        self._place(point)
        return point

    def _put(self, point: Point) -> None:
        self.all = [point if old.id == point.id else old for old in self.all if old.id != point.id or point.raised]

    def _place(self, point: Point, first: bool = False) -> None:
        """At the top, or after the points that weigh as much."""
        rest = [old for old in self.all if old.id != point.id]
        heavier = [n for n, old in enumerate(rest, 1) if old.weight >= point.weight and old.id not in self.minor]
        place = 0 if first else max(heavier, default=0)
        self.all = [*rest[:place], point, *rest[place:]]
        self.minor.discard(point.id)
        if point.weight == MINOR and point.kind == "concern":
            self.minor.add(point.id)

    def _dismiss(self, anchor: Anchor) -> bool:
        """If another reviewer has since made the same point, their words stay."""
        raised = self._found(anchor.raised)
        self.dismissed += raised
        if point := self._match(anchor, raised):
            names = {quote.name for quote in raised or anchor.raised}
            self._put(_unlinked(point, "raised", [quote for quote in point.raised if quote.name in names]))
        return bool(point or raised)

    def _make(self, anchor: Anchor) -> bool:
        """The passage leaves any point that had it. A point left with nothing hands over what was linked to it."""
        if not (raised := self._found(anchor.raised)):
            return False
        made = Point(anchor.id, anchor.kind, anchor.aspect, anchor.weight, raised, picked=raised)
        for point in list(self.all):
            if any(map(raised[0].overlaps, point.raised)):
                self._put(rest := _unlinked(point, "raised", raised))
                if not rest.raised and point.kind == made.kind:
                    weight = max(point.weight, made.weight)
                    made = replace(point, id=made.id, raised=raised, picked=raised, weight=weight, confidence=None)
        self._place(made)
        return True

    def _merge(self, point: Point, anchor: Anchor) -> bool:
        if not (into := self._find(anchor)):
            return False
        if into.id != point.id:
            lists = {role: getattr(into, role) + _without(getattr(point, role), getattr(into, role)) for role in ROLES}
            self._put(replace(point, raised=[]))
            merged = _settled(
                replace(
                    into,
                    **lists,
                    reply_state=into.reply_state or point.reply_state,
                    reply_picked=into.reply_picked or point.reply_picked,
                    text=into.text or point.text,
                    doubtful=_merged_doubts(into, point),
                )
            )
            if point.weight > into.weight:
                self._place(replace(merged, weight=point.weight))
            else:
                self._put(merged)
        return True


def _merged_doubts(into: Point, other: Point) -> list[str]:
    """The chair has joined them. Any other doubt is that of the point whose passages now come first."""

    def leader(name: str) -> Point:
        role = name.partition("_")[0]
        return other if role in ROLES and not getattr(into, role) else into

    return [name for point in (into, other) for name in point.doubtful if name != "joined" and leader(name) is point]


def _overlap(one: Quote, other: Quote) -> int:
    return max(0, min(one.end, other.end) - max(one.start, other.start)) if one.review_id == other.review_id else 0


def _without(quotes: Sequence[Q], removed: Sequence[Quote]) -> list[Q]:
    return [quote for quote in quotes if not any(map(quote.overlaps, removed))]


def _linked(point: Point, role: str, passage: Quote, replaces: list[Quote]) -> Point:
    """A linked passage starts with the state that claims least. The chair can then change it."""
    sure = _sure_of(point, role, f"{role}_picked", f"{role}_state").doubtful
    if role == "reply":
        replies = [Reply(**asdict(passage), state="explained", match=1.0), *_without(point.reply, [passage, *replaces])]
        return replace(point, reply=replies, reply_state="explained", reply_picked=[passage], doubtful=sure)
    if role == "after":
        said = FollowUp(**asdict(passage), state="partly", specific=True)
        return _settled(replace(point, after=[said, *_without(point.after, [passage])], doubtful=sure))
    if role == "against":
        return replace(point, against=[passage, *_without(point.against, [passage])], doubtful=sure)
    return replace(point, raised=[*_without(point.raised, [passage]), passage])


def _unlinked(point: Point, role: str, passages: list[Quote]) -> Point:
    if role == "against":
        return replace(point, against=_without(point.against, passages))
    if role == "after":
        return _settled(replace(point, after=_without(point.after, passages)))
    if role == "reply":
        replies = _without(point.reply, passages)
        state = point.reply_state if replies[:1] == point.reply[:1] else replies[0].state if replies else ""
        picked = _without(point.reply_picked, passages) or [reply.bare for reply in replies[:1]]
        return replace(point, reply=replies, reply_state=state, reply_picked=picked if replies else [])
    raised = _without(point.raised, passages)
    left = set(point.reviewers) - {quote.name for quote in raised}
    after = [said for said in point.after if said.name not in left]
    return _settled(replace(point, raised=raised, picked=_without(point.picked, passages) or raised[:1], after=after))


def _confirmed(point: Point, role: str, passage: Quote) -> Point:
    """If the point has since been linked to other words, those stay doubtful."""
    link = "joined" if role == "raised" else role
    is_same = any(map(passage.overlaps, getattr(point, role)))
    return _sure_of(point, link, f"{link}_picked") if is_same else point


def _sure_of(point: Point, *names: str) -> Point:
    return replace(point, doubtful=[name for name in point.doubtful if name not in names])


def _restated(point: Point, passage: Quote, state: str) -> Point:
    """The state belongs to the passage, so it does not hide an answer that comes later."""
    if state in AFTER_STATES:
        after = [replace(said, state=state) if said.overlaps(passage) else said for said in point.after]
        return _settled(replace(point, after=after))
    replies = [replace(reply, state=state) if reply.overlaps(passage) else reply for reply in point.reply]
    leads = bool(replies and replies[0].overlaps(passage))
    point = _sure_of(replace(point, reply_state=state), "reply_state") if leads else point
    return replace(point, reply=replies)


def _settled(point: Point) -> Point:
    """With the state of the least satisfied reviewer, each by their most telling words."""
    states = {said.name: said.state for said in reversed(point.after)}
    return replace(point, after_state=max(states.values(), key=AFTER_STATES.index, default=""))
