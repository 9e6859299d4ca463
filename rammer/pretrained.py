"""Loading other people's models: from disk first, quietly, and with an error that names them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from transformers import AutoTokenizer
from transformers.utils import logging

from rammer.errors import InputError

T = TypeVar("T")


def cached_first(load: Callable[..., T], name: str, **kwargs: Any) -> T:
    """Load from disk if the files are there, so that the Hub hears of a model only when it is first downloaded."""
    try:
        return load(name, local_files_only=True, **kwargs)
    except (OSError, ValueError) as error:
        if Path(name).exists():
            raise InputError(f"{name}: cannot be loaded: {str(error).splitlines()[0]}") from None
    try:
        return load(name, **kwargs)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name}: no such folder, and it could not be downloaded: {str(error).splitlines()[0]}"
        ) from None


def not_blank(tokenizer: Any, vocab_size: int) -> Any:
    """When it finds no vocabulary, transformers returns a blank tokenizer, which would turn reviews into nothing."""
    if len(tokenizer) < vocab_size / 2:
        raise OSError("its tokenizer's files are missing")
    return tokenizer


@contextmanager
def quiet() -> Iterator[None]:
    """For loads where transformers would warn of new or unused weights that are meant to be so."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def load_scorer(kind: Any, name: str, device: Any, **settings: Any) -> tuple[Any, Any]:
    """A metric's model, through the Auto class `kind`, in fp32, and a tokenizer that takes control tokens for text."""
    with quiet():
        model = cached_first(kind.from_pretrained, name, dtype="float32", trust_remote_code=False, **settings)

    def load_tokenizer(name: str, **kwargs: Any) -> Any:
        tokenizer = AutoTokenizer.from_pretrained(name, split_special_tokens=True, trust_remote_code=False, **kwargs)
        return not_blank(tokenizer, model.config.vocab_size)

    return model.to(device).eval(), cached_first(load_tokenizer, name)
