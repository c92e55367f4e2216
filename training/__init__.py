"""Train the model that finds a page's main text. See README.md."""
