"""`dedup` on a Ray cluster."""
