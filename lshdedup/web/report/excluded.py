"""The passages for which pages were excluded."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lshdedup.regions.roles import END
from lshdedup.sketches.batch import Exclusion
from lshdedup.sketches.exclusion import open_runs
from lshdedup.web.cutting import both_ends
from lshdedup.web.passages import Words, split
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Outcome

PASSAGE_CHARACTERS = 300  # at each end of a longer passage


def with_passages(excluded: list[Outcome], pages: Mapping[int, ShownPage], exclusion: Exclusion) -> list[Outcome]:
    """Each page with the longest passage that it shares with the texts of the name that excluded it."""
    runs, wanted = open_runs(exclusion), {page.excluded_by for page in excluded}
    names = runs.names.tobytes()
    words: dict[str | None, list[Words]] = defaultdict(list)
    for number, (start, stop) in enumerate(pairwise(runs.name_offsets.tolist())):
        if (name := names[start:stop].decode()) in wanted:
            words[name].append(runs.words[runs.offsets[number] : runs.offsets[number + 1]])

    def passage(page: ShownPage, name: str | None) -> str:
        shown = page.side.title, page.blocks.replace(END, b"\n").replace(b"\0", b"\n").decode(errors="replace")
        texts, theirs = ["\n".join(shown), (page.texts or {}).get("main", "")], np.concatenate(words[name])
        found = (each for text in texts for each in split(text, theirs, shared=True)[1::2])
        return both_ends(max(found, key=len, default=""), PASSAGE_CHARACTERS)

    return [replace(page, passage=passage(pages[page.row], page.excluded_by)) for page in excluded]
