"""From a writer's edits to the texts that a draft may use."""

import re
from collections.abc import Iterator

from rammer.composing.alignment import fault, omission
from rammer.composing.excerpt import Excerpt, bare
from rammer.composing.wording import ended, has_verb, is_statement
from rammer.thread.sentences import split_sentences

THEY = {"we": "they", "our": "their", "ours": "theirs", "us": "them", "ourselves": "themselves"}
PLURAL = re.compile(r"\b(?:[Ww]e|[Oo]urs?|us|ourselves)\b")
OWN_VIEW = re.compile(r"\bI (?:think|believe|feel) (?:that )?|,? \bin my (?:opinion|view),?|^In my (?:opinion|view),? ")
HERE = re.compile(r"^(?:Here|In this (?:paper|work)|To this end),? ")
ANCHOR = 3  # the last words of an edit, by which its place in the source is found


def mended(excerpt: Excerpt, edit: str) -> tuple[str, str]:
    """(the text to use, or "" to quote the excerpt; why the edit was refused, or "" if it was not)

    A refused edit is mended a sentence at a time, from the source's own words.
    """
    if not (found := _refusal(excerpt, excerpt.text, edit)):
        return edit, ""
    written = split_sentences(edit)
    parts = [
        next((text for text in _versions(source, written, excerpt.kind) if not _refusal(excerpt, source, text)), "")
        for source in excerpt.sentences
    ]
    text = " ".join(parts)
    return (text if all(parts) and not _refusal(excerpt, excerpt.text, text) else ""), found


def _refusal(excerpt: Excerpt, source: str, edit: str) -> str:
    return fault(source, edit, excerpt.kind) or omission(source, edit)


def _versions(source: str, written: list[str], kind: str) -> Iterator[str]:
    """A written sentence; one with the end that it cut off; or the source, with only its person changed."""
    yield from written
    for sentence in written:
        head = sentence.rstrip(".")
        if place := re.search(re.escape(" ".join(head.split()[-ANCHOR:])) + r"(?!\w)", source):
            yield ended(head + _in_third_person(source[place.end() :], kind))
    if kind == "about":  # nothing before it says who "they" are
        source = re.sub(r"\b[Ww]e\b", "the authors", HERE.sub("", bare(source)), count=1)
        source = source if "the authors" in source else re.sub(r"\b[Oo]ur\b", "the authors'", source, count=1)
    text = ended(_in_third_person(bare(source), kind))
    if kind != "reply" and is_statement(text) and (has_verb(text) or kind == "about"):
        yield text[0].upper() + text[1:] if text.split()[0].islower() else text
    elif kind == "reply" and not text.endswith("?"):
        yield (
            re.sub("^[Tt]hey ", "The authors ", text)
            if text.lower().startswith("they ")
            else text[0].upper() + text[1:]
        )


def _in_third_person(text: str, kind: str) -> str:
    if kind in ("about", "reply"):
        return PLURAL.sub(lambda word: THEY[word[0].lower()], text)
    return OWN_VIEW.sub("", text)
