"""One clustering, arranged for browsing: its totals, clusters, pairs kept apart, pages, and other thresholds."""

from collections.abc import Iterator
from dataclasses import replace
from string import punctuation
from typing import Any, Literal
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.index.search.queries import readable
from lshdedup.matching.comparing.words import count_lacking
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.decisions import decide
from lshdedup.matching.ranking import pair_reasons
from lshdedup.matching.rows import IN_INDEX, Decisions, lookalike_pairs, partner_rows
from lshdedup.progress import Progress
from lshdedup.settings import LOWEST_THRESHOLD, Clustering
from lshdedup.web import views
from lshdedup.web.pairs import RUN_WORDS

Order = Literal["largest", "weakest", "lacking"]
RowNumbers = NDArray[np.int64]

NAME_COLUMNS = ["id", "url", "title"]
PLACE_COLUMNS = [*NAME_COLUMNS, "source", "record"]
HOW_ALIKE = ["similarity", "basis", "verified"]
STATUSES = ("unique", "canonical", "duplicate", "empty", "error", "excluded")
BY_THE_INDEX = (IN_INDEX, "kept by the index")  # reasons that hold against every duplicate
SITES_SHOWN = 200
EXCLUDED_SHOWN = 1_000
OTHERS_SHOWN = 5
ERRORS_SHOWN = 200
FILES_SHOWN = 100

USUAL_LOWEST = 0.5  # the slider goes lower only for a threshold near or under this, as deciding there is slow
STRIDES = {2_000: 1, 30_000: 5, 300_000: 10}  # a corpus of up to so many pages is decided at every so many levels
EXAMPLES_PER_LEVEL = 3

Runs = dict[float, pa.Table]  # by rising threshold, its duplicates by rising similarity


def rows_of(decisions: Decisions, *statuses: str) -> RowNumbers:
    return np.flatnonzero(pc.is_in(decisions.to_arrow()["status"], pa.array(statuses)).to_numpy())


