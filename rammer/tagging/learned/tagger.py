"""`LearnedTagger`: a discussion in, its points out."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import torch

from rammer.errors import InputError
from rammer.pretrained import cached_first
from rammer.resources import resource
from rammer.tagging.learned.assembling import assemble
from rammer.tagging.learned.configuration import RammerTaggerConfig
from rammer.tagging.learned.encoding import SentenceEncoder
from rammer.tagging.learned.modeling import RammerTagger
from rammer.tagging.learned.sheet import describe_rows, read_rows
from rammer.tagging.learned.vectors import Vectors
from rammer.tagging.rules.answers import find_answers
from rammer.tagging.rules.replies import missing_targets
from rammer.tagging.tagger import Tagging
from rammer.tagging.voices import Discussion


class LearnedTagger:
    """Args:
    checkpoint: The folder or Hub id of a tagger from `rammer train tagger`. None is the embedded one.
    """

    name = "learned"

    def __init__(self, checkpoint: str | Path | None = None) -> None:
        self.model = cached_first(_load, str(checkpoint or resource("tagging/learned/default")))
        self.vectors = _vectors(self.model) if checkpoint else embedded_vectors()
        self.encoder = self.vectors.encoder

    @torch.no_grad()
    def tag(self, discussion: Discussion) -> Tagging:
        config, rows = self.model.config, read_rows(discussion)
        if not rows:
            return Tagging([])
        texts = [row.text for row in rows]
        sheet = describe_rows(rows, discussion, config.use_relations) | self.encoder(texts)
        self.vectors.remember(texts, sheet["vectors"])
        logits, judged = self.model(sheet)
        found = assemble(rows, logits, judged, config.thresholds)
        return replace(found, warnings=found.warnings + missing_targets(find_answers(discussion), discussion))


@cache
def embedded_vectors() -> Vectors:
    """Those of the embedded tagger. The check uses them too."""
    return _vectors(cached_first(_load, str(resource("tagging/learned/default"))))


def _vectors(model: RammerTagger) -> Vectors:
    try:
        return Vectors(SentenceEncoder(model.config, model.layers), model.plain)
    except InputError as error:
        raise InputError(f"{error} (--no-model needs no download)") from None


def _load(name: str, local_files_only: bool = False) -> RammerTagger:
    settings = RammerTaggerConfig.get_config_dict(name, local_files_only=local_files_only)[0]
    if settings.get("model_type") != RammerTaggerConfig.model_type:
        raise ValueError("it is not a tagger; `rammer train tagger` writes one to final/ in its output folder")
    model: RammerTagger = RammerTagger.from_pretrained(name, dtype=torch.float32, local_files_only=local_files_only)
    return model
