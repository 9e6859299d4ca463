"""Train a model from a recipe. Run the same command again to resume after an interruption."""

import argparse
import sys
from contextlib import redirect_stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", metavar="RECIPE", help="a TOML file, or a built-in recipe, such as default or paper-led")
    parser.add_argument(
        "overrides",
        nargs=argparse.REMAINDER,
        metavar="KEY=VALUE",
        help="such as dataset=peersum, use_lora=false or trainer.learning_rate=1e-4",
    )


def run(arguments: argparse.Namespace) -> int:
    from rammer.training.recipe import load_recipe

    recipe = load_recipe(arguments.recipe, arguments.overrides)

    from rammer.training.run import train

    with redirect_stdout(sys.stderr):  # the Trainer prints its progress
        folder = train(recipe)
    print(folder)
    return 0