class Survey:
    """It outlives the corpus, whose files stay mapped. Pages of another index have rows after the corpus's own.

    `drops` holds the duplicates, cluster after cluster and the weakest first, and `heads` a row for each cluster.
    `apart` holds the pairs that were kept apart, the most alike first. In all three, `kept` is the other page's row.
    """

    def __init__(self, corpus: Corpus, decisions: Decisions, clustering: Clustering) -> None:
        self.clustering, table = clustering, decisions.to_arrow()
        self.pages = corpus.pages.select([*PLACE_COLUMNS, "excluded_by"]).append_column("status", table["status"])
        dropped, alike = rows_of(decisions, "duplicate"), lookalike_pairs(decisions)
        twins = take_rows(table.select(["canonical", "kept_url", "canonical_source", "canonical_record"]), dropped)
        owners = self._with_outside(partner_rows(decisions)[dropped], twins, ["id", "url", "source", "record"])
        found = take_rows(table.select(["lookalike", "lookalike_similarity", "kept_apart"]), alike)
        lookalikes = self._with_outside(partner_rows(decisions)[alike], found.select(["lookalike"]), ["id"])
        self.apart = pa.table(
            {"row": alike, "kept": lookalikes, "similarity": found[1], "kept_apart": found[2]}
        ).sort_by([("similarity", "descending")])
        self.drops = _drops(corpus, table, dropped, owners, clustering)
        excluded, summary = rows_of(decisions, "excluded"), decisions.summary
        self.others = np.concatenate([excluded, rows_of(decisions, "unique", "empty", "error")])  # in no cluster

        kept, self.starts, self.counts = np.unique(self.drops["kept"], return_index=True, return_counts=True)
        sizes = corpus.pages["size"].fill_null(0).to_numpy()
        saved = np.add.reduceat(sizes[self.drops["row"].to_numpy()], self.starts)
        weakest = self.drops["similarity"].to_numpy()[self.starts]
        lacking = np.maximum.reduceat(self.drops["lacking"].fill_null(-1).to_numpy(), self.starts)
        reasons = table["reason"].take(pa.array(kept, mask=kept >= len(corpus))).fill_null(IN_INDEX)
        heads = {"kept": kept, "reason": reasons, "duplicates": self.counts, "weakest": weakest, "saved": saved}
        self.heads = pa.table(heads | {"lacking": pa.array(lacking, mask=lacking < 0)}).combine_chunks()
        self.orders: dict[Order, RowNumbers] = {  # the numbers of the clusters
            "largest": np.lexsort((weakest, -self.counts)),
            "weakest": np.lexsort((-self.counts, weakest)),
            "lacking": np.lexsort((weakest, -lacking)),
        }

        totals = views.Totals(
            pages=len(corpus),
            **{status: len(rows_of(decisions, status)) for status in STATUSES},
            outside=summary.in_index,
            clusters=len(kept),
            bytes=int(sizes.sum()),
            saved=int(saved.sum() + sizes[excluded].sum()),
            skipped=summary.skipped,
        )
        sites = _sites(corpus.pages["site"], sizes, dropped)
        overview = views.Overview(
            threshold=clustering.threshold,
            exact=corpus.exact and not pc.any(pc.equal(table["verified"], "estimate")).as_py(),
            partial=summary.partial,
            totals=totals,
            sites=[views.SiteShare(**site) for site in sites[:SITES_SHOWN].to_pylist()],
            site_count=len(sites),
            excluded=self.outcomes(excluded[:EXCLUDED_SHOWN]),
            rules=summary.kept_apart,
            empty_files=summary.empty_files,
            without_evidence=summary.without_evidence,
        )
        errors = take_rows(table.select(["id", "reason", "source", "record"]), rows_of(decisions, "error"))
        self.overview = with_unreadable(overview, errors)

    def examples(self, pairs: pa.Table) -> list[views.Example]:
        """Both pages of some rows of `drops` or `apart`."""
        sides = self._places(pairs["kept"]), self._places(pairs["row"]), pairs.drop_columns(["row", "kept"]).to_pylist()
        return [
            views.Example(views.Place(**kept), views.Member(**other, **how))
            for kept, other, how in zip(*sides, strict=True)
        ]

    def described(self, numbers: RowNumbers, drops: RowNumbers) -> list[views.Cluster]:
        """The clusters of these numbers, with these rows of `drops` as their members."""
        heads = self.heads.take(numbers)
        rows = zip(self._places(heads["kept"]), heads.drop_columns("kept").to_pylist(), strict=True)
        clusters = {kept["row"]: views.Cluster(views.Place(**kept), **head, members=[]) for kept, head in rows}
        for pair in self.examples(self.drops.take(drops)):
            clusters[pair.kept.row].members.append(pair.other)
        return list(clusters.values())

    def clusters(
        self, order: Order, limit: int, members: int, offset: int = 0, filter: str = "", page: str | None = None
    ) -> views.Clusters:
        """The cluster of the page with the id `page`, or else those with a page that passes the filter.

        Members that pass the filter are listed before the others, and `page` is always among those listed.
        """
        passing, chosen = self._passing(filter), pc.is_in(self.pages["id"], pa.array([page], pa.string())).to_numpy()
        wanted, rows = passing if page is None else chosen, self.drops["row"].to_numpy()
        holds = wanted[self.heads["kept"].to_numpy()] | np.logical_or.reduceat(wanted[rows], self.starts)
        numbers = self.orders[order][holds[self.orders[order]]]
        shown, drops = numbers[offset : offset + limit], [numbers[:0]]
        for number in shown if members else ():
            listed = self.starts[number] + np.arange(self.counts[number])
            if order == "lacking":
                listed = listed[pc.array_sort_indices(self.drops["lacking"].take(listed), "descending")]
            listed = listed[np.argsort(~passing[rows[listed]], kind="stable")]
            if not chosen[rows[listed[:members]]].any():
                listed = listed[np.argsort(~chosen[rows[listed]], kind="stable")]
            drops.append(listed[:members])
        others = self.others[wanted[self.others]] if filter or page is not None else self.others[:0]
        found, outcomes = self.described(shown, np.concatenate(drops)), self.outcomes(others[:OTHERS_SHOWN])
        return views.Clusters(self.overview.threshold, len(numbers), found, outcomes, len(others))

    def outcomes(self, rows: RowNumbers) -> list[views.Outcome]:
        is_apart = np.isin(rows, self.apart["row"]) | np.isin(rows, self.apart["kept"])
        pages = zip(self._places(rows, "status", "excluded_by"), is_apart.tolist(), strict=True)
        return [views.Outcome(**page, has_lookalike=has) for page, has in pages]

    def kept_apart(self, rule: str | None, filter: str, offset: int, limit: int) -> views.KeptApart:
        passing = self._passing(filter)
        pairs = self.apart.filter(passing[self.apart["row"].to_numpy()] | passing[self.apart["kept"].to_numpy()])
        if rule:
            pairs = pairs.filter(pc.equal(pairs["kept_apart"], rule))
        shown = self.examples(pairs[offset : offset + limit])
        return views.KeptApart(self.overview.threshold, self.overview.rules, len(pairs), shown)

    def _places(self, rows: RowNumbers | pa.ChunkedArray, *columns: str) -> list[dict[str, Any]]:
        """The fields of a Place for these rows, and these further columns."""
        rows = np.asarray(rows, np.int64)
        table = take_rows(self.pages.select([*PLACE_COLUMNS, *columns]), rows)
        return list(table.append_column("row", pa.array(rows)).to_pylist())

    def _with_outside(self, rows: RowNumbers, names: pa.Table, columns: list[str]) -> RowNumbers:
        """The rows, with a new one for each page of another index. `names` has those columns of each row's page."""
        named = names.filter(rows < 0).rename_columns(columns).to_pylist()
        numbers: dict[tuple[tuple[str, object], ...], int] = {}
        rows = rows.astype(np.int64)
        rows[rows < 0] = [len(self.pages) + numbers.setdefault(tuple(page.items()), len(numbers)) for page in named]
        outside = pa.Table.from_pylist(
            [{"source": "", "record": 0, **dict(page)} for page in numbers], self.pages.schema
        )
        self.pages = pa.concat_tables([self.pages, outside])
        return rows

    def _passing(self, filter: str) -> NDArray[np.bool_]:
        """For each page, whether its id, URL or title holds the text, plain or percent-encoded."""
        if not filter:
            return np.ones(len(self.pages), np.bool_)
        plain = readable(filter)
        texts = {filter, plain, *(quote(text, punctuation) for text in (plain, plain.lower(), plain.capitalize()))}
        columns = self.pages.select(NAME_COLUMNS).columns
        found = (pc.match_substring(names, text, ignore_case=True) for names in columns for text in texts)
        return np.asarray(np.any([each.fill_null(False).to_numpy() for each in found], axis=0))


