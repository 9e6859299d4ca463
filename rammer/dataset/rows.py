"""What a row of PeerSum is: its columns, its split, and which threads qualify."""

import hashlib
from dataclasses import replace
from typing import Any

import pyarrow as pa

from rammer.dataset.labels.store import GRADES, OPENINGS
from rammer.readers.venues import split_id
from rammer.thread.record import COLUMNS, to_record
from rammer.thread.thread import Thread

SPLITS = ("train", "validation", "test")
OFFICIAL, POINTS = "official", "points"
CONFIGS = ("all", "conflict", "non-conflict", OFFICIAL, POINTS)
LABEL_OF = {"train": "train", "validation": "val", "test": "test"}  # as the PeerSum authors write them
LABELS = {"train": "train", "val": "validation", "valid": "validation", "validation": "validation", "test": "test"}
SCALE = pa.struct([(name, pa.float64()) for name in ("low", "high", "accept_line")])
REVIEW = pa.struct(
    [
        *((name, pa.string()) for name in ("review_id", "writer", "comment")),
        ("rating", pa.float64()),
        ("confidence", pa.float64()),
        *((name, pa.string()) for name in ("reply_to", "alias", "title")),
        ("created", pa.int64()),
        ("rated", pa.bool_()),
        ("orphan", pa.bool_()),
        ("type", pa.string()),
    ]
)
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("paper_id", "paper_title", "paper_abstract", "paper_acceptance")),
        ("meta_review", pa.string()),
        ("label", pa.string()),
        ("rating_scale", SCALE),
        ("confidence_scale", SCALE),
        ("reviews", pa.list_(REVIEW)),
        ("venue", pa.string()),
        ("year", pa.int32()),
        ("accepted", pa.bool_()),
        ("conflict", pa.bool_()),
    ]
)
SPANS = pa.list_(pa.struct([("review_id", pa.string()), ("start", pa.int32()), ("end", pa.int32())]))
POINT = pa.struct(
    [
        *((name, pa.string()) for name in ("kind", "aspect")),
        ("weight", pa.int32()),
        *((name, SPANS) for name in ("raised", "reply", "after", "against")),
        *((name, pa.string()) for name in ("reply_state", "after_state", "text", "reply_text")),
    ]
)
EDIT = pa.struct(
    [
        *((name, pa.string()) for name in ("paper_id", "kind")),
        ("point", pa.int32()),
        ("spans", SPANS),
        ("sentences", pa.list_(pa.string())),
        ("picked", pa.list_(pa.int32())),
        ("text", pa.string()),
    ]
)
LABELLED = [("about", pa.string()), ("points", pa.list_(POINT)), ("minor", SPANS), ("edits", pa.list_(EDIT))]
LABELLED += [(name, SPANS) for name in (*GRADES, *OPENINGS)]


def schema_of(config: str, whole_scores: bool = True) -> pa.Schema:
    """The authors' scores are integers. So are those of `official`, unless a venue has half points."""
    if config == POINTS:
        return pa.schema([*SCHEMA, *LABELLED])
    if config != OFFICIAL:
        return SCHEMA
    score = pa.int64() if whole_scores else pa.float64()
    lists = [
        (column, pa.list_(score if key in ("rating", "confidence") else pa.string())) for column, key in COLUMNS.items()
    ]
    return pa.schema([*(field for field in SCHEMA if field.name != "reviews"), *lists])


def identity(paper_id: str) -> str:
    """What tells one forum from another. OpenReview's ids are unique across venues; a paper number is not."""
    forum = split_id(paper_id)[2]
    return paper_id if forum.isdigit() or len(forum) < 8 else forum


def forum_id(thread: Thread) -> str:
    return split_id(thread.paper_id)[2]


def split_of(thread: Thread) -> str:
    """The authors' label if there is one. Otherwise a hash of the forum id, so that adding a venue moves nothing."""
    if thread.label:
        if thread.label.lower() not in LABELS:
            raise ValueError(f"thread {thread.paper_id!r}: `label` must be train, val or test, got {thread.label!r}")
        return LABELS[thread.label.lower()]
    return hash_split(thread)


def hash_split(thread: Thread) -> str:
    bucket = int(hashlib.sha256(b"peersum:" + forum_id(thread).encode()).hexdigest(), 16) % 10
    return {8: "validation", 9: "test"}.get(bucket, "train")


def reason_to_leave_out(thread: Thread, allow_unrated: bool = False) -> str | None:
    if not thread.meta_review.strip():
        return "no meta-review"
    if allow_unrated:
        return None if thread.posts else "no posts"
    return None if thread.ratings else "no rated review"


def with_workshop_accepted(thread: Thread) -> Thread:
    """The PeerSum authors' code counts an invitation to the workshop as an acceptance."""
    words = thread.decision.lower()
    return replace(thread, decision="Accept") if "workshop" in words and "reject" not in words else thread


def to_row(thread: Thread) -> dict[str, Any]:
    venue, year, _ = split_id(thread.paper_id)
    record = to_record(thread)
    return record | {
        "reviews": [{name: review[name] for name in REVIEW.names} for review in record["reviews"]],
        "venue": venue,
        "year": year,
        "accepted": thread.accepted,
        "conflict": thread.is_conflict,
    }


def to_official(row: dict[str, Any]) -> dict[str, Any]:
    """The row as the authors' copy on the Hub has it, with the posts as parallel lists."""
    lists = {column: [review[key] for review in row["reviews"]] for column, key in COLUMNS.items()}
    return {key: value for key, value in row.items() if key != "reviews"} | lists


def configs_of(row: dict[str, Any]) -> tuple[str, str]:
    return "all", "conflict" if row["conflict"] else "non-conflict"
