"""The card of an export. The embedded checkpoint has a written one; any other gets its own facts."""

import json
from collections import Counter
from importlib import metadata
from pathlib import Path

from rammer.checkpoint import DEFAULT
from rammer.checkpoint.store import RECIPE, TRAINING_IDS
from rammer.readers.venues import split_id
from rammer.report.markdown import escape

TEXT = """\
---
library_name: transformers
pipeline_tag: summarization
tags: [rammer, meta-review, peer-review]
---

# Rammer, trained from {backbone}

Drafts a meta-review from a peer-review discussion. {training} No scores have been measured for this card.

Drafts of such models can invent agreement, score changes and verdicts. Check every statement against the thread, and
read your venue's rule on language models first.

{use}
{citation}"""


def model_card(checkpoint: Path) -> str:
    written = _written_card().read_text(encoding="utf-8")
    if checkpoint.resolve() == DEFAULT.resolve():
        return written
    if (checkpoint / "README.md").is_file():
        return (checkpoint / "README.md").read_text(encoding="utf-8")
    recipe = json.loads((checkpoint / RECIPE).read_bytes()) if (checkpoint / RECIPE).is_file() else {}
    training = "Its training was not recorded."
    if (checkpoint / TRAINING_IDS).is_file():
        ids = (checkpoint / TRAINING_IDS).read_text(encoding="utf-8").splitlines()
        venues = Counter("{} {}".format(*split_id(paper_id)[:2]) for paper_id in ids)
        listed = escape(", ".join(f"{count:,} of {venue}" for venue, count in sorted(venues.items())))
        training = f"It was trained on {len(ids):,} threads ({listed}), listed in `{TRAINING_IDS}`, with `{RECIPE}`."
    sections = {section.split("\n")[0]: f"## {section}" for section in written.split("\n## ")[1:]}
    backbone = escape(Path(recipe.get("backbone", "a BART checkpoint")).name)  # a local path is nobody else's business
    return TEXT.format(backbone=backbone, training=training, use=sections["Use"], citation=sections["Citation"])


def _written_card() -> Path:
    """model_card.md: at the top of a checkout, or among an installed package's data files."""
    checkout = Path(__file__).parents[2]
    if (checkout / "setup.cfg").is_file() and (checkout / "model_card.md").is_file():
        return checkout / "model_card.md"
    return next(Path(str(file.locate())) for file in metadata.files("rammer") or [] if file.name == "model_card.md")
