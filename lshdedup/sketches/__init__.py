"""From regions' text to shingles, signatures and digests."""
