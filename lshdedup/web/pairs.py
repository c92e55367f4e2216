"""Two pages side by side: how alike each region is, what differs, and what the second has alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lshdedup.index.search.band_lookup import Signatures
from lshdedup.matching.comparing.diffs import Piece, word_diff
from lshdedup.matching.comparing.exact import text_overlap, wordless_similarity
from lshdedup.matching.comparing.grounds import find_grounds
from lshdedup.settings import DEFAULT_SHINGLE, REGIONS
from lshdedup.tokens import hash_words
from lshdedup.web.cutting import both_ends, opening
from lshdedup.web.own_text import outline, own_text, stretches_of
from lshdedup.web.passages import marked, passages
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Excerpt, OwnTexts, Pair, Shared

CONTEXT_WORDS = 12
CONTEXT_CHARACTERS = 200
OPENING_CHARACTERS = 300  # of a text that is the same on both sides
COMPARED_CHARACTERS = 500_000  # of each text, from a little before the first difference
GROUND_CHARACTERS = 1_500
PIECE_COST = 30  # the JSON around a piece's text


def pair_of(a: ShownPage, b: ShownPage, region: str = "main", shingle: int = DEFAULT_SHINGLE, why: bool = True) -> Pair:
    """With `why`, it has the grounds on which a rule may keep the two apart."""
    if a.texts is None or b.texts is None:
        regions = {name: _estimated(a, b, name) for name in REGIONS}
        return Pair(a.side, b.side, regions["main"], regions, False, region, None, False)
    overlaps = {name: text_overlap(a.texts[name], b.texts[name], name, shingle) for name in REGIONS}
    regions = {name: overlap.similarity for name, overlap in overlaps.items()}
    main, texts, own = overlaps["main"], (a.texts[region], b.texts[region]), None
    if a.compared or b.compared:
        texts = own_text(a, beside=b), own_text(b, beside=a)
        similarity = text_overlap(own_text(a), own_text(b), "main", shingle).similarity
        own = OwnTexts(stretches_of(a), stretches_of(b), similarity)
    found = find_grounds(a.showing, b.showing) if a.showing and b.showing else []
    unlike = [name for name in REGIONS if name != "main" and regions[name] != 1]
    sides = found or [(name, a.texts[name], b.texts[name]) for name in unlike]  # a rule may rest on the frame too
    grounds = {
        kind: excerpts(word_diff(first, second, CONTEXT_WORDS), GROUND_CHARACTERS)[0]
        for kind, first, second in sides
        if why
    }
    lacking = _lacking(a.texts, b.texts | {"main": own_text(b)})
    lacking |= {ground.kind: ground.b for ground in found if ground.kind in ("title", "pictures") and ground.b}
    pair = Pair(a.side, b.side, main.similarity, regions, True, region, *_diff(*texts), own, main.a_in_b, main.b_in_a)
    return replace(pair, lacking=lacking, grounds=grounds)


def shared_passages(a: ShownPage, b: ShownPage) -> Shared:
    if a.texts is None or b.texts is None:
        return Shared(a.side, b.side, None, None)
    first, second = a.texts["main"], b.texts["main"]
    return Shared(a.side, b.side, marked(first, hash_words(second)), marked(second, hash_words(first)))


def abridged(pair: Pair, room: int) -> Pair:
    """The pair with a diff of about `room` characters at most, and as many of its own texts."""
    if pair.diff is None:
        return pair
    diff, cut = excerpts(pair.diff, room)
    own = pair.own and replace(pair.own, a=outline(pair.own.a, room // 2), b=outline(pair.own.b, room // 2))
    lacking = {name: both_ends(text, room // (4 if name == "main" else 16)) for name, text in pair.lacking.items()}
    return replace(pair, diff=diff, diff_cut=cut or pair.diff_cut, own=own, lacking=lacking)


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


def _estimated(a: ShownPage, b: ShownPage, region: str) -> float | None:
    if a.side.fingerprint is None or b.side.fingerprint is None:
        return None
    if not all(words := (a.side.words[region], b.side.words[region])):
        return wordless_similarity(any(words), region)
    first, second = a.sketches[region], b.sketches[region]
    if first.values is None or second.values is None:
        return None
    both = Signatures(np.stack([first.values, second.values]), np.array([first.key, second.key], np.uint64), words)
    return both.estimate(0, both, 1)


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


def _lacking(a: dict[str, str], b: dict[str, str]) -> dict[str, str]:
    """By region, the passages of the second page that the first shows nowhere."""
    differing = [name for name in REGIONS if b[name].strip() not in a[name]]
    shown = hash_words("\n".join(a.values()) if differing else "")
    found = {name: " … ".join(passages(b[name], shown, shared=False)) for name in differing}
    return {name: opening(text, COMPARED_CHARACTERS) for name, text in found.items() if text}
