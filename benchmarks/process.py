"""Run `rammer` as a user would, and measure it. Linux and macOS."""

import os
import subprocess
import sys
import time
from pathlib import Path


def measure_command(*arguments: str | Path) -> tuple[float, float]:
    """Seconds, and peak resident memory in GB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "rammer", *map(str, arguments)], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"rammer {arguments[0]} failed")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
