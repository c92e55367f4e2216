"""Gives Python the bits of roles.pxd, and the byte after each block of a layout's text."""

from lshdedup.tokens.symbols cimport BLOCK_END

END = bytes([BLOCK_END])
