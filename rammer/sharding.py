"""Work shared among the processes of a launch and saved as it is done, so that each item is done exactly once."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rammer import atomic
from rammer.errors import InputError

PATIENCE = timedelta(hours=24)  # how long a process that has done its share waits for the others


class Processes:
    """This process's place among those that `accelerate launch` or `torchrun` started. Alone, it needs no torch."""

    def __init__(self, device: str | None = None) -> None:
        self.index, self.count, self.device = 0, 1, device
        if int(os.environ.get("WORLD_SIZE", 1)) > 1:
            import torch
            from accelerate import PartialState

            state = PartialState(cpu=str(device).startswith("cpu") or not torch.cuda.is_available(), timeout=PATIENCE)
            self.index, self.count, self.device = state.process_index, state.num_processes, str(state.device)

    @property
    def is_main(self) -> bool:
        return self.index == 0

    def united(self, mine: Mapping[str, Any]) -> dict[str, Any]:
        """All processes' entries, in every process. Each waits here for the others."""
        if self.count == 1:
            return dict(mine)
        from accelerate.utils import gather_object

        return {key: value for entries in gather_object([dict(mine)]) for key, value in entries.items()}


def key_of(*parts: Any) -> str:
    """A name for a result that changes with everything that it depends on."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def run_once(
    keys: Sequence[str],
    batches: Callable[[], Sequence[Sequence[int]]],
    work: Callable[[list[int]], Sequence[Any]],
    processes: Processes,
    journal: Path | None,
    label: str,
    known: Mapping[str, Any] | None = None,
) -> list[Any]:
    """The result for each key, in every process.

    `batches` groups the indices of all keys, and `work` gives the JSON results of some. Each finished batch is written
    to `journal`, which a later call reads with any number of processes. Machines need not share that folder.
    """
    done = processes.united(_read(journal) | dict(known or {}))
    if all(key in done for key in keys):
        return [done[key] for key in keys]
    pending = [rest for batch in batches() if (rest := [index for index in batch if keys[index] not in done])]
    share = pending[processes.index :: processes.count]
    mine: dict[str, Any] = {}
    with tqdm(desc=label, total=sum(map(len, share)), disable=None if processes.is_main else True) as progress:
        for batch in share:
            results = dict(zip((keys[index] for index in batch), work(batch), strict=True))
            if journal:
                journal.mkdir(parents=True, exist_ok=True)
                atomic.write_text(journal / f"{key_of(list(results))}.part.json", json.dumps(results))
            mine |= results
            progress.update(len(batch))
    done |= processes.united(mine)
    return [done[key] for key in keys]


def forget(journal: Path) -> None:
    """Remove a journal whose results are stored elsewhere."""
    for part in journal.glob("*.part.json*"):
        part.unlink(missing_ok=True)
    with suppress(OSError):  # it is gone already, or holds something else
        journal.rmdir()


def _read(journal: Path | None) -> dict[str, Any]:
    done: dict[str, Any] = {}
    for part in sorted(journal.glob("*.part.json")) if journal else []:
        try:
            done |= json.loads(part.read_bytes())
        except (ValueError, TypeError) as error:
            raise InputError(f"{part}: damaged ({error}); delete it to have its work done again") from None
    return done
