"""BERTScore F1 by the bert-score package: rescaled, without idf."""

import csv
import logging
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from rammer.errors import InputError, require
from rammer.evaluation.metric import QUALITY, Column, Metric, Pair, Values, model_name, signed

logger = logging.getLogger(__name__)
PAPERS_MODEL = "microsoft/deberta-xlarge-mnli"


class BertScore(Metric):
    """`model` is an encoder's Hub id or folder. `layer` defaults to the one that the package has chosen for it."""

    name, title, needs_reference = "bertscore", QUALITY, True
    columns = (Column("bertscore", "BERTScore"),)
    cut = "BERTScore read only the start of a draft or its reference, as the package does"

    def __init__(self, model: str = PAPERS_MODEL, layer: int | None = None, device: str | None = None) -> None:
        self.package, self.source, self.device = require("bert_score.utils", "evaluate"), model, device
        known = next((name for name in self.package.model2layers if Path(name).name == Path(model).name), None)
        if layer is None and known is None:
            raise InputError(f"{model}: the bert-score package has chosen no layer for it; give --bertscore-layer")
        self.layer: int = self.package.model2layers[known] if layer is None else layer
        baselines = Path(str(self.package.__file__)).parent / "rescale_baseline" / "en" / f"{known}.tsv"
        rows = list(csv.DictReader(baselines.read_text(encoding="utf-8").splitlines())) if baselines.is_file() else []
        self.baseline = float(rows[self.layer]["F"]) if self.layer < len(rows) else 0.0
        if not self.baseline:
            logger.warning("%s: the bert-score package has no baseline for it, so BERTScore is not rescaled", model)
        settings = {"model": model_name(model), "layer": self.layer, "rescaled": "yes" if self.baseline else "no"}
        self.signature = signed("bertscore", "bert_score", "transformers", **settings, idf="no")

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoConfig, AutoModel

        from rammer.devices import choose_device
        from rammer.pretrained import cached_first, load_scorer

        config = cached_first(AutoConfig.from_pretrained, self.source)
        if config.is_encoder_decoder or self.layer > config.num_hidden_layers:
            raise InputError(f"{self.source}: BERTScore needs an encoder of at least {self.layer} layers")
        config.num_hidden_layers = self.layer
        model, tokenizer = load_scorer(AutoModel, self.source, choose_device(self.device), config=config)
        if tokenizer.model_max_length > 1_000_000:  # unset, as in the paper's model, where the package overflows
            tokenizer.model_max_length = min(config.max_position_embeddings - 2 * ("roberta" in config.model_type), 512)
        return model, tokenizer

    def score(self, pairs: Sequence[Pair]) -> list[Values]:
        model, tokenizer = self._loaded
        texts = [(row["meta_review"].strip(), thread.meta_review.strip()) for row, thread in pairs]
        found = {}
        if written := [pair for pair in texts if pair[0]]:  # the package means an empty one to score 0, but fails on it
            weights = defaultdict(lambda: 1.0, {tokenizer.sep_token_id: 0.0, tokenizer.cls_token_id: 0.0})
            drafts, references = map(list, zip(*written, strict=True))
            scores = self.package.bert_cos_score_idf(
                model, references, drafts, tokenizer, weights, batch_size=4, device=model.device
            )
            found = dict(zip(written, scores[:, 2].tolist(), strict=True))
        return [
            {
                "bertscore": 100 * (found.get(pair, 0.0) - self.baseline) / (1 - self.baseline),
                "cut": max(map(len, tokenizer(list(pair), verbose=False).input_ids)) > tokenizer.model_max_length,
            }
            for pair in texts
        ]
