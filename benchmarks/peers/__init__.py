"""Other tools' pipelines, each a reader of texts followed by a matcher. They import nothing of lshdedup."""
