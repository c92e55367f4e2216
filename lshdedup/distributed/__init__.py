"""`dedup` on a Ray cluster. The stages of matching/ run as tasks, which meet in files on shared storage."""
