"""How pages enter and leave an index, and how a page is read again."""
