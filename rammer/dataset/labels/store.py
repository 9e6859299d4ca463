"""A file of packed labels, and how it names a text and a place in it without holding the text."""

import hashlib
import json
import lzma
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from rammer import atomic
from rammer.dataset.jsonfile import read_json
from rammer.errors import InputError

LABELS_FORMAT = 3  # docs/labels.md says what each one adds
EMBEDDED = Path(__file__).with_name("points.jsonl.xz")
ABSTRACT = ""  # the `review_id` of a span in the abstract
SPAN_LISTS = ("raised", "reply", "after", "against")
# Only some threads have these. Whether a sentence can stand alone in a meta-review, and whether a chair would want it:
GRADES = ("clear", "unclear", "worth_quoting")
OPENINGS = ("opens", "cannot_open")  # whether it can say, as the first sentence, what the paper does
KEYS = {"paper_id", "split", "posts", "about", "points", "minor", "edits"}

Packed = dict[str, Any]


class Text:
    """Its hash and its packed places ignore white space, which differs between dumps of the same post."""

    def __init__(self, text: str) -> None:
        self.text = text

    @property
    def hash(self) -> str:
        return hashlib.sha256("".join(self.text.split()).encode()).hexdigest()[:10]

    @cached_property
    def _places(self) -> list[int]:
        return [place for place, character in enumerate(self.text) if not character.isspace()]

    def pack(self, start: int, end: int) -> tuple[int, int]:
        return bisect_left(self._places, start), bisect_left(self._places, end)

    def unpack(self, start: int, end: int) -> tuple[int, int]:
        if not 0 <= start < end <= len(self._places):
            raise ValueError("a span lies outside its post")
        return self._places[start], self._places[end - 1] + 1

    def line(self, start: int, end: int) -> str:
        return " ".join(self.text[start:end].split())


def worded(labels: Packed, edit: Mapping[str, Any]) -> tuple[dict[str, Any], str]:
    """Where the labels keep the sentence that `edit` is another version of: the holder, and its key."""
    if edit["kind"] == "about":
        return labels, "about"
    return labels["points"][edit["point"]], "reply_text" if edit["kind"] == "reply" else "text"


def read_labels(path: str | Path = EMBEDDED) -> list[Packed]:
    threads = []
    for place, value in read_json(path):
        if not isinstance(value, dict) or not isinstance(version := value.get("format_version"), int):
            raise InputError(f"{place}: not packed labels; make them with `rammer dataset pack`")
        if version > LABELS_FORMAT:
            raise InputError(
                f"{path}: has format {version}, and this Rammer reads up to {LABELS_FORMAT}: upgrade Rammer"
            )
        if missing := KEYS - value.keys():
            raise InputError(f"{place}: damaged: it has no `{min(missing)}`")
        threads.append(value)
    return threads


def write_labels(path: Path, threads: Iterable[Packed]) -> None:
    """In order of id, so that the same labels give the same file. A name that ends in .xz is compressed."""
    ordered = sorted(threads, key=lambda thread: thread["paper_id"])
    data = "".join(json.dumps(thread, separators=(",", ":")) + "\n" for thread in ordered).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    atomic.write_bytes(path, lzma.compress(data) if path.suffix == ".xz" else data)
