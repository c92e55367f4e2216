"""Two texts side by side: their exact similarity, and a word diff."""
