"""The report: one file that shows as much of a run or an index as fits in it, and says what did not."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial

import numpy as np

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.index.clusters.stored import stored_corpus
from lshdedup.index.ingest.rereading import Wanted
from lshdedup.index.store.database import Store
from lshdedup.index.store.info import describe
from lshdedup.index.store.pages import read_failures, read_kept_pages, read_pages, was_read_from
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.decisions import decide
from lshdedup.matching.job import Job
from lshdedup.matching.options import Clustering
from lshdedup.matching.rows import Decisions
from lshdedup.outputs.tables import check_file_place
from lshdedup.progress import Progress
from lshdedup.settings import Limits
from lshdedup.sketches.batch import Plan
from lshdedup.sources import Inputs
from lshdedup.web.changes import recent_changes, spans
from lshdedup.web.document import GENERATOR, embedded_json, render
from lshdedup.web.own_text import with_own_text
from lshdedup.web.pairs import pair_of
from lshdedup.web.report.excluded import with_passages
from lshdedup.web.report.selection import Budget, Listing, choose_pages, choose_pairs, compare_pairs, shortened
from lshdedup.web.survey import Survey
from lshdedup.web.texts import ShownPage, read_stored, read_wanted, unread
from lshdedup.web.thresholds import try_thresholds
from lshdedup.web.unreadable import with_unreadable
from lshdedup.web.views import Changes, Overview, Pair, Place, Span, Thresholds

DATA_BYTES = 9_500_000  # with the styles and script, under 10 MB
SUMMARY_SHARE = 0.3  # of that, for all but clusters and comparisons; if they need more, long names are cut
CROWDED_NAME = 300

Reader = Callable[[list[Place]], dict[int, ShownPage]]  # by row


@dataclass(frozen=True)
class Report:
    written: datetime
    overview: Overview
    thresholds: Thresholds
    changes: Changes | None = None
    all_changes: Changes | None = None  # of every kind, without the verdicts
    spans: list[Span] = field(default_factory=list)
    listing: Listing | None = None
    pairs: dict[str, Pair] = field(default_factory=dict)  # by the rows of their pages, as "kept:other"
    left_out: list[str] = field(default_factory=list)
    of_run: bool = False  # and not of an index


def check_report_path(path: str | os.PathLike[str], pages: Inputs | Store) -> None:
    """Refuse, before any work, a place where the report cannot be written or would replace one of the pages."""
    name = storage.normalise(path)
    if not (entry := check_file_place(name)):
        return
    with storage.open_read(name) as file:
        if GENERATOR in file.read(2048):  # an earlier report
            return
    if entry.size and not name.lower().endswith((".html", ".htm")):
        what = "not an HTML file"
    elif isinstance(pages, Store):
        what = "a page of the index" if was_read_from(pages, name) else ""
    else:
        alike = (storage.resolve(source.path) for source in pages.sources if source.size == entry.size)
        what = "one of the inputs" if storage.resolve(name) in alike else ""
    if what:
        raise LshdedupError(f"{name} is {what}, and the report would replace it; name another file.")


def write_run_report(job: Job, corpus: Corpus, decisions: Decisions, inputs: Inputs, plan: Plan) -> None:
    """The report of a `dedup` run, while its corpus and inputs can still be read."""

    def read(places: list[Place]) -> dict[int, ShownPage]:
        own = [place for place in places if place.row < len(corpus)]
        columns = take_rows(corpus.pages.select(Wanted._fields[:-1]), np.array([place.row for place in own], np.int64))
        wanted = dict(zip(own, (Wanted(**page) for page in columns.to_pylist()), strict=True))
        known = {page: unread(place, "") for place, page in wanted.items()}
        found = read_wanted(known, inputs.read_again, Plan(plan.rules, limits=plan.limits), job.workers)
        mains = corpus.mains()
        shown = {place.row: with_own_text(found[page], mains, place.row) for place, page in wanted.items()}
        if job.against and (outside := [place for place in places if place.row >= len(corpus)]):
            shown |= _read_index(Store(job.against), outside, plan.limits, job.workers, as_kept=True)
        return shown

    store, survey = None if job.index is None else Store(job.index), Survey(corpus, decisions, job)
    if job.exclude and (excluded := survey.overview.excluded):
        survey.overview = replace(survey.overview, excluded=with_passages(excluded, read(list(excluded)), job.exclude))
    report = _gather(corpus, survey, job, read, store, job.progress)
    _write(str(job.report), _subject(inputs.paths), replace(report, of_run=True))


def write_index_report(store: Store, out: str | os.PathLike[str], clustering: Clustering, progress: Progress) -> None:
    check_report_path(out, store)

    read = partial(_read_index, store, limits=Limits(), workers=clustering.workers)
    with stored_corpus(store, progress) as (corpus, _):
        survey = Survey(corpus, decide(corpus, clustering, progress=progress), clustering)
        survey.overview = with_unreadable(survey.overview, read_failures(store))
        report = _gather(corpus, survey, clustering, read, store, progress)
    _write(out, store.path.name, report)


def _gather(
    corpus: Corpus, survey: Survey, clustering: Clustering, read: Reader, store: Store | None, progress: Progress
) -> Report:
    whole = Report(datetime.now(UTC), survey.overview, try_thresholds(corpus, survey, clustering, progress))
    if store:
        whole = _with_history(whole, store)
    report = shortened(whole)
    if len(embedded_json(report)) > DATA_BYTES * SUMMARY_SHARE:
        report = shortened(whole, CROWDED_NAME)
    budget = Budget(DATA_BYTES - len(embedded_json(report)))
    listing = choose_pages(survey, budget)

    progress("Reading pages to show", 0, None)
    sizes = corpus.pages["size"].fill_null(0).to_numpy()
    wanted = choose_pairs(whole.thresholds.examples, listing, sizes, budget)
    readings = read([Place(**place) for place in survey.places(np.unique(wanted)).to_pylist()])
    apart = {(pair.kept.row, pair.other.row) for pair in listing.apart}

    def compare(kept: int, other: int) -> Pair:
        return pair_of(readings[kept], readings[other], shingle=corpus.shingle, why=(kept, other) in apart)

    report = replace(report, listing=listing, pairs=compare_pairs(wanted, compare, readings, budget, progress))
    return replace(report, left_out=list(_left_out(report, listing, survey)))


def _with_history(report: Report, store: Store) -> Report:
    """With the changes, if any page was ever visited again."""
    changes, info = recent_changes(store), describe(store)
    again = any(site.counts.keys() - {"new", "error"} for site in changes.sites)
    several_times = len({change.at for change in changes.changes}) > 1
    if not (again or several_times or info.versions > info.pages):
        return report
    every = replace(recent_changes(store, all=True), sites=[])
    return replace(report, changes=changes, all_changes=every, spans=spans(store, info.versions))


def _left_out(report: Report, listing: Listing, survey: Survey) -> Iterable[str]:
    overview, totals, changes, pairs = report.overview, report.overview.totals, report.changes, report.pairs
    members = [f"{kept}:{other}" for kept, other in listing.pairs()]
    listed = members + [f"{pair.kept.row}:{pair.other.row}" for pair in listing.apart]
    parts = [
        (len(listing.clusters), totals.clusters, "clusters; the first in each order are here"),
        (len(members), totals.duplicate, "duplicates; the weakest of each cluster are listed"),
        (len(listing.apart), len(survey.apart), "pairs that were kept apart; the most alike of each rule are here"),
        (len(listing.others), len(survey.others), "pages that are in no cluster, which the filter cannot find"),
        (sum(pair in pairs for pair in listed), len(listed), "comparisons of the pairs that are listed"),
        (sum(not pair.diff_cut for pair in pairs.values()), len(pairs), "diffs are cut short"),
        (len(overview.sites), overview.site_count, "sites; those with the most duplicates are here"),
        (len(overview.errors), overview.error_count, "unreadable pages"),
        (len(overview.excluded), totals.excluded, "excluded pages"),
    ]
    if changes:
        parts.append((len(changes.sites), changes.site_count, "site verdicts; the most pressing are here"))
    yield from (f"{whole - shown:,} of {whole:,} {what}." for shown, whole, what in parts if shown < whole)
    if changes and changes.more:
        yield f"All but the latest {len(changes.changes):,} changes."


def _read_index(
    store: Store, places: list[Place], limits: Limits, workers: int, as_kept: bool = False
) -> dict[int, ShownPage]:
    """Each page's latest version or, with `as_kept`, the one that a run kept at that place."""
    latest = read_pages(store, (place.id for place in places))
    kept = read_kept_pages(store, ((place.id, place.source, place.record) for place in places)) if as_kept else {}
    pages = {place.row: kept.get((place.id, place.source, place.record)) or latest.get(place.id) for place in places}
    plan = Plan(store.rules, limits=limits)
    found = read_stored(store, {row: page for row, page in pages.items() if page}, plan, workers)
    return {place.row: found.get(place.row) or unread(place, "it has left the index.") for place in places}


def _subject(paths: list[str]) -> str:
    names = ["standard input" if path == "-" else path for path in paths] or ["pages in memory"]
    return names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"


def _write(path: str | os.PathLike[str], subject: str, report: Report) -> None:
    page = render(subject, report, live=False, report=report)
    with storage.publish(storage.normalise(path)) as file:
        file.write(page)
