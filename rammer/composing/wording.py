"""The grammar of a draft: names, lists, and fitting an edit or a quote into a sentence."""

import re
from collections.abc import Iterable

from rammer.composing.excerpt import TURNS, Excerpt, bare
from rammer.thread.sentences import split_sentences
from rammer.thread.thread import Thread
from rammer.thread.words import STOP

TOPICS = {  # each aspect of a point, as a draft names it
    "novelty": "the novelty",
    "significance": "the significance",
    "soundness": "the technical claims",
    "experiments": "the experiments",
    "results": "the results",
    "clarity": "the presentation",
    "related": "the relation to prior work",
    "reproducibility": "reproducibility",
}
SUBJECT = re.compile(r"^(?:The|This|These|It|There|They|Their)\b|, (?:the|this) (?:paper|work|authors)\b")
VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|does|do|did|can|could|should|would|will|may|might|must|seems?|needs?)"
)
NO_SUBJECT = re.compile(
    r"(?i)(?:how|why|what|which|is|are|was|were|does|do|did|can|could|should|would|will|has|have|please|not|seems?"
    r"|needs?|lacks?|missing|add|provide|consider|compare|explain|include|discuss|clarify|show|note)\b"
)


def listed(items: Iterable[str]) -> str:
    """ "a, b and c", without repeats."""
    *rest, last = dict.fromkeys(items) or [""]
    return f"{', '.join(rest)} and {last}" if rest else last


def who(names: Iterable[str]) -> str:
    """ "Reviewer 1", or "Reviewers 1 and 3"."""
    unique = sorted(set(names), key=lambda name: (len(name), name))
    if len(unique) > 1 and all(name.startswith("Reviewer ") for name in unique):
        return "Reviewers " + listed(name.removeprefix("Reviewer ") for name in unique)
    return listed(unique)


def agreeing(names: Iterable[str], one: str, several: str) -> str:
    """The names, and the words that agree with them in number."""
    unique = set(names)
    return f"{who(unique)} {one if len(unique) == 1 else several}"


def ended(text: str) -> str:
    text = text.rstrip(" ;,:")
    return text if text.rstrip("\"')\u201d").endswith((".", "?", "!")) else f"{text}."


def quoted(excerpt: Excerpt) -> str:
    """Word for word, less a list marker or a lead-in. An ellipsis stands where the writer had more between."""
    first, *rest = excerpt.quotes
    text = bare(first.plain)
    for quote in rest:
        is_next = quote.review_id == first.review_id and 0 <= quote.start - first.end <= 3
        text = f"{ended(text)} {quote.plain}" if is_next else f"{ended(text)} \u2026 {bare(quote.plain)}"
    inner = re.sub(r'"([^"]*)"', "\u2018\\1\u2019", text).replace("\u201c", "\u2018").replace("\u201d", "\u2019")
    return f"\u201c{ended(inner)}\u201d"


def is_statement(text: str) -> bool:
    """Whether it reads well after "that". If not, it comes after a colon, where anything does."""
    first = re.split(r"(?<=[.?!]) (?=[A-Z])", text)[0]
    return not (NO_SUBJECT.match(first) or first.endswith("?") or ":" in first[:40])


def has_verb(text: str) -> bool:
    """For a reviewer's own words, which unlike an edit are often a mere heading."""
    return bool(SUBJECT.search(text) or VERB.search(text))


def lowered(text: str, thread: Thread) -> str:
    """With a small first letter, unless its first word seems a name, by how the thread writes it."""
    word = re.match(r"[A-Z][a-z]*(?![\w.])", text)
    if not word or (len(word[0]) == 1 and word[0] != "A"):
        return text

    def is_written(pattern: str) -> bool:
        return any(re.search(pattern, post.text) for post in thread.documents)

    is_name = re.match(r"\w+ (?:\(?\d|et al|[A-Z][a-z])", text) or (
        is_written(rf"[a-z,] {word[0]}\b") and not is_written(rf"\b{word[0].lower()}\b")
    )
    return text if is_name and word[0].lower() not in STOP else text[0].lower() + text[1:]


def with_turn(edit: str, excerpt: Excerpt, thread: Thread) -> str:
    """An edit of "A. However, B." keeps its "However", without which A would seem to be the point."""
    first, *rest = split_sentences(edit)
    if len(rest) == 1 and TURNS.match(excerpt.sentences[-1]) and excerpt.sentences[1:] and not TURNS.match(rest[0]):
        return f"{first} However, {lowered(rest[0], thread)}"
    return edit
