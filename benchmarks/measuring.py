"""Timing rivals in turns, their peak memory, and a row of results."""

import ctypes
import gc
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import torch

CPU = torch.device("cpu")
ENOUGH = 100  # seconds, after which a rival is not run again


@dataclass
class Timing:
    seconds: list[float] = field(default_factory=list)
    peak: float | None = None  # GB beyond what was held before


@dataclass(frozen=True)
class Row:
    """`value` comes from the median times, and `spread` from the most and least favourable runs."""

    work: str
    measure: str
    value: float
    spread: tuple[float, float] | None = None
    at_least: float | None = None
    at_most: float | None = None
    ours: Timing | None = None
    peer: Timing | None = None

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most


def ratio(above: Timing, below: Timing) -> tuple[float, tuple[float, float]]:
    a, b = above.seconds, below.seconds
    return median(a) / median(b), (min(a) / max(b), max(a) / min(b))


def speed_up(work: str, name: str, ours: Timing, peer: Timing, at_least: float | None) -> Row:
    return Row(work, f"times as fast as {name}", *ratio(peer, ours), at_least=at_least, ours=ours, peer=peer)


def time_share(work: str, name: str, ours: Timing, peer: Timing, at_most: float | None) -> Row:
    return Row(work, f"times the time of {name}", *ratio(ours, peer), at_most=at_most, ours=ours, peer=peer)


def race(rivals: Mapping[str, Callable[[], object]], repeats: int, device: torch.device = CPU) -> dict[str, Timing]:
    """Run each in turn, so that a slow spell of the machine falls on all. Warm them up first."""
    timings = {name: Timing() for name in rivals}
    for _ in range(repeats):
        for name, timing in timings.items():
            if sum(timing.seconds) < ENOUGH:
                before, start = held(device), _now(device)
                rivals[name]()
                timing.seconds.append(_now(device) - start)
                if before is not None:
                    timing.peak = max(timing.peak or 0, _peak(device) - before)
    return timings


def _now(device: torch.device) -> float:
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter()


def held(device: torch.device = CPU) -> float | None:
    """The GB in use, from which the peak now starts again. None on a CPU outside Linux."""
    gc.collect()
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        return _peak(device)
    with suppress(OSError, AttributeError):
        ctypes.CDLL("libc.so.6").malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        return _peak(device)
    return None


def _peak(device: torch.device) -> float:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device) / 1e9
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e9


def check(is_right: object, what: str) -> None:
    if not is_right:
        raise SystemExit(f"check failed, so nothing was timed: {what}")
