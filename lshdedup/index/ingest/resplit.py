"""Telling an edit of main from a new split, where the version before was read by another model or other selectors.

The two mains differ then even if the page does not. So the blocks that only changed their region are left out, and
the rest of the two mains must have the same words. Whatever cannot be shown equal stays an edit.

Models before 6 also wrote text otherwise: they kept a listing's line numbers, raised a price's cents with `^`, put no
semicolon between the items of a table's cell, and left out short panels that a click opens.
"""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

from lshdedup.batching import batched
from lshdedup.index.ingest.timeline import Capture, name_minor_change
from lshdedup.index.store.evidence import evidence_of
from lshdedup.index.store.regions import StoredRegion, read_details, read_regions
from lshdedup.index.store.versions import Version
from lshdedup.regions.roles import END, FOLDED, FOLLOWS
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.packing import restore_evidence
from lshdedup.sketches.evidence.page import OWN, blocks_of
from lshdedup.sketches.pages import evidence_of_text, region_digest
from lshdedup.sql import Database
from lshdedup.tokens.forms import normalised

PAGES_AT_ONCE = 256
MOST_LINES = 9999
MOST_READINGS = 64  # of which numbers are line numbers, that are followed at once
OFFER = ("price\t", "availability\t")
CARET = -2 - ord("^")  # among the words that `blocks_of` gives
CENTS = re.compile(r"(?<=\d)(?:\^\([.,](\d\d)\)|[.,^](\d\d)\b)")
BARS = re.compile(r"\b(?:noindex|nofollow|none)\b", re.IGNORECASE)

Word = str | int  # evidence has hashes, and only those of main


class Block(NamedTuple):
    key: Hashable  # equal for blocks that read the same
    role: int
    words: list[str] | list[int]

    @property
    def in_main(self) -> bool:
        return bool(self.role & OWN)


def judge_resplit(db: Database, steps: dict[Version, Version]) -> None:
    """Name the change of each capture again, if the version before it, in `steps`, was split by other rules."""
    pairs = ((old, new) for new, old in steps.items() if isinstance(new, Capture) and new.kind == old.kind == "html")
    resplit = ((old, new) for old, new in pairs if new.rules != old.rules and new.sha256 != old.sha256)
    for batch in batched(resplit, lambda pair: 1, PAGES_AT_ONCE):
        evidence = evidence_of(db, [old.serial for old, _ in batch if old.serial >= 0])
        regions = read_regions(db, (each for old, _ in batch for each in old.regions if each != NO_REGION))
        details = read_details(db, (version.details or 0 for pair in batch for version in pair))
        for old, new in batch:
            if _lost_details(old, new, details):
                new.change = "content"
            elif new.change != "content" or _was_only_resplit(old, new, evidence.get(old.serial), regions):
                # A new model may find robots rules in more places. Those that bar a crawler are always news.
                was, now = old.robots or "", new.robots or ""
                found_more = now.startswith(was) and set(BARS.findall(was)) == set(BARS.findall(now))
                before = replace(old, robots=new.robots) if found_more else old
                new.change = name_minor_change(before, new, new.changed != 0)


def _lost_details(old: Version, new: Version, details: dict[int, str]) -> bool:
    """Whether a price is gone, or a link or picture was replaced. New rules may find more of each, or fewer."""
    if (old.rules or "").partition("-")[2] != (new.rules or "").partition("-")[2]:
        return False  # other selectors may leave any of them out
    before, after = (set(details[version.details or 0].splitlines()) for version in (old, new))
    gained = {line.partition("\t")[0] for line in after - before}
    return any(line.startswith(OFFER) or line.partition("\t")[0] in gained for line in before - after)


def _was_only_resplit(old: Version, new: Capture, evidence: Evidence | None, regions: dict[int, StoredRegion]) -> bool:
    """If so, `new` is corrected to show no change in main, or in any region if all the blocks are the same."""
    if not new.evidence:
        return False
    texts = [regions[number].text if number != NO_REGION else "" for number in old.regions]
    after, shown = _hashed_blocks(restore_evidence(new.evidence)), new.shown.split(END)[:-1]
    shown = shown if len(shown) == len(after) else []
    if shown and None not in texts:
        before = [line for place, text in enumerate(texts) for line in _lines(text or "", OWN * (place == MAIN))]
        parts = zip(shown, after, strict=True)
        after = [line for text, block in parts for line in _lines(normalised("NFC", text), block.role)]
    elif evidence is None or not len(evidence):
        return False
    else:
        before = _hashed_blocks(evidence)
        if old.regions[MAIN] != NO_REGION and _respelt(before, after, shown, regions[old.regions[MAIN]].digest):
            return False
        known = {block.key for block in before}
        for place, text in enumerate(shown):  # evidence lacks the words of a block that has left main
            if not after[place].in_main and after[place].key not in known:
                after[place] = after[place]._replace(words=_hashed_words(text.decode()))
    after = _without_new_panels(after, {block.key for block in before})
    if not _same_main(before, after):
        return False
    same_blocks = Counter(block.key for block in before) == Counter(block.key for block in after)
    new.changed &= 0 if same_blocks else ~(1 << MAIN)
    new.similarities = [1.0 if place == MAIN else each for place, each in enumerate(new.similarities or ())]
    return True


