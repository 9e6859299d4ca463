"""Files that stand outside the package in a checkout, and among its data files once it is installed."""

from importlib import metadata
from pathlib import Path

BUNDLED = MODEL_CARD, EXAMPLE = "model_card.md", "examples/thread.txt"


def bundled(path: str) -> Path:
    root, name = Path(__file__).parents[1], Path(path).name
    if (root / "setup.cfg").is_file() and (root / path).is_file():
        return root / path
    installed = (Path(str(file.locate())) for file in metadata.files("rammer") or [] if file.name == name)
    return next(installed)
