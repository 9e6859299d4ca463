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
from rammer.tagging.learned.configuration import FORMAT_VERSION, RammerTaggerConfig
from rammer.tagging.learned.encoding import SentenceEncoder
from rammer.tagging.learned.sentence_network import Views, echoes
from rammer.tagging.learned.sheet import Row, describe_rows, read_rows
from rammer.tagging.voices import Discussion
from rammer.thread.record import from_record, to_record
from rammer.training.tagger.targets import targets_of

Record = Mapping[str, Any]
Example = dict[str, Any]  # `thread`; `gold` if it is labelled; `teacher` if one has read it
Read = Sequence[tuple[Record, Discussion, list[Row]]]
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
    # Mapped, and not read: the token states of a few thousand threads are more than a laptop's memory.
    parts = ([torch.load(file, mmap=True) for file in own] for own in tqdm(files, "Preparing", unit="batch"))
    return [thread | gold for thread, gold in parts if thread]


def _files(config: RammerTaggerConfig, cache: Path, records: Sequence[Record]) -> list[Path]:
    """For the threads and for their labels, so that new labels do not make the encoder read a thread again."""
    settings = [config.encoder, config.token_layer, config.max_sentence_tokens, config.use_relations]
    threads = [to_record(from_record(record)) for record in records]
    keys = ([__version__, settings, bool(config.tuned_layers), threads], [__version__, FORMAT_VERSION, records])
    return [cache / f"{hashlib.sha256(json.dumps(key, default=str).encode()).hexdigest()[:24]}.pt" for key in keys]


def _stored(encoder: SentenceEncoder, cache: Path, records: Sequence[Record]) -> list[Path]:
    files = _files(encoder.config, cache, records)
    if not all(file.is_file() for file in files):
        discussions = [(record, Discussion(from_record(record))) for record in records]
        read = [(record, discussion, rows) for record, discussion in discussions if (rows := read_rows(discussion))]
        for file, make in zip(files, (partial(_threads, encoder, read), partial(_gold, read)), strict=True):
            if not file.is_file():
                torch.save(make() if read else {}, written := io.BytesIO())
                atomic.write_bytes(file, written.getvalue())
    return files


def _threads(encoder: SentenceEncoder, read: Read) -> Example:
    """A frozen encoder reads the threads now. One that is tuned reads them at every step."""
    batch = together([describe_rows(rows, discussion, encoder.config.use_relations) for _, discussion, rows in read])
    texts = [[row.text for row in rows] for _, _, rows in read]
    if encoder.config.tuned_layers:
        packed = encoder.pack([text for own in texts for text in own])
        batch |= packed | together([{"lengths": own} for own in packed["lengths"].split([*map(len, texts)])])
    else:
        batch |= together([encoder(own) for own in texts])
        batch["echoes"] = echoes(batch, Views.of(batch))
    return {"thread": batch}


def _gold(read: Read) -> Example:
    is_labelled = "points" in read[0][0]
    return {"gold": together([targets_of(record, rows) for record, _, rows in read])} if is_labelled else {}
