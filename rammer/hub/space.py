"""The app as a Gradio Space."""

from importlib import metadata
from pathlib import Path

from rammer import atomic
from rammer.errors import require
from rammer.hub.wheel import distribution, write_wheel

FILES = ("README.md", "app.py", "requirements.txt", "rammer-*.whl", "model", "model/*")
WARNING = (
    "Do not paste confidential reviews here. This page runs on somebody else's computer, and what you enter is sent "
    "there. For reviews under embargo, install Rammer and run `rammer app` on your own."
)
CARD = """\
---
title: Rammer
sdk: gradio
sdk_version: {gradio}
python_version: "3.11"
app_file: app.py
license: apache-2.0
short_description: Digest a peer-review discussion and draft its meta-review
---

# Rammer

**{warning}**
"""
APP = '''\
"""Rammer's app, as a Space."""

import sys
import tempfile
import zipfile
from pathlib import Path

# A Space installs its requirements before it has its other files, so the wheel is unpacked here instead.
HERE, UNPACKED = Path(__file__).parent, tempfile.mkdtemp()
zipfile.ZipFile(HERE / "{wheel}").extractall(UNPACKED)
sys.path.insert(0, UNPACKED)

from rammer.app.server import serve  # noqa: E402

serve({model}, hosted=True)
'''


def export_space(target: Path, checkpoint: str | None = None) -> None:
    """A local checkpoint is copied in; a Hub id is downloaded when the Space first drafts."""
    require("gradio", "app")
    with atomic.replacing_folder(
        target, "a Rammer Space", lambda found: any(found.glob("rammer-*.whl")) and (found / "app.py").is_file(), FILES
    ) as folder:
        model = repr(checkpoint)
        if checkpoint and Path(checkpoint).exists():
            from rammer.checkpoint.export import export

            export(folder / "model", checkpoint)
            model = 'str(HERE / "model")'
        needs = [line for line in distribution().requires or [] if "extra ==" not in line]
        texts = {
            "app.py": APP.format(wheel=write_wheel(folder).name, model=model),
            "README.md": CARD.format(gradio=metadata.version("gradio"), warning=WARNING),
            "requirements.txt": "".join(f"{line}\n" for line in needs),
        }
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8")
