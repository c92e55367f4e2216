"""WARC, WET and ARC files."""
