"""Checkpoints: saving, loading and exporting them. `default/` is the embedded one."""

from pathlib import Path

DEFAULT = Path(__file__).parent / "default"
