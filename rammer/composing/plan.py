"""Which points a draft tells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rammer.composing.answers import Change, changes
from rammer.composing.choosing import Chooser
from rammer.composing.excerpt import Excerpt
from rammer.composing.opening import opening
from rammer.composing.ranking import concerns_in_order, has_worth, is_clear, on_side, strengths_in_order
from rammer.composing.sentence import Dropped
from rammer.composing.story import SURE_PRAISE, Story, story_of
from rammer.digest.point import DECIDING, Point
from rammer.thread.quote import Quote

MIN_CONCERNS, PROMISES = 3, 2
SURE = 0.75  # the tagger's confidence that a lesser concern needs
PRAISE_WORTH = 0.15  # that a strength needs, where the tagger gives it a worth
REPEATED = 0.3  # how alike two passages must be in their words to say one thing


@dataclass(frozen=True)
class Room:
    """How much a draft tells. Words are those of the sources. Past them, only what decides is told."""

    concerns: int
    concern_words: int
    strengths: int
    strength_words: int
    changes: int
    is_for_critics: bool = False  # the concerns of those who are against the paper come earlier


# A draft makes the case for its decision.
ROOM = {None: Room(6, 170, 2, 45, 1), "reject": Room(6, 170, 2, 35, 1, True), "accept": Room(4, 120, 4, 75, 3)}


@dataclass(frozen=True)
class Plan:
    about: list[Excerpt]
    strengths: list[Story]
    concerns: list[Story]  # the weightiest first
    changes: list[Change]  # these two hold what the concerns do not tell
    promises: list[Change]
    promised: list[Quote]  # the promises that they do tell
    dropped: list[Dropped]

    @property
    def tells_response(self) -> bool:
        return bool(self.changes) or any(story.reply for story in self.concerns)

    @property
    def excerpts(self) -> list[Excerpt]:
        told = [excerpt for story in (*self.strengths, *self.concerns) for excerpt in story.excerpts]
        return [*self.about, *told, *(excerpt for _, excerpt in (*self.changes, *self.promises))]


def make_plan(chooser: Chooser, promises: bool, decision: str | None = None) -> Plan:
    room = ROOM[decision]
    concerns, dropped = _concerns(chooser, room)
    replies = [quote for story in concerns if story.reply for quote in story.reply.quotes]
    promised = [quote for quote in replies if chooser.role(quote) == "promised"]
    done = list(changes(chooser, "done", replies, room.changes + (not replies)))
    others = list(changes(chooser, "promised", replies, PROMISES)) if promises else []
    return Plan(opening(chooser), _strengths(chooser, concerns, room), concerns, done, others, promised, dropped)


def _concerns(chooser: Chooser, room: Room) -> tuple[list[Story], list[Dropped]]:
    stories: list[Story] = []
    dropped = []
    for point in concerns_in_order(chooser.digest, room.is_for_critics):
        decides = point.weight >= DECIDING
        if len(stories) >= room.concerns and not (decides and point.confidence is None):  # a chair's choice is kept
            dropped += [Dropped(point.headline, f"the draft already tells {len(stories)} concerns")] if decides else []
            continue
        is_unheard = _is_unheard(point, stories, chooser)
        is_needed = (decides and not stories) or (is_unheard and has_worth(point, decides))
        if stories and not (is_needed or _is_sure(point)):
            continue
        story = story_of(point, chooser, stories) if is_needed or is_clear(point) else None
        if story is None or _repeats(story, stories, chooser):
            dropped += [_why_not(point, chooser)] if decides else []
            continue
        fits = sum(told.words for told in (*stories, story)) <= room.concern_words
        if decides or fits or len(stories) < MIN_CONCERNS or is_unheard:
            stories.append(story if fits or point.confidence is None else replace(story, against=None))
    return stories, dropped


def _is_unheard(point: Point, stories: list[Story], chooser: Chooser) -> bool:
    """Whether only reviewers raise it who are against the paper, and of whom the draft has said nothing yet."""
    heard = {quote.name for story in stories for quote in story.sources}
    return bool(point.reviewers) and set(point.reviewers) <= set(on_side(chooser.digest, "reject")) - heard


def _strengths(chooser: Chooser, concerns: list[Story], room: Room) -> list[Story]:
    stories: list[Story] = []
    faults = [quote for point in chooser.digest.of_kind("concern") for quote in point.raised]
    for point in strengths_in_order(chooser.digest):
        is_chosen = point.weight >= DECIDING and point.confidence is None
        is_sure = (point.confidence or 1) >= SURE_PRAISE if point.worth is None else point.worth >= PRAISE_WORTH
        is_sure |= not stories and (point.confidence or 0) >= SURE_PRAISE and has_worth(point, False)
        is_mixed = any(pick.overlaps(fault) for pick in point.picked for fault in faults)
        if not is_chosen and (len(stories) >= room.strengths or is_mixed or not is_sure):
            continue
        is_needed = not (stories or room.is_for_critics) and has_worth(point, False)
        story = story_of(point, chooser, [*concerns, *stories]) if is_needed or is_clear(point) else None
        if story is None or _repeats(story, stories, chooser):
            continue
        if is_chosen or not stories or sum(told.words for told in (*stories, story)) <= room.strength_words:
            stories.append(story)
    return stories


def _is_sure(point: Point) -> bool:
    return point.weight >= DECIDING or point.confidence is None or point.confidence >= SURE


def _repeats(story: Story, earlier: Sequence[Story], chooser: Chooser) -> bool:
    if (claim := story.claim) is None:
        return False
    is_echo = any(
        echo.name == claim.name for told in earlier if told.point.id == story.point.id for echo in told.echoes
    )
    return is_echo or any(chooser.likeness(claim.text, told.claim.text) >= REPEATED for told in earlier if told.claim)


def _why_not(point: Point, chooser: Chooser) -> Dropped:
    if not all(map(chooser.is_public, point.raised)):
        return Dropped(point.headline, "it rests on a real name or on committee-only text")
    return Dropped(point.headline, "none of its sentences can stand alone, or another point has told the same")
