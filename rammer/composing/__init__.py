"""Turning the model's text and a digest into a draft that an area chair can check."""

from rammer.composing.draft import CheckedDraft, compose, disclosure

__all__ = ["CheckedDraft", "compose", "disclosure"]
