"""The order in which points compete for a place in a draft."""

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter

from rammer.digest.digest import Digest
from rammer.digest.point import SUBSTANTIVE, Point

# Places that a concern moves up: for a pick that a chair would surely quote, and as a critic's first.
WORTH_PLACES, NEW_VOICE = 6, 2.5
# And down: if it was settled, or its reviewer is for the paper or has warmed to it; and for a second sentence on it.
SETTLED, SPARE = 2, 5
WORTH, LEAST_WORTH = 0.45, 0.03  # that a pick needs if it may not stand alone, and that any pick needs
SUPPORT = 0.2  # added to the worth of a supporter's praise


def concerns_in_order(digest: Digest, is_for_critics: bool) -> list[Point]:
    """The tagger's order, moved as the constants say. A point comes again for a spare sentence."""
    points = sorted(digest.of_kind("concern"), key=lambda point: -point.weight)
    unheard = set(on_side(digest, "reject"))
    if any(point.confidence is None for point in points):  # a chair or a reader has ranked them
        return points
    warmed = {r.alias for r in digest.reviewers if r.score_change and r.score_change.direction == "up"}
    firm = unheard - warmed if is_for_critics else set()
    placed = []
    for rank, whole in enumerate(points):
        for place, point in ((rank, whole), *((rank + SPARE, spare) for spare in _spares(whole))):
            falls = bool(unheard and not whole.is_open) + bool(firm and firm.isdisjoint(point.reviewers))
            placed.append((place + SETTLED * falls - WORTH_PLACES * (point.worth or 0), point))
    placed.sort(key=itemgetter(0))
    for number, (standing, point) in enumerate(placed):
        speakers = _speakers(point)
        placed[number] = standing - NEW_VOICE * bool(unheard & speakers), point
        unheard -= speakers if is_clear(point) else set()
    return [point for _, point in sorted(placed, key=itemgetter(0))]


def strengths_in_order(digest: Digest) -> list[Point]:
    """Those of the paper's supporters come earlier, since they are the case for it."""
    supporters = set(on_side(digest, "accept"))

    def rank(point: Point) -> float:
        supports = not supporters.isdisjoint(_speakers(point))
        return (point.weight if point.worth is None or point.confidence is None else point.worth) + SUPPORT * supports

    return sorted(digest.of_kind("strength"), key=rank, reverse=True)


def on_side(digest: Digest, side: str) -> list[str]:
    """The reviewers who lean to "accept", or to "reject"."""
    return [reviewer.alias for reviewer in digest.reviewers if reviewer.leaning == side]


def is_clear(point: Point) -> bool:
    """A point that a chair has worded or ranked is told, whatever the tagger thinks of its sentences."""
    if point.text or point.confidence is None:
        return True
    if "picked" in point.doubtful:
        return (point.worth or 0) >= WORTH
    return has_worth(point, True)


def has_worth(point: Point, if_unknown: bool) -> bool:
    return if_unknown if point.worth is None else point.worth >= LEAST_WORTH


def _speakers(point: Point) -> set[str]:
    return {quote.name for quote in point.picked or point.raised}


def _spares(point: Point) -> Iterator[Point]:
    """A second reviewer's, told in their words and with no link, so that it is true even if it was joined wrongly."""
    told = {quote.name for quote in point.picked if is_clear(point)}
    # A chair may have taken one out of the point.
    spares = [spare for spare in point.spares if spare.name not in told and any(map(spare.overlaps, point.raised))]
    if spares and not point.text:
        spare = max(spares, key=lambda spare: spare.worth)
        after = [said for said in point.after if said.name == spare.name]
        doubtful = [*(name for name in point.doubtful if name != "picked"), "reply_picked"]
        alone = replace(point, raised=[spare.bare], picked=[spare.bare], against=[], after=after, doubtful=doubtful)
        yield replace(alone, weight=SUBSTANTIVE, worth=spare.worth, spares=[])
