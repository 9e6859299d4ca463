"""Show the scores, concerns, replies and disagreements of each thread. All of it is computed or quoted."""

import argparse
import json
import shutil

from rammer.cli.inputs import Inputs, add_threads, say, say_notices
from rammer.cli.reports import add_html, add_no_model, digest_of, load_digester, with_reviews, write_report
from rammer.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_threads(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON object a line")
    form.add_argument("--markdown", action="store_true", help="print Markdown")
    form.add_argument("--outline", action="store_true", help="print the skeleton of a meta-review, in Markdown")
    parser.add_argument("--full", action="store_true", help="print whole passages, every reply and the minor points")
    add_html(parser)
    add_no_model(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs = Inputs(arguments)
    if not (readings := with_reviews(inputs, "digest")):
        return inputs.status
    from rammer.report.digest_text import as_markdown, digest_lines, for_terminal
    from rammer.report.outline import outline

    digester, papers = load_digester(arguments), []
    for number, reading in enumerate(readings, 1):
        if len(readings) > 1:
            say(f"[{number}/{len(readings)}] {reading.thread.paper_id}")
        say_notices(reading)
        try:
            digest = digest_of(reading, digester)
        except InputError as error:
            inputs.fail(InputError(f"{reading.source}: {error}"))
            continue
        lines = digest_lines(digest, arguments.full)
        if arguments.json:
            print(json.dumps(digest.to_json()), flush=True)
        elif arguments.outline or arguments.markdown:
            print(outline(digest) if arguments.outline else as_markdown(lines), end="\n\n", flush=True)
        else:
            print(for_terminal(lines, shutil.get_terminal_size((100, 0)).columns), end="\n\n", flush=True)
        if arguments.html:
            papers.append((digest, None))
    write_report(arguments.html, papers)
    return inputs.status
