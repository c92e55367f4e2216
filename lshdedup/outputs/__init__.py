"""What a run writes: the corpus without its duplicates, its main text, and tables of results."""
