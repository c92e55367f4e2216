"""Split a page into its regions: header, nav, main, aside and footer."""
