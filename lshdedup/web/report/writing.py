"""The report: one file that shows as much of a run or an index as fits in it, and says what did not."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import numpy as np

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.index.clusters.stored import stored_corpus
from lshdedup.index.ingest.rereading import Wanted
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import read_failures, read_kept_pages, read_pages, was_read_from
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.decisions import decide
from lshdedup.matching.job import Job
from lshdedup.matching.rows import Decisions
from lshdedup.outputs.tables import check_file_place
from lshdedup.progress import Progress
from lshdedup.settings import Clustering, Limits
from lshdedup.sketches.batch import Plan
from lshdedup.sources import Inputs
from lshdedup.web.changes import history_of
from lshdedup.web.document import GENERATOR, render
from lshdedup.web.own_text import with_own_text
from lshdedup.web.report.excluded import with_passages
from lshdedup.web.report.packing import LONGEST_NAME, Parts, shortened
from lshdedup.web.report.selection import Reader, compared, first_clusters, key_of, listed_pairs
from lshdedup.web.survey import Survey
from lshdedup.web.texts import ShownPage, read_into, read_stored, unread
from lshdedup.web.thresholds import try_thresholds
from lshdedup.web.unreadable import in_turns, with_unreadable
from lshdedup.web.views import Place

DATA_BYTES = 9_500_000  # with the styles and script, under 10 MB
MOST_LISTED = 100_000  # of each kind, which a browser still filters as one types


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

    def read(places: Sequence[Place]) -> dict[int, ShownPage]:
        shown = {place.row: unread(place, "") for place in places if place.row < len(corpus)}
        columns = take_rows(corpus.pages.select(Wanted._fields[:-1]), np.fromiter(shown, np.int64)).to_pylist()
        wanted, mains = {row: Wanted(**page) for row, page in zip(shown, columns, strict=True)}, corpus.mains()
        read_into(shown, wanted, inputs.read_again, Plan(plan.rules, limits=plan.limits), job.workers)
        shown = {row: with_own_text(page, mains, row) for row, page in shown.items()}
        if job.against and (outside := [place for place in places if place.row >= len(corpus)]):
            shown |= _read_index(Store(job.against), outside, plan.limits, job.workers, as_kept=True)
        return shown

    store, survey = None if job.index is None else Store(job.index), Survey(corpus, decisions, job)
    if job.exclude and (excluded := survey.overview.excluded):
        survey.overview = replace(survey.overview, excluded=with_passages(excluded, read(excluded), job.exclude))
    names = ["standard input" if path == "-" else path for path in inputs.paths] or ["pages in memory"]
    subject = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1:,} more"
    _write(str(job.report), subject, corpus, survey, read, store, job.progress)


def write_index_report(store: Store, out: str | os.PathLike[str], clustering: Clustering, progress: Progress) -> None:
    check_report_path(out, store)
    read = partial(_read_index, store, limits=Limits(), workers=clustering.workers)
    with stored_corpus(store, progress) as (corpus, _):
        survey = Survey(corpus, decide(corpus, clustering, progress=progress), clustering)
        survey.overview = with_unreadable(survey.overview, read_failures(store))
        _write(os.fspath(out), store.path.name, corpus, survey, read, store, progress)


def _write(
    path: str, subject: str, corpus: Corpus, survey: Survey, read: Reader, store: Store | None, progress: Progress
) -> None:
    """The server's views, each cut to a share of the room that those before it left."""
    overview, thresholds, parts = survey.overview, try_thresholds(corpus, survey, progress), Parts(DATA_BYTES)
    summary = {"overview": overview, "thresholds": thresholds, **(history_of(store) if store else {})}
    parts.add("summary", partial(shortened, summary), LONGEST_NAME, 0.3)  # if it is crowded, more names are cut
    by_rule = survey.apart.take(in_turns(survey.apart["kept_apart"])[:MOST_LISTED])
    apart = parts.add("apart", lambda count: survey.examples(by_rule[:count]), len(by_rule), 0.15)
    clusters = parts.add("clusters", partial(first_clusters, survey), min(len(survey.drops), MOST_LISTED), 0.7)
    alone = survey.others[:MOST_LISTED]
    others = parts.add("others", lambda count: survey.outcomes(alone[:count]), len(alone), 0.25)
    listed = listed_pairs(clusters, apart)
    made = list(compared(thresholds.examples + listed, corpus, read, parts.room, progress).items())
    pairs = parts.add("pairs", lambda count: dict(made[:count]), len(made), 1)

    counts = [
        (len(clusters), overview.totals.clusters, "clusters; the first in each order are here"),
        (len(listed) - len(apart), len(survey.drops), "duplicates; the weakest of each cluster are listed"),
        (len(apart), len(survey.apart), "pairs that were kept apart; the most alike of each rule are here"),
        (len(others), len(survey.others), "pages that are in no cluster, which the filter cannot find"),
        (sum(key_of(pair) in pairs for pair in listed), len(listed), "comparisons of the pairs that are listed"),
        (sum(not pair.diff_cut for pair in pairs.values()), len(pairs), "diffs are cut short"),
        (len(overview.sites), overview.site_count, "sites; those with the most duplicates are here"),
        (len(overview.errors), overview.error_count, "unreadable pages"),
        (len(overview.excluded), overview.totals.excluded, "excluded pages"),
    ]
    left_out = [f"{whole - shown:,} of {whole:,} {what}." for shown, whole, what in counts if shown < whole]
    data = {"written": datetime.now(UTC), "of_run": isinstance(survey.clustering, Job), "parts": parts.packed}
    page = render("page.html", live=False, data=data, subject=subject, report=summary | data | {"left_out": left_out})
    with storage.publish(storage.normalise(path)) as file:
        file.write(page)


def _read_index(
    store: Store, places: Sequence[Place], limits: Limits, workers: int, as_kept: bool = False
) -> dict[int, ShownPage]:
    """Each page's latest version or, with `as_kept`, the one that a run kept at that place."""
    latest = read_pages(store, (place.id for place in places))
    kept = read_kept_pages(store, ((place.id, place.source, place.record) for place in places)) if as_kept else {}
    pages = {place.row: kept.get((place.id, place.source, place.record)) or latest.get(place.id) for place in places}
    plan = Plan(store.rules, limits=limits)
    found = read_stored(store, {row: page for row, page in pages.items() if page}, plan, workers)
    return {place.row: found.get(place.row) or unread(place, "it has left the index.") for place in places}
