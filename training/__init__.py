"""Train the model that finds a page's main text. See docs/regions.md."""
