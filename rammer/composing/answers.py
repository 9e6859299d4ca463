"""The changes that the authors have made or promised, where the draft does not tell them under a concern."""

from collections.abc import Iterator, Sequence

from rammer.composing.choosing import Chooser
from rammer.composing.excerpt import Excerpt
from rammer.digest.point import Point
from rammer.thread.quote import Quote
from rammer.thread.words import content_words

SAME = 0.3  # how alike two changes must be to be one
MIN_TERMS, LIST_WORDS, LISTED = 5, 55, 3


def changes(
    chooser: Chooser, state: str, points: Sequence[Point], told: Sequence[Quote]
) -> Iterator[tuple[Point, Excerpt]]:
    """What the authors have "done" or "promised" for these points. That is true even if its link is doubtful."""
    used, words, count = list(told), 0, 0
    for point in points:
        excerpt = chooser.reply(point, used)
        if excerpt is None or len(excerpt.quotes) > 1 or chooser.role(quote := excerpt.quotes[0]) != state:
            continue
        is_clear = excerpt.stands_alone and len(set(content_words(excerpt.text))) >= MIN_TERMS
        is_new = all(chooser.likeness(excerpt.text, other.plain) < SAME for other in used)
        if is_clear and is_new and words + excerpt.words <= LIST_WORDS and count < LISTED:
            used, words, count = [*used, quote], words + excerpt.words, count + 1
            yield point, excerpt
