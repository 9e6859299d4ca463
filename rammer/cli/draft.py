"""Draft a meta-review for each thread. It runs on this machine; the first use downloads the 1.6 GB backbone."""

import argparse
import json
import time
from dataclasses import asdict

from rammer.cli.inputs import Inputs, add_threads, positive, say, say_notices
from rammer.errors import InputError
from rammer.report.terminal import one_line, safe

CAUTION = (
    "Drafts are unchecked model text, and can invent agreement, score changes and verdicts. "
    "Some venues forbid generated drafts, or any language model: read your venue's rule."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_threads(parser)
    parser.add_argument("--decision", type=str.lower, choices=("accept", "reject"), help="steer the draft towards it")
    parser.add_argument("--model", metavar="M", help="a checkpoint's folder or Hub id (default: the embedded one)")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument("--max-input-tokens", type=positive, metavar="N", help="read at most N tokens (default: 16384)")
    parser.add_argument("--device", help="a torch device (default: cuda if there is one, otherwise cpu)")


def run(arguments: argparse.Namespace) -> int:
    inputs = Inputs(arguments)
    readings = []
    for reading in inputs:
        if reading.thread.posts:
            readings.append(reading)
        else:
            say_notices(reading)
            inputs.fail(InputError(f"{reading.source}: {reading.thread.paper_id} has no reviews to draft from"))
    if not readings:
        return inputs.status

    say("Loading the model")
    from rammer.drafting import Drafter

    drafter = Drafter(arguments.model, arguments.device)
    say(CAUTION)
    for number, reading in enumerate(readings, 1):
        thread, start = reading.thread, time.monotonic()
        say(f"[{number}/{len(readings)}] {thread.paper_id}: drafting from {len(thread.documents)} documents")
        say_notices(reading)
        try:
            draft = drafter.draft(thread, arguments.decision, arguments.max_input_tokens)
        except ValueError as error:
            inputs.fail(InputError(f"{reading.source}: {error}"))
            continue
        for cut in draft.cuts:
            say(f"{thread.paper_id}: cut {cut.name} ({cut.review_id}) to {cut.kept:,} of {cut.total:,} tokens")
        if draft.unfinished:
            say(f"{thread.paper_id}: the draft reached the limit on its length, and stops unfinished")
        if thread.is_split:
            ratings = ", ".join(f"{rating:g}" for rating in thread.ratings)
            say(f"{thread.paper_id}: the reviewers are split (ratings {ratings}); distrust any claim that they agree")
        say(f"[{number}/{len(readings)}] done in {time.monotonic() - start:.0f} s")
        if arguments.json:
            print(json.dumps(asdict(draft)), flush=True)
        elif len(readings) == 1:
            print(safe(draft.meta_review), flush=True)
        else:
            print(one_line(f"# {thread.paper_id} {thread.title}"), safe(draft.meta_review), "", sep="\n", flush=True)
    return inputs.status
