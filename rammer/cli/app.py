"""Open the local web page. It listens on this machine only, and keeps reviews in memory only."""

import argparse

from rammer.cli.inputs import add_model, positive
from rammer.cli.reports import add_no_model
from rammer.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_no_model(parser)
    parser.add_argument("--port", type=positive, help="default: the first free one from 7860")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> int:
    if arguments.model and arguments.no_model:
        raise InputError("--no-model does not go with --model")
    from rammer.app.server import serve

    serve(arguments.model, not arguments.no_model, arguments.port, open_browser=not arguments.no_browser)
    return 0
