"""Packed labels joined to the user's threads. A thread gets them only if the labelled posts are unchanged."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from rammer.dataset.labels.store import (
    ABSTRACT,
    EMBEDDED,
    GRADES,
    LABELS_FORMAT,
    OPENINGS,
    SPAN_LISTS,
    Packed,
    Text,
    read_labels,
    worded,
)
from rammer.dataset.rows import LABEL_OF, identity, to_row
from rammer.errors import InputError
from rammer.thread.thread import Thread


class Joiner:
    """Is offered threads one by one, and keeps the best copy of each that has labels."""

    def __init__(self, path: str | Path) -> None:
        self.path = path
        self.packed = _embedded() if path == EMBEDDED else _by_forum(path)
        self.met: set[str] = set()
        self.matched: dict[str, Thread] = {}

    def offer(self, thread: Thread) -> None:
        key = identity(thread.paper_id)
        self.met.add(key)
        labels, hashes = self.packed[key], {post.id: Text(post.text).hash for post in thread.posts}
        if all(hashes.get(review_id) == known for review_id, known in labels["posts"] if review_id != ABSTRACT):
            copies = (self.matched.get(key, thread), thread)
            self.matched[key] = max(copies, key=lambda copy: (_same_abstract(labels, copy), bool(copy.meta_review)))

    def rows(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """(split, row) for each thread that matched. It keeps the split that it was labelled for."""
        for key, thread in sorted(self.matched.items()):
            labels = self.packed[key]
            try:
                thread = replace(_as_labelled(thread, labels), label=LABEL_OF[labels["split"]])
                row = to_row(thread) | _unpack(labels, thread)
            except (ValueError, LookupError, TypeError) as error:
                raise InputError(f"{self.path}: the labels of {labels['paper_id']} are damaged: {error}") from None
            yield labels["split"], row

    def report(self, splits: Mapping[str, str]) -> dict[str, Any]:
        """For the manifest. `splits` gives the split of each forum in the rest of the dataset."""
        remarks: Counter[str] = Counter()
        for key, thread in self.matched.items():
            labels = self.packed[key]
            remarks["posts that were not labelled are left out"] += len(thread.posts) >= len(labels["posts"])
            has_about = any(edit["kind"] == "about" for edit in labels["edits"])
            remarks["the abstract differs, so its edit is left out"] += has_about and not _same_abstract(labels, thread)
            split = splits.get(key, labels["split"])
            remarks[f"labelled for {labels['split']}, but in the {split} split of `all`"] += split != labels["split"]
        left_out = {
            "not in the input": len(self.packed) - len(self.met),
            "a labelled post is missing or has other text": len(self.met) - len(self.matched),
        }
        return {
            "format_version": LABELS_FORMAT,
            "labelled": len(self.packed),
            "matched": len(self.matched),
            "model_labelled": sum(
                self.packed[key] == _embedded().get(key) for key in self.matched
            ),  # the project's own
            "left_out": dict(+Counter(left_out)),
            "remarks": dict(sorted((+remarks).items())),
        }


def _by_forum(path: str | Path) -> dict[str, Packed]:
    return {identity(labels["paper_id"]): labels for labels in read_labels(path)}


@cache
def _embedded() -> dict[str, Packed]:
    return _by_forum(EMBEDDED)


def _same_abstract(labels: Packed, thread: Thread) -> bool:
    return [ABSTRACT, Text(thread.abstract).hash] in labels["posts"]


def _as_labelled(thread: Thread, labels: Packed) -> Thread:
    """Without the posts that the labeller did not see: with them, "neutral" and "no reply" could be untrue."""
    seen = {review_id for review_id, _ in labels["posts"]}
    posts = [
        post if post.parent is None or post.parent in seen else replace(post, parent=None, orphan=True)
        for post in thread.posts
        if post.id in seen
    ]
    return replace(thread, posts=tuple(posts))


def _unpack(labels: Packed, thread: Thread) -> dict[str, Any]:
    texts = {ABSTRACT: Text(thread.abstract)} | {post.id: Text(post.text) for post in thread.posts}

    def spans(packed: list[list[int]]) -> list[dict[str, Any]]:
        found = []
        for number, first, last in packed:
            review_id = labels["posts"][number][0]
            start, end = texts[review_id].unpack(first, last)
            found.append({"review_id": review_id, "start": start, "end": end})
        return found

    def edit(packed: Mapping[str, Any]) -> dict[str, Any]:
        places = spans(packed["spans"])
        sentences = [texts[span["review_id"]].line(span["start"], span["end"]) for span in places]
        source = Text(" ".join(sentences[index] for index in packed["picked"]))
        words = [piece if isinstance(piece, str) else source.line(*source.unpack(*piece)) for piece in packed["pieces"]]
        found = {"paper_id": thread.paper_id, "kind": packed["kind"], "point": packed["point"], "spans": places}
        return found | {"sentences": sentences, "picked": packed["picked"], "text": " ".join(words)}

    same_abstract = _same_abstract(labels, thread)
    unpacked = {
        "about": labels["about"],
        "points": [point | {name: spans(point[name]) for name in SPAN_LISTS} for point in labels["points"]],
        "minor": spans(labels["minor"]),
        **{name: spans(labels.get(name, [])) for name in GRADES},
        **{name: spans(labels.get(name, []) if same_abstract else []) for name in OPENINGS},
        "edits": [edit(packed) for packed in labels["edits"] if same_abstract or packed["kind"] != "about"],
    }
    for found in unpacked["edits"]:
        holder, key = worded(unpacked, found)
        if holder.get(key, "") is None:
            holder[key] = found["text"]
    return unpacked | {"about": unpacked["about"] or ""}
