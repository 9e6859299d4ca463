"""The labelled threads of a built dataset, through pyarrow alone: a training machine need not have `datasets`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from rammer.dataset.jsonfile import read_json
from rammer.dataset.rows import POINTS, SPLITS
from rammer.errors import InputError
from rammer.readers import files
from rammer.readers.manifest import is_built_dataset, read_manifest
from rammer.readers.venues import split_id
from rammer.thread.record import from_record
from rammer.thread.thread import Thread


def load_labelled(folder: str | Path, split: str) -> list[dict[str, Any]]:
    """The records of a split with the columns that docs/labels.md lists, in order of forum id.

    A point has `reply_state`, `reply_text` and `after_state` only where they apply.
    """
    if split not in SPLITS:
        raise InputError(f"the split must be one of {', '.join(SPLITS)}, got {split!r}")
    listed = read_manifest(Path(folder))["files"].get(POINTS)
    if not listed:
        raise InputError(f"{folder}: has no labelled threads; build it from dumps that hold some (see docs/labels.md)")
    records = _parquet_rows(Path(folder) / listed[split]) if split in listed else []
    return sorted(records, key=lambda record: split_id(record["paper_id"])[2])


def load_edits(folder: str | Path, split: str) -> list[dict[str, Any]]:
    """The edits of all those threads: `paper_id`, `kind`, `point`, `spans`, `sentences`, `picked` and `text`."""
    return [edit for record in load_labelled(folder, split) for edit in record["edits"]]


def read_labelled(path: str, split: str | None = None) -> Iterator[tuple[Thread, dict[str, Any]]]:
    """Each thread and its record, from a built dataset (only its `split` is read) or from records with `points`."""
    for place, record in _records(path, split):
        if not isinstance(record, dict) or not isinstance(record.get("points"), list) or "reviews" not in record:
            raise InputError(f"{place}: not a labelled thread; give a built dataset, or records that have `points`")
        try:
            thread = from_record(record)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
        yield thread, record


def _records(path: str, split: str | None) -> Iterator[tuple[str, Any]]:
    if is_built_dataset(Path(path)):
        yield from ((path, record) for name in SPLITS if split in (None, name) for record in load_labelled(path, name))
        return
    for source in files.expand(path):
        if source.endswith(".parquet"):
            yield from ((source, record) for record in _parquet_rows(Path(source)))
        else:
            yield from read_json(source)


def _parquet_rows(file: Path) -> Iterator[dict[str, Any]]:
    """The rows of a Parquet file, if it has points."""
    try:
        with pq.ParquetFile(file) as opened:
            rows = opened.read().to_pylist() if "points" in opened.schema_arrow.names else []
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: not readable as Parquet: {error}") from None
    for row in rows:
        points = [{key: value for key, value in point.items() if value is not None} for point in row["points"]]
        yield row | {"points": points}
