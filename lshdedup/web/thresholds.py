"""How many pages each threshold would drop, found by deciding again.

Counting a run's similarities would not do: below its threshold it has none, and above it the pages that are let
back in become canonicals for each other.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.decisions import decide
from lshdedup.matching.rows import partner_rows
from lshdedup.progress import Progress
from lshdedup.settings import LOWEST_THRESHOLD, Clustering
from lshdedup.web.survey import HOW_ALIKE, Survey, rows_of
from lshdedup.web.views import Step, Thresholds

USUAL_LOWEST = 0.5  # the slider goes lower only for a threshold near or under this, as deciding there is slow
STRIDES = {2_000: 1, 30_000: 5, 300_000: 10}  # a corpus of up to so many pages is decided at every so many levels
EXAMPLES_PER_LEVEL = 3

Runs = dict[float, pa.Table]  # by rising threshold, its duplicates by rising similarity


def try_thresholds(corpus: Corpus, survey: Survey, progress: Progress) -> Thresholds:
    clustering, threshold = survey.clustering, survey.clustering.threshold
    lowest = USUAL_LOWEST if threshold >= USUAL_LOWEST + 0.1 else LOWEST_THRESHOLD
    levels = [hundredths / 100 for hundredths in range(round(100 * lowest), 101)]
    stride = next((stride for pages, stride in STRIDES.items() if len(corpus) <= pages), len(levels))
    dropped = survey.drops.select(["row", "kept", *HOW_ALIKE]).sort_by("similarity")
    outside = dropped.filter(dropped["kept"].to_numpy() >= len(corpus))  # for pages of another index

    runs: Runs = {}
    for level in sorted({*levels[::stride], threshold, 1.0}):
        progress("Trying other thresholds", round(100 * (level - lowest)), len(levels))
        if level == threshold:
            runs[level] = dropped
        elif runs and not _below(runs[max(runs)], level):  # no drop rests on a weaker match, so nothing would change
            runs[level] = runs[max(runs)]
        else:
            runs[level] = _drops(corpus, replace(clustering, threshold=level), outside[_below(outside, level) :])

    steps = [_step(runs, level) for level in levels]
    method = "it lies between two thresholds that were counted."
    if len(outside):
        steps = [replace(step, estimated=step.threshold != threshold) for step in steps]
        method = "the other index was searched only at the threshold in use."
    examples = survey.examples(pa.concat_tables(_examples(runs, levels)).sort_by("similarity"))
    return Thresholds(threshold, len(corpus), len(dropped), steps, method, examples)


def _drops(corpus: Corpus, clustering: Clustering, outside: pa.Table) -> pa.Table:
    """The pages that go for a page of the corpus, and those that go for one `outside`."""
    made = decide(corpus, clustering)
    rows = np.setdiff1d(rows_of(made, "duplicate"), outside["row"], assume_unique=True)
    columns = [rows, partner_rows(made)[rows], *take_rows(made.to_arrow().select(HOW_ALIKE), rows).columns]
    return pa.concat_tables([pa.table(columns, schema=outside.schema), outside]).sort_by("similarity")


def _below(drops: pa.Table, level: float) -> int:
    return int(np.searchsorted(drops["similarity"], level))


def _step(runs: Runs, level: float) -> Step:
    """Between two runs, the count falls as the similarities of the lower one are passed."""
    run, above = runs[max(at for at in runs if at <= level)], min(at for at in runs if at >= level)
    weaker = _below(run, level)
    spared = (len(run) - len(runs[above])) * weaker / _below(run, above) if weaker else 0
    return Step(level, round(len(run) - spared), estimated=weaker > 0)


def _examples(runs: Runs, levels: list[float]) -> Iterator[pa.Table]:
    """A few pairs from each level up to the next, each with another canonical.

    A pair is cross-checked only if it falls short, so a higher threshold may find it again with a higher similarity.
    A page is therefore an example only of the highest level at which it goes.
    """
    for level, end in zip(levels, [*levels[1:], np.inf], strict=True):
        run = runs[max(at for at in runs if at <= level)]
        band = run[_below(run, level) : _below(run, end)]
        if higher := [at for at in runs if at >= end]:
            band = band.filter(~np.isin(band["row"], runs[min(higher)]["row"]))
        firsts = np.sort(np.unique(band["kept"], return_index=True)[1])
        yield band.take(firsts[:: max(1, len(firsts) // EXAMPLES_PER_LEVEL)][:EXAMPLES_PER_LEVEL])
