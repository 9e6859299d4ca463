"""Tables as aligned text, Markdown or LaTeX. Every cell stays text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rammer.report import markdown
from rammer.report.terminal import one_line

LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


def render(tables: Iterable[Table], notes: Iterable[str], form: str) -> str:
    """`form` is "text", "markdown" or "latex"."""
    one, note = {"text": (_text, "{}"), "markdown": (_markdown, "- {}"), "latex": (_latex, "% {}")}[form]
    lines = [markdown.escape(one_line(line)) if form == "markdown" else one_line(line) for line in notes]
    return "\n\n".join([*map(one, tables), "\n".join(map(note.format, lines))]).strip()


def _cells(table: Table) -> list[list[str]]:
    return [list(map(one_line, row)) for row in (table.headings, *table.rows)]


def _text(table: Table) -> str:
    rows = _cells(table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join([one_line(table.title), *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)])


def _markdown(table: Table) -> str:
    headings, *rows = _cells(table)
    return f"**{markdown.escape(one_line(table.title))}**\n\n{markdown.table(headings, rows)}"


def _latex(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\~^<>|\[\]*&%$#_{}]", lambda match: LATEX.get(match[0], "\\" + match[0]), text)

    headings, *rows = (" & ".join(map(escape, row)) + r" \\" for row in _cells(table))
    opening = [r"\begin{table*}", rf"\caption{{{escape(one_line(table.title))}}}"]
    opening.append(rf"\begin{{tabular}}{{{'l' * len(table.headings)}}}")
    return "\n".join([*opening, r"\hline", headings, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table*}"])
