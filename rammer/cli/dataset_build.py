"""Build PeerSum from threads. The result is a folder of Parquet files that load_dataset opens."""

import argparse
import json
from pathlib import Path

from rammer.cli.inputs import add_threads, fail, positive, say
from rammer.errors import InputError
from rammer.readers import Audience, ReadOptions
from rammer.report.terminal import counted, one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_threads(parser, keep_later=False)
    parser.add_argument("--out", type=Path, default=Path("peersum"), help="the folder to write (default: peersum)")
    parser.add_argument(
        "--splits-from", metavar="FILE", help="take each forum's split from the `label` in these records"
    )
    parser.add_argument("--processes", type=positive, default=1, metavar="N", help="read N files at once (default: 1)")
    parser.add_argument("--skip-bad", action="store_true", help="replace an earlier build even if some input is bad")
    parser.add_argument(
        "--push-to-hub", metavar="REPO", help="then upload it as this Hub dataset, private if it is new"
    )
    parser.add_argument("--json", action="store_true", help="print the manifest instead of a summary")


def run(arguments: argparse.Namespace) -> int:
    from rammer.dataset.build import build, push

    if arguments.push_to_hub and arguments.include_private:
        raise InputError("--push-to-hub would upload the confidential notes that --include-private reads")
    options = ReadOptions(Audience.COMMITTEE if arguments.include_private else Audience.PUBLIC, arguments.scale)
    splits_from = [arguments.splits_from] if arguments.splits_from else []
    built = build(arguments.threads, arguments.out, options, splits_from, arguments.processes, arguments.skip_bad, True)
    manifest = built.manifest
    if arguments.json:
        print(json.dumps(manifest))
    else:
        print(one_line(f"{arguments.out}: {counted(manifest['samples']['all'])}"))
        print(one_line(f"venues: {counted(manifest['venues'])}"))
        for remark, count in manifest["remarks"].items():
            print(one_line(f"{count:,} forums: {remark}"))
        for kind in ("forums", "notes"):
            print(f"{kind} left out: {counted(manifest[f'{kind}_left_out']) or 'none'}")
    fail(InputError(*built.errors))
    if built.errors and not arguments.skip_bad:
        say(f"{arguments.out} was built without that input" + (", and not uploaded" if arguments.push_to_hub else ""))
        return 2
    if arguments.push_to_hub:
        say(f"uploaded to {push(arguments.out, arguments.push_to_hub)}")
    return 0
