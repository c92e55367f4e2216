"""Whether two pages with much the same words are the same page."""
