"""The dataset card. Its YAML block is what tells `load_dataset` the configs and files."""

import json
from collections.abc import Mapping
from typing import Any

from rammer.dataset.rows import SPLITS
from rammer.report.markdown import table

TEXT = """\
# PeerSum

Meta-reviews with the discussions that they summarise: the paper's abstract, the reviews, and every reply written
before the meta-review. Built by Rammer {rammer_version}; format version {format_version}.

```python
from datasets import load_dataset

load_dataset("peersum")              # this folder's path, or its name on the Hub
load_dataset("peersum", "conflict")  # two official ratings differ by 4 or more on a 1-10 scale
```

## Samples

{samples}

{venues}

A forum's split is `sha256("peersum:" + forum id) mod 10`: 0-7 train, 8 validation, 9 test. A row whose `label` is
set keeps the split that the PeerSum authors gave it.

## Sources

{sources}

{left_out}

## Licence and credit

{licence}

PeerSum was designed by Miao Li, Eduard Hovy and Jey Han Lau: "Summarizing Multiple Documents with Conversational
Structure for Meta-Review Generation", Findings of EMNLP 2023, arXiv:2305.01498. This is a rebuild, not their release.
"""
PUBLIC = (
    "Reviews and comments belong to their writers. Those published on OpenReview are CC BY 4.0 under its terms, and "
    "its metadata is CC0. Text from any other source keeps that source's terms: check them before you share this."
)
PRIVATE = "**This build includes notes that are not public.** They belong to their writers. Do not share it."


def dataset_card(manifest: Mapping[str, Any]) -> str:
    metadata = {
        "pretty_name": "PeerSum",
        "license": "cc-by-4.0" if manifest["public_only"] else "other",
        "language": ["en"],
        "task_categories": ["summarization"],
        "format_version": manifest["format_version"],
    }
    lines = [f"{key}: {json.dumps(value)}" for key, value in metadata.items()] + ["configs:"]
    for config, splits in manifest["files"].items():
        lines += [f"- config_name: {config}", *(["  default: true"] if config == "all" else []), "  data_files:"]
        lines += [f"  - {{split: {split}, path: {path}}}" for split, path in splits.items()]

    counts = [[config, *(splits.get(split, 0) for split in SPLITS)] for config, splits in manifest["samples"].items()]
    left_out = [[kind, *pair] for kind in ("forums", "notes") for pair in manifest[f"{kind}_left_out"].items()]
    if manifest["bad_inputs"]:
        left_out.append(["inputs", "could not be read", manifest["bad_inputs"]])
    sources = [[source] for source in manifest["sources"]]
    if len(sources) > 50:
        sources[50:] = [[f"and {len(sources) - 50} more, listed in the manifest"]]
    text = TEXT.format(
        rammer_version=manifest["rammer_version"],
        format_version=manifest["format_version"],
        samples=table(["Config", *SPLITS], counts),
        venues=table(["Venue", "Samples"], manifest["venues"].items()),
        sources=table(["File"], sources),
        left_out=table(["Left out", "Reason", "Count"], left_out) if left_out else "Nothing was left out.",
        licence=PUBLIC if manifest["public_only"] else PRIVATE,
    )
    return "\n".join(["---", *lines, "---", "", text])
