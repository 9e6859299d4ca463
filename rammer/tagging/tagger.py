"""What every source of points gives: the rules, the embedded model, or one of your own."""

from dataclasses import dataclass, field
from typing import Protocol

from rammer.digest.point import Point
from rammer.digest.reviewer import View
from rammer.tagging.voices import Discussion
from rammer.thread.quote import Quote


@dataclass(frozen=True)
class Tagging:
    points: list[Point]  # strengths and substantive concerns; within each kind, the weightiest first
    minor: list[Point] = field(default_factory=list)  # small questions, typos and suggestions
    about: list[Quote] = field(default_factory=list)  # the one or two sentences that say what the paper does
    warnings: list[str] = field(default_factory=list)
    views: list[View] | None = None  # None leaves them to the rules
    tagger: str = ""  # the name of another tagger, if that stood in
    changes: list[Quote] = field(default_factory=list)  # the main ones that the authors report or promise


class Tagger(Protocol):
    @property
    def name(self) -> str:
        """Stored in the digest. "rules" is the only one that uses no model."""

    def tag(self, discussion: Discussion) -> Tagging: ...
