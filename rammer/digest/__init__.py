"""What a thread says, and whether a text about it is true. Nothing here generates text."""

from rammer.digest.build import Digest, Digester

__all__ = ["Digest", "Digester"]
