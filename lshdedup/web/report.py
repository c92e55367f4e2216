"""The report: one file that shows as much of a run or an index as fits in it, and says what did not."""

import base64
import gzip
import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise, zip_longest
from typing import Any, TypeVar

import numpy as np

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.index.clusters.stored import stored_corpus
from lshdedup.index.ingest.rereading import Wanted
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import read_failures, read_kept_pages, read_pages, was_read_from
from lshdedup.matching.comparing.diffs import Hashes
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.decisions import decide
from lshdedup.matching.job import Job
from lshdedup.matching.rows import Decisions
from lshdedup.outputs.tables import check_file_place
from lshdedup.progress import Progress
from lshdedup.regions.roles import END
from lshdedup.settings import Clustering, Limits
from lshdedup.sketches.batch import Exclusion, Plan
from lshdedup.sketches.exclusion import open_runs
from lshdedup.sources.inputs import Inputs
from lshdedup.web.changes import history_of
from lshdedup.web.document import GENERATOR, embedded_json, render
from lshdedup.web.pairs import both_ends, pair_of, split
from lshdedup.web.survey import Survey, in_turns, try_thresholds, with_unreadable
from lshdedup.web.texts import ShownPage, read_into, read_stored, unread, with_own_text
from lshdedup.web.views import Cluster, Example, Outcome, Pair, Place

DATA_BYTES = 9_500_000  # with the styles and script, under 10 MB
MOST_LISTED = 100_000  # of each kind, which a browser still filters as one types
PAIRS = 10_000
READ_BYTES = 512 * 2**20  # of both pages of each pair, which are read again
LEAST_ROOM = 4_000  # characters that each diff gets
PASSAGE_CHARACTERS = 300  # at each end of a longer passage
LONGEST_NAME = 8_000  # characters of an id, URL, title or reason; about what web servers accept
NAME_ENDS = 60  # the characters that stay at each end of a longer one
QUOTED = ("diff", "own", "lacking", "grounds")  # fields with a page's text, which was cut to its own room before

