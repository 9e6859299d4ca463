"""ROUGE from the rouge-score package, stemmed. The paper's "ROUGE-L" is ROUGE-Lsum."""

from functools import cache
from typing import Any

from rammer.errors import require
from rammer.evaluation.sentences import sentences

VARIANTS = ("rouge1", "rouge2", "rougeLsum")


@cache
def _scorer() -> Any:
    # Left to choose this tokenizer itself, the scorer logs that, and so gives the root logger a handler.
    tokenizer = require("rouge_score.tokenizers", "evaluate").DefaultTokenizer(use_stemmer=True)
    return require("rouge_score.rouge_scorer", "evaluate").RougeScorer(VARIANTS, tokenizer=tokenizer)


def rouge(draft: str, reference: str) -> dict[str, float]:
    """F1 of each variant, from 0 to 100."""
    scores = _scorer().score("\n".join(sentences(reference)), "\n".join(sentences(draft)))
    return {variant: 100 * scores[variant].fmeasure for variant in VARIANTS}


def rouge_lsum(draft: str, reference: str) -> float:
    return rouge(draft, reference)["rougeLsum"]
