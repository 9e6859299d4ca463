"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence


def escape(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&!#$~])", r"\\\1", " ".join(text.split()))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else escape(str(cell)) for cell in cells) + " |"

    return "\n".join([line(headings), "|" + "---|" * len(headings), *map(line, rows)])
