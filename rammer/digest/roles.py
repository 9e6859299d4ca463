"""What a review's sentence does, by a linear model over its words. `python -m rammer.digest.fit_roles` trains it."""

import json
import math
import re
from functools import cache
from itertools import pairwise
from pathlib import Path

ROLES = ("summary", "strength", "concern")
WEIGHTS = Path(__file__).with_name("roles.json")
TOKEN = re.compile(r"[a-z]+(?:'[a-z]+)?|\?")


def features(text: str) -> list[str]:
    words = ["^", *TOKEN.findall(text.lower())]
    return list(dict.fromkeys([*words[1:], *map(" ".join, pairwise(words))]))


@cache
def _weights() -> dict[str, list[int]]:
    """For each feature, hundredths of a logit for strength and for concern, against summary. "" is the bias."""
    weights: dict[str, list[int]] = json.loads(WEIGHTS.read_bytes())
    return weights


def role_probabilities(text: str) -> dict[str, float]:
    weights = _weights()
    known = [weights[feature] for feature in features(text) if feature in weights]
    norm = math.sqrt(max(len(known), 1))
    logits = [0, *((weights[""][i] + sum(row[i] for row in known) / norm) / 100 for i in range(2))]
    powers = [math.exp(logit - max(logits)) for logit in logits]
    return {role: power / sum(powers) for role, power in zip(ROLES, powers, strict=True)}
