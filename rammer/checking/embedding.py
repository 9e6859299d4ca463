"""Sentence embeddings from a small local model."""

from collections.abc import Sequence
from functools import cache

from rammer.tagging.learned.tagger import embedded_vectors
from rammer.thread.similarity import Matrix


class Embedder:
    """The embedded tagger's encoder, so that a thread is read once for its digest and for every check of it."""

    def __init__(self) -> None:
        self._vectors = embedded_vectors()

    def __call__(self, texts: Sequence[str]) -> Matrix:
        return self._vectors(texts)


@cache
def shared_embedder() -> Embedder:
    return Embedder()
