"""What `digest`, `draft` and `check` share: the choice of models, warnings, and the HTML report."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rammer import atomic
from rammer.cli.inputs import Inputs, say, say_notices
from rammer.errors import InputError
from rammer.readers import Reading

if TYPE_CHECKING:
    from rammer.composing import CheckedDraft
    from rammer.digest import Digest, Digester


def add_no_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-model", action="store_true", help="use rules alone: no model runs, and none is downloaded"
    )


def add_html(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--html", type=_report_path, metavar="FILE", help="also write one report on all the threads")


def _report_path(text: str) -> Path:
    """Checked before the work, which can take minutes."""
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{path}: expected a file in a folder that exists")
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as stream:
            if b"<html" not in stream.read(500).lower():
                raise argparse.ArgumentTypeError(f"{path}: exists and is not an HTML file, so it was left alone")
    return path


def with_reviews(inputs: Inputs, verb: str) -> list[Reading]:
    readings = []
    for reading in inputs:
        if reading.thread.posts:
            readings.append(reading)
        else:
            say_notices(reading)
            inputs.fail(InputError(f"{reading.source}: {reading.thread.paper_id} has no reviews to {verb}"))
    return readings


def load_digester(arguments: argparse.Namespace) -> "Digester":
    from rammer.digest import Digester

    return Digester(use_model=not arguments.no_model)


def digest_of(reading: Reading, digester: "Digester") -> "Digest":
    digest = digester.digest(reading.thread)
    for warning in digest.warnings:
        say(f"{reading.thread.paper_id}: {warning}")
    digest.warnings[:0] = reading.notices  # a report's reader has not seen the terminal
    return digest


def write_report(path: Path | None, papers: Sequence[tuple["Digest", "CheckedDraft | None"]]) -> None:
    if path and papers:
        from rammer.report.html import report

        atomic.write_text(path, report(papers))
        say(f"Wrote {path}")
