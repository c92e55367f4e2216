"""WARC, WET, ARC and WACZ files."""
