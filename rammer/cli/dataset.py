"""Download, build and describe the PeerSum dataset."""

import argparse

from rammer.cli import dataset_build, dataset_download, dataset_stats
from rammer.cli.inputs import add_commands


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_commands(parser, {"build": dataset_build, "stats": dataset_stats, "download": dataset_download})
