"""Scoring settings against labels that say which pages are the same."""
