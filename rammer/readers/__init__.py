"""Read threads from files and folders. The format of each is told by its content, never by its name."""

from rammer.readers.dispatch import read, read_threads
from rammer.readers.reading import Audience, Reading, ReadOptions, Withheld

__all__ = ["Audience", "ReadOptions", "Reading", "Withheld", "read", "read_threads"]
