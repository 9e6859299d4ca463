"""What must not reach the authors: real names, and what was written for the committee alone."""

import re
import unicodedata
from collections.abc import Iterator

from rammer.digest.words import ngrams
from rammer.readers import Withheld
from thread_rammer import Thread

IDENTITY = re.compile(
    r"~[A-Z][\w-]*_[\w.-]+\d|\b[\w.+-]{1,64}@[\w-]+\.[\w.]*\w|\b(?:Prof(?:essor)?|Dr|Mr|Mrs|Ms)\.? [A-Z][a-z]+"
)


def find_leaks(sentence: str, withheld: Withheld, thread: Thread) -> Iterator[tuple[str, str]]:
    """(kind, message). A name is known only if the thread's file gives it, or if it is written as one."""
    if name := _name_in(sentence, withheld.names, thread):
        yield "real_name", f"it gives a real name: {name}"
    for text in withheld.texts:
        shared = ngrams(sentence, 4) & ngrams(text, 4)
        if shared:
            private = {line for text in withheld.texts for line in text.strip().split("\n")}
            public = "\n".join(
                line
                for d in thread.documents
                for line in d.text.split("\n")
                if not any(p and p in line for p in private)
            )
            if len(shared - ngrams(public, 4)) >= min(3, len(ngrams(text, 4))):
                yield "private_text", f"it repeats committee-only text: {' '.join(text.split())[:200]}"


def _name_in(sentence: str, names: tuple[str, ...], thread: Thread) -> str:
    if match := IDENTITY.search(sentence):
        return match[0]
    plain = _without_accents(sentence)
    for name in names:
        words = re.findall(r"[^\W\d_]{2,}", _without_accents(name))
        if not words or re.search(r"(?i)anonym|reviewer|authors?\b|chair", name):
            continue
        if len(words) > 1 and (match := re.search(rf"(?i)\b{words[0]}\W+(?:\w+\W+)?{words[-1]}\b", plain)):
            return match[0]
        # A surname alone counts unless it is a citation, or also an ordinary word of this thread, such as "long".
        match = re.search(rf"\b{words[-1].capitalize()}\b(?! et al|,? \(?\d{{4}}| (?:and|&) [A-Z])", plain)
        if match and not any(re.search(rf"\b{words[-1].lower()}\b", d.text) for d in thread.documents):
            return match[0]
    return ""


def _without_accents(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
