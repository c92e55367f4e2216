"""Texts cut to what a page can show, between words where their script has spaces."""

import re
from collections.abc import Sequence

from lshdedup.matching.comparing.diffs import Piece
from lshdedup.web.views import Excerpt

LAST_WORD = re.compile(r"\s+\S{0,30}\Z")
FIRST_WORD = re.compile(r"\A\S{0,30}\s+")
PIECE_COST = 30  # the JSON around a piece's text


def both_ends(text: str, head: int, tail: int | None = None) -> str:
    """About so many characters of its start, and as many or `tail` of its end."""
    tail = head if tail is None else tail
    if len(text) <= head + tail:
        return text
    return f"{LAST_WORD.sub('', text[:head])} … {FIRST_WORD.sub('', text[len(text) - tail :])}"


def excerpts(pieces: Sequence[Piece | Excerpt], room: int) -> tuple[list[Excerpt], bool]:
    """As much as fits in so many characters, and whether any is left out. No long piece crowds out the next."""
    whole = [Excerpt(piece.kind, piece.text) for piece in pieces]
    if sum(len(piece.text) + PIECE_COST for piece in whole) <= room:
        return whole, False
    shown, each_end = list[Excerpt](), room // 8
    for piece in whole:
        if room <= 0 and piece.kind != "added":  # which stays with the words that it replaces
            return [*shown, Excerpt("gap", " … ")], True
        shown.append(Excerpt(piece.kind, both_ends(piece.text, each_end)))
        room -= len(shown[-1].text) + PIECE_COST
    return shown, shown != whole
