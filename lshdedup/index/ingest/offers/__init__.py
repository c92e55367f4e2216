"""Checking and adding one page at a time, as a crawler does, with commits grouped behind it."""
