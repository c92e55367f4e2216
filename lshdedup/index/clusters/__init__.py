"""Matching the pages of an index: with each other, or with those of a run."""
