"""A page's text as Markdown: CommonMark, with GitHub's tables, `~~` and `$` around TeX.

Each block becomes a piece first, and any choice of the pieces can then be joined. So a site's template, which is known
only after all pages are read, can be left out without reading a page again.
"""