def _hashed_blocks(evidence: Evidence) -> list[Block]:
    return [
        Block((hashed, *(word for word in words if word < 0 and word != CARET)), role, words)
        for role, hashed, words in blocks_of(evidence)
    ]


def _hashed_words(text: str) -> list[int]:
    [(_, _, words)] = blocks_of(evidence_of_text(text), 0)
    return words


def _lines(text: str, role: int) -> list[Block]:
    lines = (_without_item_marks(line).split() for line in re.split("[\0\n]", CENTS.sub(r".\1\2", text)))
    return [Block(" ".join(words), role | FOLLOWS, words) for words in lines if words]


def _without_item_marks(line: str) -> str:
    return line.replace("; ", " ") if " | " in line else line


def _respelt(before: list[Block], after: list[Block], shown: list[bytes], digest: bytes) -> bool:
    """Whether all the blocks of the old main are there, but in other case or punctuation, which hashes leave out."""
    wanted = [block.key for block in before if block.in_main]
    if any(CARET in block.words for block in before if block.in_main):
        return False
    if not shown:
        return wanted == [block.key for block in after if block.in_main]  # since the mains' digests differ
    if [block.key for block in before] == [block.key for block in after]:
        texts = [text for text, block in zip(shown, before, strict=True) if block.in_main]
    else:
        rest = zip(shown, after, strict=True)
        texts = [next((text for text, block in rest if block.key == key), b"") for key in wanted]
    unmarked = [_without_item_marks(text.decode()).encode() for text in texts]
    return all(texts) and all(region_digest(b" ".join(each), True) != digest for each in (texts, unmarked))


def _without_new_panels(blocks: list[Block], known: set[Hashable]) -> list[Block]:
    """Leave out each run of folded blocks of which the version before has none. It has nothing to be compared with."""
    runs = [list(run) for _, run in groupby(blocks, lambda block: block.role & FOLDED)]
    seen = (run for run in runs if not run[0].role & FOLDED or any(block.key in known for block in run))
    return [block for run in seen for block in run]


def _same_main(before: list[Block], after: list[Block]) -> bool:
    old_all, new_all = (Counter(block.key for block in side) for side in (before, after))
    old_main, new_main = (Counter(block.key for block in side if block.in_main) for side in (before, after))
    # Of a block that stands twice, main may hold the other copy now.
    moved = {key for key, count in old_all.items() if count == new_all[key] > min(old_main[key], new_main[key])}
    old, new = ([block for block in side if block.in_main and block.key not in moved] for side in (before, after))
    # A line that lost its number may also have left main. It is then a block that the version before does not know.
    wider = [block for block in after if block.key not in (moved if block.in_main else old_all)]
    texts = ([word for block in blocks for word in block.words if word != CARET] for blocks in (new, wider))
    return any(_equal_but_for_line_numbers(old, words) for words in texts)


def _equal_but_for_line_numbers(old: list[Block], new: list[Word]) -> bool:
    """Line numbers count up from a 1 that opens a block, and may jump from the start of one block to that of the next.

    The code may hold numbers too, so each reading is followed.
    """
    numbers, readings = _numbers(), {(0, 0)}  # how many new words each has matched, and its last line number
    opening = None  # the number with which the block before began
    for block in old:
        words = [word for word in block.words if word != CARET]
        is_row_of_figures = block.role & FOLLOWS and len(words) > 1 and all(word in numbers for word in words)
        for at, word in enumerate(words):
            matched = {(place + 1, line) for place, line in readings if new[place : place + 1] == [word]}
            if not is_row_of_figures and (number := numbers.get(word)):
                for place, line in readings:
                    if number == line + 1 > 1 or (at == 0 and (number == 1 or number > line == opening)):
                        matched.add((place, number))
            elif at == 1 and isinstance(word, int) and word < 0:  # with no number before it, a `*` is a mere bullet
                matched |= {(place, line) for place, line in readings if line == numbers.get(words[0])}
            readings = set(sorted(matched)[-MOST_READINGS:])
        opening = numbers.get(words[0]) if words else None
    return any(place == len(new) for place, _ in readings)


@cache
def _numbers() -> dict[Word, int]:
    """Each line number by its spellings, such as 7 and 007, and by their hashes."""
    spelt = {f"{number:0{width}}": number for number in range(1, MOST_LINES + 1) for width in range(1, 6)}
    return dict(zip([*spelt, *_hashed_words(" ".join(spelt))], 2 * list(spelt.values()), strict=True))
