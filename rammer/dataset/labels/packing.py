"""From labelled threads to packed labels: every label is checked, and the reviews' text is taken out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rammer import atomic
from rammer.dataset.jsonfile import read_json
from rammer.dataset.labels.store import (
    ABSTRACT,
    GRADES,
    LABELS_FORMAT,
    OPENINGS,
    SPAN_LISTS,
    Packed,
    Text,
    read_labels,
    worded,
    write_labels,
)
from rammer.dataset.rows import split_of
from rammer.digest.point import AFTER_STATES, ASPECTS, DECIDING, REPLY_STATES, SUBSTANTIVE
from rammer.errors import InputError
from rammer.readers import files
from rammer.thread.record import from_record

REVIEWER, AUTHOR = "official_reviewer", "author"


@dataclass(frozen=True)
class Packing:
    added: int
    replaced: int
    edits_dropped: int  # of replaced threads whose points changed
    threads: list[Packed]  # all that the file now holds


def pack(paths: Sequence[str | Path], out: Path) -> Packing:
    """Add the labelled threads and edits in `paths` to the file `out`. A thread that it has already is replaced."""
    sources = list(files.expand(paths))
    atomic.refuse_overwriting(out, sources)
    held = {thread["paper_id"]: thread for thread in read_labels(out)} if out.exists() else {}
    new, dropped = _packed(sources), 0
    for paper_id, thread in new.items():
        earlier = held.get(paper_id)
        if earlier and not thread["edits"]:
            if all(earlier[key] == thread[key] for key in ("posts", "points")):
                thread["edits"] = earlier["edits"]
            else:
                dropped += len(earlier["edits"])
    threads = list((held | new).values())
    write_labels(out, threads)
    return Packing(len(new.keys() - held.keys()), len(new.keys() & held.keys()), dropped, threads)


def _packed(sources: list[str]) -> dict[str, Packed]:
    records: dict[str, tuple[str, Any]] = {}
    edits: defaultdict[str, list[tuple[str, Any]]] = defaultdict(list)
    for place, value in (found for source in sources for found in read_json(source)):
        if not isinstance(value, dict) or not isinstance(value.get("paper_id"), str):
            raise InputError(f"{place}: expected a labelled thread or an edit, with a `paper_id`")
        if "picked" in value:
            edits[value["paper_id"]].append((place, value))
        elif value["paper_id"] in records:
            raise InputError(
                f"{place}: {value['paper_id']} is labelled twice; first in {records[value['paper_id']][0]}"
            )
        else:
            records[value["paper_id"]] = place, value
    if alone := [paper_id for paper_id in edits if paper_id not in records]:
        raise InputError(
            f"{edits[alone[0]][0][0]}: an edit of {alone[0]}; give that labelled thread in the same command"
        )
    if not records:
        raise InputError(f"{', '.join(sources)}: no labelled threads")

    packed = {}
    for paper_id, (place, record) in records.items():
        with _at(place):
            packer = _Packer(record)
            packed[paper_id] = packer.labels()
            listed = [(place, edit) for edit in record.get("edits") or []] + edits[paper_id]
        for edit_place, edit in listed:
            with _at(edit_place):
                packed[paper_id]["edits"].append(packer.edit(edit))
                holder, key = worded(packed[paper_id], edit)
                if (holder.get(key) or "").split() == edit["text"].split():
                    holder[key] = None  # nearly all its words are the review's
    return packed


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place}: `{error.args[0]}` is missing") from None
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    except (TypeError, AttributeError) as error:
        raise InputError(f"{place}: a label has the wrong type ({error})") from None


class _Packer:
    def __init__(self, record: Mapping[str, Any]) -> None:
        self.record, self.thread = record, from_record(record)
        self.texts = {ABSTRACT: Text(self.thread.abstract)} | {post.id: Text(post.text) for post in self.thread.posts}
        self.writers = {ABSTRACT: "abstract"} | {post.id: post.writer for post in self.thread.posts}
        self.numbers = {review_id: number for number, review_id in enumerate(self.texts)}

    def labels(self) -> Packed:
        return {
            "format_version": LABELS_FORMAT,
            "paper_id": self.thread.paper_id,
            "split": split_of(self.thread),
            "posts": [[review_id, text.hash] for review_id, text in self.texts.items()],
            "about": (self.record.get("about") or "").strip(),
            "points": [self.point(point) for point in self.record["points"]],
            "minor": [self.span(span, REVIEWER) for span in self.record.get("minor") or []],
            "edits": [],
            **{
                name: [self.span(span, REVIEWER, AUTHOR if name in GRADES else "abstract") for span in spans]
                for name in (*GRADES, *OPENINGS)
                if (spans := self.record.get(name))
            },
        }

    def point(self, point: Mapping[str, Any]) -> dict[str, Any]:
        packed = {
            "kind": _one_of(point, "kind", ("concern", "strength")),
            "aspect": _one_of(point, "aspect", ASPECTS),
            "weight": _one_of(point, "weight", (SUBSTANTIVE, DECIDING)),
            "text": point["text"].strip(),
        }
        for name in SPAN_LISTS:
            packed[name] = [self.span(span, AUTHOR if name == "reply" else REVIEWER) for span in point.get(name) or []]
        if not packed["raised"]:
            raise ValueError("a point needs at least one span in `raised`")
        if packed["reply"]:
            packed["reply_state"] = _one_of(point, "reply_state", REPLY_STATES)
            packed["reply_text"] = point["reply_text"].strip()
        if packed["after"]:
            packed["after_state"] = _one_of(point, "after_state", AFTER_STATES)
        if stray := [
            key for key in ("reply_state", "reply_text", "after_state") if point.get(key) and key not in packed
        ]:
            raise ValueError(f"a point has `{stray[0]}`, but no span in `{stray[0].split('_')[0]}`")
        return packed

    def edit(self, edit: Mapping[str, Any]) -> dict[str, Any]:
        kind = _one_of(edit, "kind", ("about", "concern", "strength", "reply"))
        point = None if kind == "about" else _one_of(edit, "point", range(len(self.record["points"])))
        writer = {"about": "abstract", "reply": AUTHOR}.get(kind, REVIEWER)
        spans = [self.span(span, writer) for span in edit["spans"]]
        if not edit["picked"] or not all(type(index) is int and 0 <= index < len(spans) for index in edit["picked"]):
            raise ValueError("`picked` must list places in `spans`, counted from 0")
        picked = [edit["spans"][index] for index in edit["picked"]]
        source = " ".join(self.texts[span["review_id"]].line(*self.place(span)) for span in picked)
        pieces = _as_changes(edit["text"], source)
        return {"kind": kind, "point": point, "spans": spans, "picked": edit["picked"], "pieces": pieces}

    def span(self, span: Mapping[str, Any], *writers: str) -> list[int]:
        review_id = span["review_id"]
        if review_id not in self.texts:
            raise ValueError(f"a span names the post {review_id!r}, which is not in the thread")
        if self.writers[review_id] not in writers:
            raise ValueError(f"a span in the post {review_id!r} must be in an {' or '.join(writers)}'s text")
        return [self.numbers[review_id], *self.texts[review_id].pack(*self.place(span))]

    def place(self, span: Mapping[str, Any]) -> tuple[int, int]:
        """A span gives `start` and `end`, or a `quote` that stands once in its post."""
        review_id, text = span["review_id"], self.texts[span["review_id"]].text
        if "quote" in span and "start" not in span:
            if (count := text.count(span["quote"])) != 1:
                raise ValueError(f"the quote {span['quote'][:40]!r} stands {count} times in the post {review_id!r}")
            start = text.index(span["quote"])
            end = start + len(span["quote"])
        else:
            start, end = span["start"], span["end"]
        if not (0 <= start < end <= len(text) and text[start:end].strip()):
            raise ValueError(f"the span {start} to {end} is not a passage of the post {review_id!r}")
        if span.get("quote", text[start:end]) != text[start:end]:
            raise ValueError(f"the span {start} to {end} of the post {review_id!r} is not its `quote`")
        return start, end


def _one_of(label: Mapping[str, Any], key: str, allowed: Sequence[Any]) -> Any:
    if label[key] not in allowed:
        raise ValueError(f"`{key}` must be one of {', '.join(map(str, allowed))}; got {label[key]!r:.40}")
    return allowed[allowed.index(label[key])]


def _as_changes(text: str, source: str) -> list[str | list[int]]:
    """An edit mostly copies its source. So it is stored as packed spans of the source, and the words that it adds."""
    words, known = text.split(), source.split()
    pieces: list[str | list[int]] = []
    at = 0
    while at < len(words):
        length, first = max((_common(words[at:], known[start:]), -start) for start in range(len(known)))
        if length:
            pieces.append([len("".join(known[:-first])), len("".join(known[: length - first]))])
        else:
            pieces.append(words[at])
        at += max(length, 1)
    return pieces


def _common(words: list[str], others: list[str]) -> int:
    """How many words both begin with."""
    pairs = zip(words, others, strict=False)
    return next((count for count, (a, b) in enumerate(pairs) if a != b), min(len(words), len(others)))
