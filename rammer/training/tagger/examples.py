"""Threads in batches, ready for the network. Each batch is made once, and kept on disk."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader
from tqdm import tqdm

from rammer import __version__, atomic, batching
from rammer.tagging.learned.batches import together
from rammer.tagging.learned.encoding import SentenceEncoder
from rammer.tagging.learned.sheet import describe_rows, read_rows
from rammer.tagging.voices import Discussion
from rammer.thread.record import from_record
from rammer.training.tagger.targets import targets_of

Record = Mapping[str, Any]
Example = dict[str, Any]  # `thread`; `gold` if it is labelled; `teacher` if one has read it
CHARACTERS = 4  # in a token, roughly


def prepare(
    records: Sequence[Record], encoder: SentenceEncoder, cache: Path, tokens: int, workers: int
) -> list[Example]:
    """Batches of at most about `tokens`, or else single threads. Either all the records are labelled, or none."""
    cache.mkdir(parents=True, exist_ok=True)
    lengths = [sum(len(post["comment"]) for post in record["reviews"]) // CHARACTERS + 1 for record in records]
    groups: Any = [[records[index] for index in group] for group in batching.by_length(lengths, tokens)]
    stored: Any = partial(_stored, encoder, cache)
    files = DataLoader(groups, batch_size=None, num_workers=workers, collate_fn=stored, generator=torch.Generator())
    return [example for file in tqdm(files, "Preparing", unit="batch") if (example := torch.load(file))]


def _stored(encoder: SentenceEncoder, cache: Path, records: Sequence[Record]) -> Path:
    config = encoder.config
    settings = [config.encoder, config.token_layer, config.max_sentence_tokens, config.use_relations]
    key = json.dumps([__version__, settings, bool(config.tuned_layers), records], default=str)
    if not (file := cache / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.pt").is_file():
        torch.save(_batch(encoder, records), written := io.BytesIO())
        atomic.write_bytes(file, written.getvalue())
    return file


def _batch(encoder: SentenceEncoder, records: Sequence[Record]) -> Example:
    """A frozen encoder reads the threads now. One that is tuned reads them at every step."""
    discussions = [(record, Discussion(from_record(record))) for record in records]
    read = [(record, discussion, rows) for record, discussion in discussions if (rows := read_rows(discussion))]
    if not read:
        return {}
    batch = together([describe_rows(rows, discussion, encoder.config.use_relations) for _, discussion, rows in read])
    texts = [[row.text for row in rows] for _, _, rows in read]
    if encoder.config.tuned_layers:
        packed = encoder.pack([text for own in texts for text in own])
        batch |= packed | together([{"lengths": own} for own in packed["lengths"].split([*map(len, texts)])])
    else:
        batch |= together([encoder(own) for own in texts])
    if "points" not in records[0]:
        return {"thread": batch}
    return {"thread": batch, "gold": together([targets_of(record, rows) for record, _, rows in read])}
