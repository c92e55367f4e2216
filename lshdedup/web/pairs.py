"""Two pages side by side: how alike each region is, and excerpts of what differs, is shared or is the second's."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.band_lookup import Signatures
from lshdedup.matching.comparing.diffs import Hashes, Piece, phrase_hashes, word_diff
from lshdedup.matching.comparing.grounds import Showing, find_grounds, text_overlap, wordless_similarity
from lshdedup.settings import DEFAULT_SHINGLE, REGIONS
from lshdedup.tokens import hash_words, word_places
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Excerpt, OwnTexts, Pair, Shared

ROOM = 1_000_000  # characters of a diff, or of marked text
CONTEXT_WORDS = 12
OPENING_CHARACTERS = 300  # of a text that is the same on both sides
GROUND_CHARACTERS = 1_500

LAST_WORD = re.compile(r"\s+\S{0,30}\Z")
FIRST_WORD = re.compile(r"\A\S{0,30}\s+")
PIECE_COST = 30  # the JSON around a piece's text
RUN_WORDS = 5  # a word counts as shared if it lies in a shared run of so many
CONTEXT_CHARACTERS = 200


def pair_of(
    a: ShownPage, b: ShownPage, region: str = "main", shingle: int = DEFAULT_SHINGLE, room: int = ROOM, why: bool = True
) -> Pair:
    """Its diff has about `room` characters at most. With `why`, it has the grounds on which a rule may rest."""
    if a.texts is None or b.texts is None:
        regions = {name: _estimated(a, b, name) for name in REGIONS}
        return Pair(a.side, b.side, regions["main"], regions, False, region, None, False)
    overlaps = {name: text_overlap(a.texts[name], b.texts[name], name, shingle) for name in REGIONS}
    regions = {name: overlap.similarity for name, overlap in overlaps.items()}
    main, texts, own = overlaps["main"], (a.texts[region], b.texts[region]), None
    if a.compared or b.compared:
        texts = _own_text(a, beside=b), _own_text(b, beside=a)
        first, second = (excerpts(_stretches_of(page), room // 2)[0] for page in (a, b))
        own = OwnTexts(first, second, text_overlap(_own_text(a), _own_text(b), "main", shingle).similarity)
    diff, cut = excerpts(_diff(*texts), room)
    found = find_grounds(_showing(a, beside=b), _showing(b, beside=a))
    frame = [(name, a.texts[name], b.texts[name]) for name in REGIONS if name != "main" and regions[name] != 1]
    grounds = {kind: excerpts(_diff(*sides), GROUND_CHARACTERS)[0] for kind, *sides in found or frame if why}
    lacking = _lacking(a.texts, b.texts | {"main": _own_text(b)}, room)
    lacking |= {ground.kind: ground.b for ground in found if ground.kind in ("title", "pictures") and ground.b}
    pair = Pair(a.side, b.side, main.similarity, regions, True, region, diff, cut, own, main.a_in_b, main.b_in_a)
    return replace(pair, lacking=lacking, grounds=grounds)


def shared_passages(a: ShownPage, b: ShownPage, region: str) -> Shared:
    if a.texts is None or b.texts is None:
        return Shared(a.side, b.side, None, None)
    texts = a.texts[region], b.texts[region]
    in_a, in_b = (excerpts(marked(text, hash_words(other)), ROOM)[0] for text, other in (texts, texts[::-1]))
    return Shared(a.side, b.side, in_a, in_b)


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


def _showing(page: ShownPage, beside: ShownPage) -> Showing:
    """Kept text has no headlines, so the other page's would all seem to be its own."""
    by_text = Showing(page.side.title, (page.texts or {})["main"].splitlines(), details=page.details)
    return page.showing if page.showing and beside.showing else by_text


def _diff(a: str, b: str) -> list[Piece]:
    return [Piece("same", both_ends(a, OPENING_CHARACTERS, 0))] if a and a == b else word_diff(a, b, CONTEXT_WORDS)


def _lacking(a: dict[str, str], b: dict[str, str], room: int) -> dict[str, str]:
    """By region, the passages of the second page that the first shows nowhere."""
    differing = [name for name in REGIONS if b[name].strip() not in a[name]]
    shown = hash_words("\n".join(a.values()) if differing else "")
    found = {name: " … ".join(split(b[name], shown, shared=False)[1::2]) for name in differing}
    return {name: both_ends(text, room // (4 if name == "main" else 16)) for name, text in found.items() if text}


def _own_text(page: ShownPage, beside: ShownPage | None = None) -> str:
    """Main without its template. Beside another page, the template's lines that are that page's own count too."""
    if beside is None:
        return "\n".join(stretch.text for stretch in _stretches_of(page) if stretch.kind == "plain")
    theirs, lines = hash_words(_own_text(beside)), []
    greyed = {line for each in _stretches_of(beside) if each.kind == "template" for line in each.text.split("\n")}

    def is_theirs(line: str) -> bool:
        shared = covered(hash_words(line), theirs)
        return bool(2 * shared.sum() > len(shared))

    for stretch in _stretches_of(page):
        if stretch.kind == "plain":
            lines.append(stretch.text)
        else:
            lines += (line for line in stretch.text.split("\n") if line not in greyed and is_theirs(line))
    return "\n".join(lines)


def _stretches_of(page: ShownPage) -> list[Excerpt]:
    return page.compared or [Excerpt("plain", page.texts["main"].strip() if page.texts else "")]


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


def covered(words: Hashes, other: Hashes) -> NDArray[np.bool_]:
    """Which words lie in a run that the other text has. A text shorter than a run counts as one."""
    length = max(1, min(RUN_WORDS, len(words), len(other)))
    starts = np.flatnonzero(np.isin(phrase_hashes(words, length), phrase_hashes(other, length)))
    shared = np.zeros(len(words), np.bool_)
    shared[starts[:, None] + np.arange(length)] = True
    return shared


def split(text: str, other: Hashes, shared: bool) -> list[str]:
    """The text in parts. Those at odd places are the passages that the other text has too, or else that it lacks."""
    words = hash_words(text)
    edges = np.flatnonzero(np.diff(covered(words, other) == shared, prepend=False, append=False))
    text, places = word_places(text, len(words))
    cuts = np.column_stack([places[edges[::2], 0], places[edges[1::2] - 1, 1]]).ravel().tolist()
    return [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def marked(text: str, other: Hashes) -> list[Excerpt]:
    """The shared parts of a text, each with a little of the text around it. Empty if there are none."""
    parts, stretches = split(text, other, shared=True), list[Excerpt]()
    for at, part in enumerate(parts if parts[1:] else []):
        ends = CONTEXT_CHARACTERS * (at > 0), CONTEXT_CHARACTERS * (at < len(parts) - 1)  # those that touch a passage
        stretches.append(Excerpt("shared", part) if at % 2 else Excerpt("plain", both_ends(part, *ends)))
    return stretches
