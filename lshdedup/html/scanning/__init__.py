"""The three passes of the scanner: markup.pxd reads events, lines.pxd looks ahead, and blocks.pxd writes the text."""
