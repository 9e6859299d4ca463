"""General-purpose sentence vectors from a tagger's encoder. What it read to tag a thread is not read again."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from rammer.tagging.learned.encoding import SentenceEncoder
from rammer.thread.similarity import Matrix

MOST = 20_000  # vectors, which is 30 MB


class Vectors:
    def __init__(self, encoder: SentenceEncoder, plain: nn.Module | None) -> None:
        self.encoder, self.plain = encoder, plain or nn.Identity()
        self._known: dict[int, Matrix] = {}  # by a hash, so that no text is kept

    def __call__(self, texts: Sequence[str]) -> Matrix:
        """Unit vectors. A long text is judged by its start."""
        found = {text: vector for text in texts if (vector := self._known.get(hash(text))) is not None}
        if new := [text for text in dict.fromkeys(texts) if text not in found]:
            found.update(zip(new, self.remember(new, self.encoder(new)["vectors"]), strict=True))
        return np.stack([found[text] for text in texts])

    @torch.no_grad()
    def remember(self, texts: Sequence[str], vectors: Tensor) -> Matrix:
        units: Matrix = nn.functional.normalize(self.plain(vectors.float()), dim=1).numpy()
        known = self._known if len(self._known) < MOST else {}
        self._known = known | dict(zip(map(hash, texts), units, strict=True))
        return units
