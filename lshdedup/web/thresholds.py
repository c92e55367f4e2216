"""How many pages each threshold would drop, found by deciding again.

Counting a run's similarities would not do: below its threshold it has none, and above it the pages that are let
back in become canonicals for each other.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.matching.corpus import Corpus
from lshdedup.matching.decisions import decide
from lshdedup.matching.options import Clustering
from lshdedup.matching.rows import Decisions, canonical_rows
from lshdedup.progress import Progress
from lshdedup.scratch import Scratch
from lshdedup.web.clusters import places, rows_of
from lshdedup.web.views import Example, Member, Place, Step, Thresholds

LEVELS = np.arange(50, 101) / 100
EVERY_LEVEL_PAGES = 2_000  # a larger corpus is decided at every STRIDE-th level
STRIDE = 5
SAMPLE_PAGES = 30_000  # a larger corpus is sampled
FAMILY_PAGES = 500  # a larger family is thinned
EXAMPLES_PER_LEVEL = 3


@dataclass(frozen=True)
class _Drops:
    """The duplicates at one threshold, by rising similarity. Each counts for `weights` pages."""

    rows: NDArray[np.int64]
    canonicals: NDArray[np.int64]
    similarities: NDArray[np.float64]
    how: pa.Table  # the basis of each, and how it was verified
    weights: NDArray[np.float64]

    def below(self, level: float) -> float:
        return float(self.weights[: np.searchsorted(self.similarities, level)].sum())


def try_thresholds(corpus: Corpus, decisions: Decisions, clustering: Clustering, progress: Progress) -> Thresholds:
    """`decisions` are those of the corpus under `clustering`."""
    threshold = clustering.threshold
    dropped = rows_of(decisions, "duplicate")
    outside = dropped[canonical_rows(decisions)[dropped] < 0]
    rows = np.setdiff1d(np.arange(len(corpus)), outside, assume_unique=True)
    weights = np.ones(len(rows))
    known = {threshold: len(dropped) - len(outside)}
    sampled = len(rows) > SAMPLE_PAGES
    progress("Trying other thresholds", 0, len(LEVELS))
    if sampled:
        ends = {
            level: decisions if level == threshold else _decide_at(corpus, clustering, level) for level in (0.5, 1.0)
        }
        rows, weights = _sample(rows, _roots(decisions), _roots(ends[0.5]))
        if not len(outside):
            known |= {level: len(rows_of(made, "duplicate")) for level, made in ends.items()}
        del ends
    with Scratch(corpus.folder) as scratch:
        part = corpus if len(rows) == len(corpus) else corpus.take(rows, scratch.path)
        runs = _sweep(part, rows, weights, clustering, progress)

    counts, estimated = _counts(runs)
    if sampled:
        counts *= _calibration(counts, known)
    if len(outside):
        matched = decisions.to_arrow()["similarity"].to_numpy()[outside]
        counts += len(outside) - np.searchsorted(np.sort(matched), LEVELS)
    counted = {threshold: len(dropped)} if len(outside) else known
    steps = [
        Step(level, counted[level], False)
        if level in counted
        else Step(level, round(count), guessed or sampled or len(outside) > 0)
        for level, count, guessed in zip(LEVELS.tolist(), counts.tolist(), estimated, strict=True)
    ]
    method = _method(len(rows) if sampled else None, len(outside) > 0)
    return Thresholds(threshold, len(corpus), len(dropped), steps, method, _examples(corpus.pages, runs))


def _decide_at(corpus: Corpus, clustering: Clustering, threshold: float) -> Decisions:
    return decide(corpus, replace(clustering, threshold=threshold))


def _roots(decisions: Decisions) -> NDArray[np.int64]:
    """(n) each page's canonical, or the page itself."""
    return np.where(canonical_rows(decisions) < 0, np.arange(len(decisions)), canonical_rows(decisions))


