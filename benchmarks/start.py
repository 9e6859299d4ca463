"""The start of the commands that need no model, against `import torch`."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.bench import Bench
from benchmarks.measuring import Row, Timing, race, time_share
from rammer.bundled import EXAMPLE, bundled


def on_cpu(bench: Bench) -> Iterator[Row]:
    commands = {
        "import torch": ["-c", "import torch"],
        "rammer --help": ["-m", "rammer", "--help"],
        "rammer show": ["-m", "rammer", "show", str(bundled(EXAMPLE))],
    }
    run = partial(subprocess.run, check=True, capture_output=True)
    rivals = {name: partial(run, [sys.executable, *arguments]) for name, arguments in commands.items()}
    for rival in rivals.values():
        rival()
    # The memory of these is their own processes'.
    torch, *ours = (Timing(timing.seconds) for timing in race(rivals, bench.repeats).values())
    for name, timing in zip(list(commands)[1:], ours, strict=True):
        yield time_share(name, "import torch", timing, torch, 0.5)
