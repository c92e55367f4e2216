"""What changed: across an index, on each site, and on one page."""
