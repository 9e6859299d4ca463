"""The rows of a run as a table, JSON and a plot."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from textwrap import fill
from typing import Any

from benchmarks.measuring import Row, Timing
from rammer import atomic
from rammer.report.plots import new_figure, save
from rammer.report.tables import Table, render


def table(rows: Sequence[Row], machine: dict[str, Any]) -> str:
    def timing(found: Timing | None) -> str:
        if found is None:
            return ""
        return f"{median(found.seconds):.3g} s (n={len(found.seconds)})" + (
            f", {found.peak:.2f} GB" if found.peak else ""
        )

    def cells(row: Row) -> list[str]:
        spread = "{:.2f} to {:.2f}".format(*row.spread) if row.spread else ""
        target = "" if row.met is None else f">= {row.at_least:.3g}" if row.at_least else f"<= {row.at_most:.3g}"
        verdict = {True: "met", False: "MISSED", None: ""}[row.met]
        return [row.work, f"{row.value:.2f} {row.measure}", spread, target, verdict, timing(row.ours), timing(row.peer)]

    headings = ["Work", "Result", "Spread", "Target", "", "Ours", "Peer"]
    title = ", ".join(f"{name} {value}" for name, value in machine.items())
    return render([Table(title, headings, list(map(cells, rows)))], [], "text")


def write(rows: Sequence[Row], machine: dict[str, Any], folder: Path) -> None:
    stored = {"machine": machine, "rows": [asdict(row) | {"met": row.met} for row in rows]}
    atomic.write_text(folder / "results.json", json.dumps(stored, indent=2) + "\n")
    if find_spec("matplotlib") and (aimed := [row for row in rows if row.met is not None and row.value > 0]):
        _plot(aimed, folder / "results.png")


def _plot(rows: Sequence[Row], path: Path) -> None:
    figure = new_figure(11, 1.2 + 0.6 * len(rows))
    panel = figure.subplots()
    for place, row in enumerate(rows):
        values = [max(value, 1e-9) for value in (row.value, *(row.spread or ()))]
        margins = [value / row.at_least if row.at_least else (row.at_most or 1) / value for value in values]
        panel.plot([min(margins), max(margins)], [place, place], color="grey")
        panel.plot(margins[0], place, "o" if row.met else "x", color="tab:blue" if row.met else "tab:red")
    panel.axvline(1, color="black", linewidth=1)
    labels = [f"{fill(row.work, 80)}\n{row.value:.2f} {row.measure}" for row in rows]
    panel.set_yticks(range(len(rows)), labels, fontsize=8)
    panel.set(xscale="log", xlabel="times better than the target, with the spread", ylim=(len(rows) - 0.5, -0.5))
    save(figure, path)
