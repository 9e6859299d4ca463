"""The dataset card. Its YAML block is what tells `load_dataset` the configs and files."""

import json
from collections.abc import Mapping
from typing import Any

from rammer.dataset.rows import OFFICIAL, POINTS, SPLITS
from rammer.report.markdown import table

DESCRIPTION = (
    "Meta-reviews with the peer-review discussions that they summarise. A rebuild of PeerSum (Li, Hovy and Lau, 2023)."
)
DESCRIPTIONS = {
    OFFICIAL: f"{DESCRIPTION} It has the columns of the authors' copy on the Hub, and one split: filter by `label`.",
    POINTS: "Peer-review discussions with their strengths, concerns, replies and disagreements marked.",
}
MODEL_LABELLED = "Rammer's labels are model-labelled: a language model wrote them, and no person checked them."
CITATION = """\
@inproceedings{li2023peersum,
  title = {Summarizing Multiple Documents with Conversational Structure for Meta-Review Generation},
  author = {Li, Miao and Hovy, Eduard and Lau, Jey Han},
  booktitle = {Findings of the Association for Computational Linguistics: EMNLP 2023},
  year = {2023},
  eprint = {2305.01498},
  archivePrefix = {arXiv}
}"""
TEXT = """\
# PeerSum

Meta-reviews with the discussions that they summarise: the paper's abstract, the reviews, and every reply written
before the meta-review. Built by Rammer {rammer_version}; format version {format_version}.

```python
from datasets import load_dataset

load_dataset("peersum")              # this folder's path, or its name on the Hub
load_dataset("peersum", "conflict")  # two official ratings differ by 4 or more on a 1-10 scale
load_dataset("peersum", "official")  # the columns of the authors' Hub copy; one split, so filter by `label`
```

## Samples

{samples}

{venues}

A forum's split is `sha256("peersum:" + forum id) mod 10`: 0-7 train, 8 validation, 9 test. A record that came with a
`label` keeps that split. In every row, `label` is `train`, `val` or `test`.

{settings}{points}## Sources

{sources}

{left_out}

## Licence and credit

{licence}

PeerSum was designed by Miao Li, Eduard Hovy and Jey Han Lau: "Summarizing Multiple Documents with Conversational
Structure for Meta-Review Generation", Findings of EMNLP 2023, arXiv:2305.01498. This is a rebuild, not their release.

```bibtex
{citation}
```
"""
POINTS_TEXT = """\
## Points

`load_dataset("peersum", "points")` has threads with their points marked. A point is one strength or concern, with who
raised it, the authors' answer, the reviewer's last word, and who says the opposite. A span is characters `start` to
`end` of a post's `comment`. `edits` has the one or two sentences that best stand for a point, edited into a
chair's voice. `clear` and `unclear` say which sentences can be understood without the thread, `worth_quoting` which a
chair would put in a meta-review, and `opens` and `cannot_open` which can be its first sentence.

{credit}

The labels come without the reviews' text. They hold ids, a hash of each post, spans, states, and the labeller's own
sentences (`about`, `text` and `reply_text`), which can repeat a short phrase of a review. An edit copies most of its
words, so it counts as review text: only its spans and the words that it adds are stored, and this build filled in
the rest.

{matched:,} of {labelled:,} labelled threads matched the input. They need no meta-review, and hold only the posts that
were labelled.

{notes}"""
SETTINGS = {
    "allow_unrated": "Threads without a rated review are kept.",
    "workshop_accepted": "An invitation to the workshop counts as an acceptance, and is written as `Accept`.",
}
PUBLIC = (
    "Reviews and comments belong to their writers. Those published on OpenReview are CC BY 4.0 under its terms, and "
    "its metadata is CC0. Text from any other source keeps that source's terms: check them before you share this."
)
PRIVATE = "**This build includes notes that are not public.** They belong to their writers. Do not share it."


def about(config: str, public_only: bool = True, credit: str = MODEL_LABELLED) -> dict[str, str]:
    """What `datasets` shows as a config's `info`."""
    return {
        "description": DESCRIPTIONS.get(config, DESCRIPTION) + (f" {credit}" if config == POINTS else ""),
        "citation": CITATION,
        "license": "cc-by-4.0" if public_only else "other",
    }


def dataset_card(manifest: Mapping[str, Any]) -> str:
    listed = {config: splits for config, splits in manifest["files"].items() if splits}
    credit = _credit(manifest["points"])
    metadata = {
        "pretty_name": "PeerSum",
        "license": "cc-by-4.0" if manifest["public_only"] else "other",
        "language": ["en"],
        "task_categories": ["summarization"],
        "format_version": manifest["format_version"],
        "dataset_info": [{"config_name": name, **about(name, manifest["public_only"], credit)} for name in listed],
    }
    lines = [f"{key}: {json.dumps(value)}" for key, value in metadata.items()] + ["configs:"]
    for config, splits in listed.items():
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
        settings="".join(f"{text}\n\n" for name, text in SETTINGS.items() if manifest[name]),
        points=_points(manifest["points"]) if POINTS in listed else "",
        citation=CITATION,
        sources=table(["File"], sources),
        left_out=table(["Left out", "Reason", "Count"], left_out) if left_out else "Nothing was left out.",
        licence=PUBLIC if manifest["public_only"] else PRIVATE,
    )
    return "\n".join(["---", *lines, "---", "", text])


def _credit(report: Mapping[str, Any]) -> str:
    if (ours := report["model_labelled"]) == report["matched"]:
        return MODEL_LABELLED
    supplied = f"Whoever built this dataset supplied the labels of {report['matched'] - ours:,} threads."
    return f"{supplied} The other {ours:,} have Rammer's own. {MODEL_LABELLED}" if ours else supplied


def _points(report: Mapping[str, Any]) -> str:
    notes = [*report["left_out"].items(), *report["remarks"].items()]
    return POINTS_TEXT.format(
        credit=_credit(report),
        matched=report["matched"],
        labelled=report["labelled"],
        notes=table(["Labelled threads", "Count"], notes) + "\n\n" if notes else "",
    )
