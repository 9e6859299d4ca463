"""Drafting meta-reviews."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from processing_rammer import Cut
from rammer.checkpoint.load import load_model
from rammer.errors import InputError
from thread_rammer import Thread


@dataclass(frozen=True)
class Draft:
    paper_id: str
    meta_review: str
    decision: str | None
    cuts: list[Cut]  # the documents that the model did not read to their end
    unfinished: bool  # it reached the limit on its length, and may stop in mid-sentence


class Drafter:
    """Loads a checkpoint once and drafts with it.

    Args:
        model: A checkpoint's folder or Hub id. None means the embedded one.
        device: A torch device. None means a CUDA GPU if there is one, and otherwise the CPU.
    """

    def __init__(self, model: str | Path | None = None, device: str | None = None) -> None:
        self.model, self.processor = load_model(model)
        try:
            self.model.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))  # type: ignore[arg-type]
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"device {device}: {str(error).splitlines()[0]}") from None

    def draft(
        self, thread: Thread | Mapping[str, Any], decision: str | None = None, max_input_tokens: int | None = None
    ) -> Draft:
        """Draft for a Thread or a PeerSum record. `decision` is "accept" or "reject"."""
        return self.draft_batch([thread], decision, max_input_tokens)[0]

    def draft_batch(
        self,
        threads: Sequence[Thread | Mapping[str, Any]],
        decision: str | None = None,
        max_input_tokens: int | None = None,
    ) -> list[Draft]:
        """Several at once, which is faster and needs their memory at once."""
        encodings = [self.processor.encode(thread, max_input_tokens=max_input_tokens) for thread in threads]
        inputs = self.processor.pad(encodings, decision).to(self.model.device)
        with torch.inference_mode():
            sequences = self.model.generate(**inputs)
        texts = self.processor.batch_decode(sequences, skip_special_tokens=True)
        ended = (sequences[:, 1:] == self.model.config.eos_token_id).any(dim=1).tolist()  # it also starts the decoder
        return [
            Draft(encoding.thread.paper_id, text, decision, encoding.cuts, unfinished=not end)
            for encoding, text, end in zip(encodings, texts, ended, strict=True)
        ]
