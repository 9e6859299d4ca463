"""Scoring drafts against the chairs' meta-reviews."""
