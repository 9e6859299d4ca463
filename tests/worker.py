"""One process of a launch. It runs `rammer` commands in turn, notes what it drafts and scores, and can be killed."""

import json
import os
import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path

from accelerate import DistributedType, state

from rammer.cli import main
from rammer.drafting import Drafter
from rammer.evaluation.plain import Rouge
from rammer.training.trainer import RammerTrainer

plan, rank = json.loads(sys.argv[1]), os.environ["RANK"]
draft_batch, score_one, training_step = Drafter.draft_batch, Rouge.score_one, RammerTrainer.training_step


def note(kind, threads):
    with Path(f"{kind}-{rank}.log").open("a") as log:
        log.writelines(f"{thread.paper_id}\n" for thread in threads)


def noted_batch(self, threads, *rest):
    note("drafted", threads)
    return draft_batch(self, threads, *rest)


def noted_score(self, row, thread):
    note("scored", [thread])
    return score_one(self, row, thread)


def mortal_step(self, *arguments, **more):
    if self.state.global_step == plan.get("kill_at") and self.args.output_dir == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if "fsdp" in self.args.output_dir:
        assert any(type(parameter).__name__ == "DTensor" for parameter in self.model.parameters())
    return training_step(self, *arguments, **more)


def sharding_on_cpus(self, *arguments, fsdp_plugin=None, initialise=state.AcceleratorState.__init__, **more):
    """accelerate turns FSDP on only for GPUs, though the same code runs on CPUs."""
    initialise(self, *arguments, fsdp_plugin=fsdp_plugin, **more)
    if fsdp_plugin is not None:
        self.distributed_type, self.fsdp_plugin = DistributedType.FSDP, fsdp_plugin
        state.PartialState().distributed_type = DistributedType.FSDP


Drafter.draft_batch, Rouge.score_one, RammerTrainer.training_step = noted_batch, noted_score, mortal_step
state.AcceleratorState.__init__ = sharding_on_cpus
for command in plan["commands"]:
    with Path(f"{command[0]}-{rank}.out").open("w") as out, redirect_stdout(out):
        assert main(command) == 0
