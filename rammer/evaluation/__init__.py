"""Scoring drafts against the chairs' meta-reviews. `scoring.evaluate` is the way in."""