def _drops(
    corpus: Corpus, decisions: pa.Table, rows: RowNumbers, owners: RowNumbers, clustering: Clustering
) -> pa.Table:
    mains, own = corpus.mains(), pa.array(owners, mask=owners >= len(corpus))
    lacking = count_lacking(mains.evidence, mains.offsets, rows, owners, RUN_WORDS)
    why = decisions["reason"].take(own).fill_null(IN_INDEX)
    ranked = pair_reasons(corpus.pages, own.fill_null(0).to_numpy(), rows, clustering)
    drops = {name: take_rows(decisions.select([name]), rows)[0] for name in HOW_ALIKE} | {"row": rows, "kept": owners}
    drops["lacking"] = pa.array(lacking, mask=lacking < 0)
    drops["reason"] = pc.if_else(pc.is_in(why, pa.array(BY_THE_INDEX)), why, ranked)
    return pa.table(drops).sort_by([("kept", "ascending"), ("similarity", "ascending")]).combine_chunks()


def _sites(sites: pa.ChunkedArray, sizes: NDArray[np.int64], dropped: RowNumbers) -> pa.Table:
    goes = np.bincount(dropped, minlength=len(sizes))
    table = pa.table({"site": sites, "goes": goes, "saved": sizes * goes})
    shares = table.group_by("site").aggregate([("goes", "count"), ("goes", "sum"), ("saved", "sum")])
    shares = shares.rename_columns({"goes_count": "pages", "goes_sum": "duplicates", "saved_sum": "saved"})
    return shares.sort_by([("duplicates", "descending"), ("pages", "descending"), ("site", "ascending")])