Reader = Callable[[Sequence[Place]], dict[int, ShownPage]]  # by row
Value = TypeVar("Value")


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
        survey.overview = replace(survey.overview, excluded=_with_passages(excluded, read(excluded), job.exclude))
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
    overview, thresholds, parts = survey.overview, try_thresholds(corpus, survey, progress), _Parts(DATA_BYTES)
    summary = {"overview": overview, "thresholds": thresholds, **(history_of(store) if store else {})}
    parts.add("summary", partial(_shortened, summary), LONGEST_NAME, 0.3)  # if it is crowded, more names are cut
    by_rule = survey.apart.take(in_turns(survey.apart["kept_apart"])[:MOST_LISTED])
    apart = parts.add("apart", lambda count: survey.examples(by_rule[:count]), len(by_rule), 0.15)
    clusters = parts.add("clusters", partial(_first_clusters, survey), min(len(survey.drops), MOST_LISTED), 0.7)
    alone = survey.others[:MOST_LISTED]
    others = parts.add("others", lambda count: survey.outcomes(alone[:count]), len(alone), 0.25)
    listed = _listed_pairs(clusters, apart)
    made = list(_compared(thresholds.examples + listed, corpus, read, parts.room, progress).items())
    pairs = parts.add("pairs", lambda count: dict(made[:count]), len(made), 1)

    counts = [
        (len(clusters), overview.totals.clusters, "clusters; the first in each order are here"),
        (len(listed) - len(apart), len(survey.drops), "duplicates; the weakest of each cluster are listed"),
        (len(apart), len(survey.apart), "pairs that were kept apart; the most alike of each rule are here"),
        (len(others), len(survey.others), "pages that are in no cluster, which the filter cannot find"),
        (sum(_key_of(pair) in pairs for pair in listed), len(listed), "comparisons of the pairs that are listed"),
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


def _first_clusters(survey: Survey, duplicates: int) -> list[Cluster]:
    """The clusters of so many duplicates, each cluster's weakest first.

    The orders of the clusters take turns, and the nth duplicate of the kth cluster comes at time n * k. So neither a
    huge cluster nor a host of small ones crowds out the other.
    """
    turns = 1 + np.min([np.argsort(order) for order in survey.orders.values()], axis=0)
    numbers = np.repeat(np.arange(len(turns)), survey.counts)
    times = (1 + np.arange(len(numbers)) - survey.starts[numbers]) * turns[numbers]
    chosen = np.sort(np.argsort(times, kind="stable")[:duplicates])
    listed = np.unique(numbers[chosen])
    return survey.described(listed[np.argsort(turns[listed], kind="stable")], chosen)


def _listed_pairs(clusters: list[Cluster], apart: list[Example]) -> list[Example]:
    """The weakest of each cluster first, in turn with the pairs that were kept apart."""
    drops = [(rank, Example(each.canonical, member)) for each in clusters for rank, member in enumerate(each.members)]
    drops.sort(key=lambda drop: drop[0])
    return [pair for both in zip_longest((pair for _, pair in drops), apart) for pair in both if pair]


def _key_of(pair: Example) -> str:
    """By which embedded.js finds its comparison."""
    return f"{pair.kept.row}:{pair.other.row}"


def _compared(pairs: list[Example], corpus: Corpus, read: Reader, space: int, progress: Progress) -> dict[str, Pair]:
    """The first pairs, as far as reading them again is cheap. Those whose texts differ share the space."""
    progress("Reading pages to show", 0, None)
    pairs = list({_key_of(pair): pair for pair in pairs}.values())[:PAIRS]
    sizes = 2 * corpus.pages["size"].fill_null(0).to_numpy()[[pair.other.row for pair in pairs]]
    pairs = pairs[: np.searchsorted(np.cumsum(sizes), READ_BYTES)]
    pages = read(list({page.row: page for pair in pairs for page in (pair.kept, pair.other)}.values()))
    differing = sum(pages[pair.kept.row].texts != pages[pair.other.row].texts for pair in pairs)
    room, made = max(LEAST_ROOM, 2 * space // (differing + 1)), dict[str, Pair]()  # text packs to under half
    for pair in pairs:
        progress("Comparing pages", len(made), len(pairs))
        a, b = pages[pair.kept.row], pages[pair.other.row]
        made[_key_of(pair)] = pair_of(a, b, "main", corpus.shingle, room, why=bool(pair.other.kept_apart))
    return made


def _with_passages(excluded: list[Outcome], pages: Mapping[int, ShownPage], exclusion: Exclusion) -> list[Outcome]:
    """Each page with the longest passage that it shares with the texts of the name that excluded it."""
    runs, wanted = open_runs(exclusion), {page.excluded_by for page in excluded}
    names = runs.names.tobytes()
    words: dict[str | None, list[Hashes]] = defaultdict(list)
    for number, (start, stop) in enumerate(pairwise(runs.name_offsets.tolist())):
        if (name := names[start:stop].decode()) in wanted:
            words[name].append(runs.words[runs.offsets[number] : runs.offsets[number + 1]])

    def passage(page: ShownPage, name: str | None) -> str:
        shown = page.side.title, page.blocks.replace(END, b"\n").replace(b"\0", b"\n").decode(errors="replace")
        texts, theirs = ["\n".join(shown), (page.texts or {}).get("main", "")], np.concatenate(words[name])
        found = (each for text in texts for each in split(text, theirs, shared=True)[1::2])
        return both_ends(max(found, key=len, default=""), PASSAGE_CHARACTERS)

    return [replace(page, passage=passage(pages[page.row], page.excluded_by)) for page in excluded]


class _Parts:
    """Named values as gzipped JSON in base64, which together take at most `room` bytes. embedded.js unpacks them."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.packed: dict[str, str] = {}

    def add(self, name: str, make: Callable[[int], Value], count: int, share: float) -> Value:
        """Add `make(count)`, with the count lowered until it fits in that share of the room that is left."""
        while True:
            value = make(count)
            packed = base64.b64encode(gzip.compress(embedded_json(_shortened(value)), compresslevel=6)).decode()
            if len(packed) <= share * self.room or not count:
                self.packed[name], self.room = packed, max(0, self.room - len(packed))
                return value
            count = int(0.95 * count * share * self.room / len(packed))


def _shortened(value: Any, longest: int = LONGEST_NAME) -> Any:
    """As plain data, with each longer name cut and marked. A URL that was cut no longer leads anywhere."""
    if isinstance(value, str) and len(value) > max(longest, 4 * NAME_ENDS):
        return f"(cut from {len(value):,} characters) {value[:NAME_ENDS]} … {value[-NAME_ENDS:]}"
    if isinstance(value, list):
        return [_shortened(item, longest) for item in value]
    if isinstance(fields := getattr(value, "__dict__", value), dict):
        return {key: item if key in QUOTED else _shortened(item, longest) for key, item in fields.items()}
    return value
