"""Writing files and folders so that a kill or a failure leaves the earlier one whole."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rammer.errors import InputError


def write_text(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", newline="\n")
    partial.replace(path)


@contextmanager
def replacing_folder(target: Path, kind: str, is_kind: Callable[[Path], bool], own: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder that takes `target`'s place if the block ends well.

    An existing `target` must be empty or pass `is_kind`. Its entries that match a pattern in `own` go; others, such
    as a `.git` folder or the user's notes, stay.
    """
    target = target.resolve()
    partial, earlier = (target.with_name(f".{target.name}.{stage}") for stage in ("partial", "earlier"))
    if earlier.exists():  # an earlier run was killed while it swapped the folders
        if target.exists():
            _retire(earlier, target, own)
        else:
            earlier.rename(target)
    if target.exists() and not (target.is_dir() and (not os.listdir(target) or is_kind(target))):
        raise InputError(f"{target}: exists and is not {kind}, so it was left alone; name a new or empty folder")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        if target.exists():
            target.rename(earlier)
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    if earlier.exists():
        _retire(earlier, target, own)


def _retire(earlier: Path, target: Path, own: Sequence[str]) -> None:
    for entry in earlier.iterdir():
        if not (target / entry.name).exists() and not any(map(entry.match, own)):
            entry.rename(target / entry.name)
    shutil.rmtree(earlier)
