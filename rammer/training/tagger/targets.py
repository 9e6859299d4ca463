"""A thread's labels, from character spans to the rows that the network reads."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from rammer.dataset.labels.store import GRADES, OPENINGS
from rammer.digest.point import AFTER_STATES, ASPECTS, DECIDING, REPLY_STATES
from rammer.tagging.learned.sentence_network import PARTNERS
from rammer.tagging.learned.sheet import Row
from rammer.thread.thread import ABSTRACT_ID

Span = Mapping[str, Any]


def targets_of(record: Mapping[str, Any], rows: Sequence[Row]) -> dict[str, Tensor]:
    """Masks are [points, sentences] and classes [points]. A last, empty point keeps a thread without any usable."""
    by_post: dict[str, list[tuple[int, Row]]] = {}
    for number, row in enumerate(rows):
        by_post.setdefault(row.post.id, []).append((number, row))

    def mask(spans: Sequence[Span]) -> Tensor:
        found = torch.zeros(len(rows), dtype=torch.bool)
        for span in spans:
            for number, row in by_post.get(span["review_id"] or ABSTRACT_ID, ()):
                if row.start < span["end"] and span["start"] < row.end:
                    found[number] = True
        return found

    def masks(lists: Sequence[Sequence[Span]]) -> Tensor:
        return torch.stack([mask(spans) for spans in (*lists, ())])

    def classes(name: str, values: Sequence[object]) -> Tensor:
        return torch.tensor([*(values.index(p[name]) if p.get(name) else 0 for p in points), 0])

    points, edits = record["points"], record.get("edits", [])
    picks = {(edit["kind"], edit["point"]): [edit["spans"][i] for i in edit["picked"]] for edit in edits}
    offered, fallback = [span for edit in edits for span in edit["spans"]], 1
    if _is_all_edits(record):
        offered, fallback = offered + [span for point in points for span in (*point["raised"], *point["reply"])], 0
    firsts = [list({span["review_id"]: span for span in reversed(point["raised"])}.values()) for point in points]
    return {
        **{name: masks([point[name] for point in points]) for name in ("raised", "reply", "after", "against")},
        "key": masks(firsts),
        "reply_key": masks([picks.get(("reply", i)) or p["reply"][:fallback] for i, p in enumerate(points)]),
        "after_key": masks([point["after"][:1] for point in points]),
        "praises": torch.tensor([*(point["kind"] == "strength" for point in points), False]),
        "deciding": torch.tensor([*(point["weight"] == DECIDING for point in points), False]),
        "aspect": classes("aspect", ASPECTS),
        "reply_state": classes("reply_state", REPLY_STATES),
        "after_state": classes("after_state", AFTER_STATES),
        "minor": mask(record["minor"]),
        **{name: mask(record.get(name, [])) for name in (*GRADES, *OPENINGS)},
        "offered": mask(offered),
        "picked": mask([span for spans in picks.values() for span in spans]),
        "partner": _partners([mask(spans).nonzero()[:, 0].tolist() for spans in picks.values()], len(rows)),
    }


def _is_all_edits(record: Mapping[str, Any]) -> bool:
    """Whether its points are worded as edits. Then a point has no edit only if none of its sentences would do."""
    own = [edit for edit in record.get("edits", []) if edit["kind"] in ("concern", "strength")]
    return bool(own) and all(edit["text"] == record["points"][edit["point"]]["text"] for edit in own)


def _partners(picks: Sequence[Sequence[int]], count: int) -> Tensor:
    """For each picked row, the class in `PARTNERS` of the row that was picked with it."""
    classes = torch.zeros(count, dtype=torch.long)
    for rows in picks:
        for row, other in zip(rows, reversed(rows), strict=True):
            classes[row] = PARTNERS.index(other - row) if other - row in PARTNERS else len(PARTNERS)
    return classes
