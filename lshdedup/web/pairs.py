"""Two pages side by side: exactly where both texts are at hand, and by their signatures where not."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.comparing.diffs import Piece, word_diff
from lshdedup.matching.comparing.exact import text_overlap, text_similarity, wordless_similarity
from lshdedup.matching.similarity import estimate
from lshdedup.settings import REGIONS, Settings
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.web.cutting import both_ends, opening
from lshdedup.web.own_text import outline, own_text, stretches_of
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Excerpt, OwnTexts, Pair

CONTEXT_WORDS = 12
CONTEXT_CHARACTERS = 200
OPENING_CHARACTERS = 300  # of a text that is the same on both sides
COMPARED_CHARACTERS = 500_000  # of each text, from a little before the first difference
PIECE_COST = 30  # the JSON around a piece's text


def pair_of(a: ShownPage, b: ShownPage, region: str = "main") -> Pair:
    if a.texts is None or b.texts is None:
        regions: dict[str, float | None] = {name: _estimated(a, b, name) for name in REGIONS}
        return Pair(a.side, b.side, regions["main"], regions, False, region, None, False)
    overlaps = {name: text_overlap(a.texts[name], b.texts[name], name) for name in REGIONS}
    regions, main = {name: overlap.similarity for name, overlap in overlaps.items()}, overlaps["main"]
    texts, own = (a.texts[region], b.texts[region]), None
    if a.compared or b.compared:
        texts = own_text(a), own_text(b)
        own = OwnTexts(stretches_of(a), stretches_of(b), text_similarity(*texts))
    return Pair(a.side, b.side, main.similarity, regions, True, region, *_diff(*texts), own, main.a_in_b, main.b_in_a)


def abridged(pair: Pair, room: int) -> Pair:
    """The pair with a diff of about `room` characters at most, and as many of its own texts."""
    if pair.diff is None:
        return pair
    diff, cut = excerpts(pair.diff, room)
    own = pair.own and replace(pair.own, a=outline(pair.own.a, room // 2), b=outline(pair.own.b, room // 2))
    return replace(pair, diff=diff, diff_cut=cut or pair.diff_cut, own=own)


def excerpts(pieces: Sequence[Piece | Excerpt], room: int) -> tuple[list[Excerpt], bool]:
    """As much of a diff as fits, and whether any is left out. No long piece crowds out the one that replaces it."""
    shown: list[Excerpt] = []
    fits = sum(len(piece.text) + PIECE_COST for piece in pieces) <= room
    longest, cut = room if fits else room // 3, False
    for kind, text in ((piece.kind, piece.text) for piece in pieces):
        if room <= 0 and kind != "added":
            return shown, True
        if len(text) > longest:
            text, cut = f"{text[:longest]}… ", True
        shown.append(Excerpt(kind, text))
        room -= len(text) + PIECE_COST
    return shown, cut


def _diff(a: str, b: str) -> tuple[list[Excerpt], bool]:
    if a == b:
        same = [Excerpt("same", opening(a, OPENING_CHARACTERS))] if a else []
        return same + [Excerpt("gap", "…")] * (len(a) > OPENING_CHARACTERS), False
    start, step = 0, COMPARED_CHARACTERS // 100
    while a[start : start + 2 * step] == b[start : start + 2 * step]:
        start += step
    stop = start + COMPARED_CHARACTERS
    pieces = word_diff(*_condensed(a[start:stop], b[start:stop]), CONTEXT_WORDS)
    return [Excerpt(*piece) for piece in pieces], max(len(a), len(b)) > stop


def _condensed(a: str, b: str) -> tuple[str, str]:
    """Both texts without the middle of each long run of shared lines. Lines are few, so comparing them is cheap."""
    if min(len(a), len(b)) <= 2 * CONTEXT_CHARACTERS:
        return a, b
    numbers: dict[str, int] = {}
    coded = [" ".join(str(numbers.setdefault(line, len(numbers))) for line in x.splitlines(True)) for x in (a, b)]
    lines, first, second = list(numbers), [], []
    for kind, codes in word_diff(coded[0], coded[1], None):
        text = "".join(lines[int(code)] for code in codes.split())
        if kind == "same":
            text = both_ends(text, CONTEXT_CHARACTERS)
        first.append(text * (kind != "added"))
        second.append(text * (kind != "removed"))
    return "".join(first), "".join(second)


def _estimated(a: ShownPage, b: ShownPage, region: str) -> float | None:
    if a.side.fingerprint is None or b.side.fingerprint is None:
        return None
    words = a.side.words[region], b.side.words[region]
    if not all(words):
        return wordless_similarity(any(words), region)
    (values_a, key_a), (values_b, key_b) = _signature(a, region), _signature(b, region)
    if values_a is None or values_b is None:
        return None
    return estimate(values_a, values_b, key_a, key_b, *words)


def _signature(reading: ShownPage, region: str) -> tuple[NDArray[np.uint16] | None, int]:
    if reading.texts is None:
        stored = reading.stored[region]
        return None if stored.values is None else stored.values.copy(), stored.key
    _, keys, signatures, _, _ = sketch_texts([reading.texts[region].encode()], Settings())
    return shorten(signatures[0]), int(keys[0])
