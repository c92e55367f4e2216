"""From a page's bytes to flat tables of its elements and its blocks of text."""