def in_turns(labels: pa.ChunkedArray) -> NDArray[np.int64]:
    """The rows with the first of each label, then the second, and so on. So a common label hides no rare one."""
    numbers = labels.combine_chunks().dictionary_encode().indices.to_numpy()
    by_label = np.argsort(numbers, kind="stable")
    turns = np.arange(len(numbers)) - np.searchsorted(numbers[by_label], numbers[by_label])
    return by_label[np.argsort(turns, kind="stable")]


def with_unreadable(overview: views.Overview, errors: pa.Table) -> views.Overview:
    """`errors` has an id, reason, source and record."""
    sources = errors["source"].cast(pa.string()).fill_null("")
    files = sorted(sources.value_counts().to_pylist(), key=lambda file: -file["counts"])
    shown = errors.take(np.sort(in_turns(sources)[:ERRORS_SHOWN]))
    return replace(
        overview,
        errors=[views.Unreadable(**error) for error in shown.to_pylist()],
        error_count=len(errors),
        error_files=[views.FileErrors(file["values"], file["counts"]) for file in files[:FILES_SHOWN]],
        error_file_count=len(files),
    )


def try_thresholds(corpus: Corpus, survey: Survey, progress: Progress) -> views.Thresholds:
    """How many pages each threshold would drop, found by deciding again.

    Counting a run's similarities would not do: below its threshold it has none, and above it the pages that are let
    back in become canonicals for each other.
    """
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
            runs[level] = _drops_at(corpus, replace(clustering, threshold=level), outside[_below(outside, level) :])

    steps = [_step(runs, level) for level in levels]
    method = "it lies between two thresholds that were counted."
    if len(outside):
        steps = [replace(step, estimated=step.threshold != threshold) for step in steps]
        method = "the other index was searched only at the threshold in use."
    examples = survey.examples(pa.concat_tables(_examples(runs, levels)).sort_by("similarity"))
    return views.Thresholds(threshold, len(corpus), len(dropped), steps, method, examples)


def _drops_at(corpus: Corpus, clustering: Clustering, outside: pa.Table) -> pa.Table:
    """The pages that go for a page of the corpus, and those that go for one `outside`."""
    made = decide(corpus, clustering)
    rows = np.setdiff1d(rows_of(made, "duplicate"), outside["row"], assume_unique=True)
    columns = [rows, partner_rows(made)[rows], *take_rows(made.to_arrow().select(HOW_ALIKE), rows).columns]
    return pa.concat_tables([pa.table(columns, schema=outside.schema), outside]).sort_by("similarity")


def _below(drops: pa.Table, level: float) -> int:
    return int(np.searchsorted(drops["similarity"], level))


def _step(runs: Runs, level: float) -> views.Step:
    """Between two runs, the count falls as the similarities of the lower one are passed."""
    run, above = runs[max(at for at in runs if at <= level)], min(at for at in runs if at >= level)
    weaker = _below(run, level)
    spared = (len(run) - len(runs[above])) * weaker / _below(run, above) if weaker else 0
    return views.Step(level, round(len(run) - spared), estimated=weaker > 0)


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
