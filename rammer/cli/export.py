"""Write a self-contained Hub repository. It loads with transformers alone, through trust_remote_code."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="new, empty, or an earlier export")
    parser.add_argument("--model", metavar="M", help="a checkpoint's folder or Hub id (default: the embedded one)")


def run(arguments: argparse.Namespace) -> int:
    from rammer.checkpoint.export import export

    export(arguments.folder, arguments.model)
    print(arguments.folder)
    return 0
