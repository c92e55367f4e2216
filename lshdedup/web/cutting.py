"""The ends of a text, cut between words where its script has spaces."""

import re

LAST_WORD = re.compile(r"\s+\S{0,30}\Z")
FIRST_WORD = re.compile(r"\A\S{0,30}\s+")


def opening(text: str, characters: int) -> str:
    return text if len(text) <= characters else LAST_WORD.sub("", text[:characters])


def ending(text: str, characters: int) -> str:
    return text if len(text) <= characters else FIRST_WORD.sub("", text[-characters:])


def both_ends(text: str, characters: int) -> str:
    """So many characters at each end."""
    return text if len(text) <= 2 * characters else f"{opening(text, characters)} … {ending(text, characters)}"