def _sample(
    rows: NDArray[np.int64], roots: NDArray[np.int64], loose_roots: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Some rows, and how many pages each stands for (Horvitz and Thompson, 1952).

    A sample of single pages would part most twins. So it takes whole families, the clusters at 0.5, and the larger
    ones more surely. A huge family gives some of its clusters, and a huge cluster some of its pages.
    """
    cluster = roots[rows]
    family = loose_roots[cluster]
    related = np.bincount(family)[family] > 1
    rows, cluster, family = rows[related], cluster[related], family[related]
    family_size, cluster_size = np.bincount(family)[family], np.bincount(cluster)[cluster]
    of_cluster = np.minimum(1, FAMILY_PAGES * cluster_size / family_size)
    of_page = np.minimum(1, FAMILY_PAGES / cluster_size)
    rate = 1.0
    while ((of_family := np.minimum(1, rate * family_size)) * of_cluster * of_page).sum() > SAMPLE_PAGES:
        rate *= 0.8
    lots = np.random.default_rng(0).random((3, len(roots)), np.float32)
    chosen = (lots[0, family] < of_family) & (lots[1, cluster] < of_cluster) & (lots[2, rows] < of_page)
    return rows[chosen], 1 / (of_family * of_cluster * of_page)[chosen]


def _sweep(
    part: Corpus,
    rows: NDArray[np.int64],
    weights: NDArray[np.float64],
    clustering: Clustering,
    progress: Progress,
) -> dict[int, _Drops]:
    """The drops at some places in LEVELS, the first and the last among them. `rows` map `part` to the corpus."""
    stride = 1 if len(part) <= EVERY_LEVEL_PAGES else STRIDE
    runs: dict[int, _Drops] = {}
    for place, level in enumerate(LEVELS.tolist()):
        if place % stride and level != clustering.threshold:
            continue
        last = runs[max(runs)] if runs else None
        if last and not last.below(level):  # no drop rests on a weaker match, so nothing would change
            runs[place] = last
            continue
        progress("Trying other thresholds", place, len(LEVELS))
        made = _decide_at(part, clustering, level)
        lost = rows_of(made, "duplicate")
        similarities = made.to_arrow()["similarity"].to_numpy()
        lost = lost[np.argsort(similarities[lost], kind="stable")]
        how = made.to_arrow().select(["basis", "verified"]).take(lost)
        runs[place] = _Drops(rows[lost], rows[canonical_rows(made)[lost]], similarities[lost], how, weights[lost])
    return runs


def _counts(runs: dict[int, _Drops]) -> tuple[NDArray[np.float64], list[bool]]:
    """The drops at each level, and whether that is a guess. Guesses follow the similarities of the run below."""
    counts, estimated = [], []
    for place, level in enumerate(LEVELS):
        run, above = runs[max(at for at in runs if at <= place)], min(at for at in runs if at >= place)
        total, weaker = run.weights.sum(), run.below(level)
        spared = (total - runs[above].weights.sum()) * weaker / run.below(LEVELS[above]) if weaker else 0
        counts.append(total - spared)
        estimated.append(weaker > 0)
    return np.array(counts), estimated


def _calibration(counts: NDArray[np.float64], known: dict[float, int]) -> NDArray[np.float64]:
    """Factors that make a sample's counts meet those known for the whole corpus."""
    guesses = {level: np.interp(level, LEVELS, counts) for level in sorted(known)}
    factors = {level: known[level] / float(guess) for level, guess in guesses.items() if guess} or {1.0: 1.0}
    return np.interp(LEVELS, list(factors), list(factors.values()))


def _method(sample: int | None, outside: bool) -> str:
    parts = [f"scaled up from a sample of {sample:,} related pages"] if sample is not None else []
    parts += ["the other index was searched only at the threshold in use"] if outside else []
    return f"{'; '.join(parts) or 'it lies between two thresholds that were counted, 0.05 apart'}."


def _examples(pages: pa.Table, runs: dict[int, _Drops]) -> list[Example]:
    """A few pairs from each level up to the next, each with another canonical.

    A pair is cross-checked only if it falls short, so a higher threshold may find it again with a higher similarity.
    A page is therefore an example only of the highest level at which it goes.
    """
    chosen = []
    for place, level in enumerate(LEVELS):
        run = runs[max(at for at in runs if at <= place)]
        start, stop = np.searchsorted(run.similarities, [level, LEVELS[place + 1] if level < 1 else np.inf])
        band = np.arange(start, stop)
        if higher := [at for at in runs if at > place]:
            band = band[~np.isin(run.rows[band], runs[min(higher)].rows)]
        firsts = band[np.sort(np.unique(run.canonicals[band], return_index=True)[1])]
        for at in firsts[:: max(1, len(firsts) // EXAMPLES_PER_LEVEL)][:EXAMPLES_PER_LEVEL]:
            [how] = run.how.slice(at, 1).to_pylist()
            chosen.append((run.canonicals[at], run.rows[at], float(run.similarities[at]), how))
    both = places(pages, np.array([pair[:2] for pair in chosen], np.int64).ravel()).to_pylist()
    return [
        Example(Place(**kept), Member(**other, similarity=similarity, **how))
        for kept, other, (_, _, similarity, how) in zip(both[::2], both[1::2], chosen, strict=True)
    ]
