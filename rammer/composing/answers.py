"""The changes that the authors have made or promised, where the draft does not tell them under a concern."""

from collections.abc import Iterator, Sequence

from rammer.composing.choosing import Chooser
from rammer.composing.excerpt import Excerpt, dangles
from rammer.thread.quote import Quote
from rammer.thread.words import content_words

SAME = 0.3  # how alike two changes must be to be one
MIN_TERMS, CHANGE_WORDS = 5, 40
Change = tuple[str | None, Excerpt]


def changes(chooser: Chooser, state: str, told: Sequence[Quote], most: int) -> Iterator[Change]:
    """What the authors have "done" or "promised", and the id of a point that it answers, if one is known.

    It is told without its concern, so it is true even if that link is doubtful.
    """
    used, points = list(told), [*chooser.digest.of_kind("concern"), *chooser.digest.minor]
    for excerpt in _offered(chooser, state):
        quote = excerpt.quotes[0]
        is_clear = len(set(content_words(excerpt.text))) >= MIN_TERMS and excerpt.words <= CHANGE_WORDS
        is_new = all(not quote.overlaps(one) and chooser.likeness(excerpt.text, one.plain) < SAME for one in used)
        if is_clear and is_new and len(excerpt.quotes) == 1 and len(used) - len(told) < most:
            used.append(quote)
            yield next((point.id for point in points if any(map(quote.overlaps, point.reply))), None), excerpt


def _offered(chooser: Chooser, state: str) -> Iterator[Excerpt]:
    """The tagger's own list. One that has none offers the answers to its concerns."""
    digest = chooser.digest
    for quote in digest.changes:
        excerpt, role = chooser.first("reply", [[quote]]), chooser.role(quote) or "done"
        is_stale = role == "promised" and chooser.is_overtaken(quote)
        if excerpt and role == state and not (is_stale or dangles(excerpt.text)):
            yield excerpt
    for point in () if digest.changes else (*digest.of_kind("concern"), *(digest.minor if state == "promised" else ())):
        if (excerpt := chooser.reply(point)) and chooser.role(excerpt.quotes[0]) == state and excerpt.stands_alone:
            yield excerpt
