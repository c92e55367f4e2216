"""The index on disk. Each method imports what it needs, so a search loads no database."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from lshdedup.errors import LshdedupError
from lshdedup.index.store.database import Store
from lshdedup.progress import Progress, silent
from lshdedup.settings import DEFAULT_THRESHOLD, Clustering, Limits, check_memory, check_region, check_workers

if TYPE_CHECKING:
    from lshdedup.changes.history import Version
    from lshdedup.changes.recent import Change
    from lshdedup.changes.sites import SiteVerdict
    from lshdedup.index.ingest.offers.writer import PageWriter
    from lshdedup.index.ingest.removal import Removal
    from lshdedup.index.ingest.writer import Additions
    from lshdedup.index.migration import Migration
    from lshdedup.index.search.freshness import CurrentTables
    from lshdedup.index.search.queries import Matches, PassageMatches
    from lshdedup.index.store.pages import Info, StoredPage
    from lshdedup.ledger.entries import Ledger
    from lshdedup.matching.rows import Decisions
    from lshdedup.results import Rows
    from lshdedup.sources.inputs import Input

Path = str | os.PathLike[str]
Time = datetime | str


class Index:
    """A folder of pages' sketches and history, made by the first write.

    It holds nothing open between calls, so it needs no closing, blocks no one, and may be shared by threads.
    """

    def __init__(self, path: Path) -> None:
        self._store = Store(path)
        self.path = self._store.path

    def __repr__(self) -> str:
        return f"Index({self._store.name!r})"

    def add(
        self,
        inputs: "Input | Iterable[Input]",
        *,
        base_url: str | None = None,
        at: Time | None = None,
        keep_text: bool = False,
        complete: bool = False,
        max_gone: float | None = None,
        every_url: bool = False,
        passages: bool = True,
        config: Path | None = None,
        html_field: str | None = None,
        text_field: str | Sequence[str] | None = None,
        id_field: str | None = None,
        limits: Limits | None = None,
        workers: int | None = None,
        memory: int | str | None = None,
        progress: Progress = silent,
    ) -> "Additions":
        """Add pages, and tell how each differs from the version before. A repeated id is a later version.

        `at` is the time of pages without one of their own. With `complete`, the inputs hold every page of their sites,
        and the others are gone, unless they are more than the share `max_gone` of their site. A `config` becomes the
        index's own, for later calls too. A new index with `passages=False` is smaller, and has no passages to search.
        With `every_url`, each URL of an archive is watched, also one that is no page or fails on its first visit.
        """
        from lshdedup.index.ingest.writer import Writer
        from lshdedup.regions.rules import Rules
        from lshdedup.sources.inputs import Inputs
        from lshdedup.sources.source import ReadOptions
        from lshdedup.sources.times import parse_time

        store = Store(self._store, workers=workers, memory=memory)
        if max_gone is not None and not complete:
            raise LshdedupError("--max-gone limits what --complete marks as gone; give both, or neither.")
        if max_gone is not None and not 0 <= max_gone <= 1:
            raise LshdedupError(f"--max-gone is a share from 0 to 1, such as 0.2, and not {max_gone:g}.")
        moment = None if at is None else parse_time(at)
        rules = None if config is None else Rules.load(config)
        options = ReadOptions(html_field, text_field, id_field, base_url, limits or Limits(), every_url=every_url)
        writer = Writer(store, Inputs(inputs, options), rules, keep_text, moment, passages)
        return writer.add(complete, progress, max_gone)

    def writer(
        self, *, threshold: float = DEFAULT_THRESHOLD, keep_text: bool = False, limits: Limits | None = None
    ) -> "PageWriter":
        """For a `with` block, in which `offer(page)` adds one page and tells at once whether it is a duplicate."""
        from lshdedup.index.ingest.offers.writer import PageWriter

        return PageWriter(Store(self._store, workers=1), threshold, keep_text, limits or Limits())

    def similar(
        self,
        inputs: "Input | Iterable[Input] | None" = None,
        *,
        id: str | None = None,
        threshold: float | None = None,
        top: int | None = None,
        nearest: int | None = None,
        fallback: int = 0,
        region: str = "main",
        base_url: str | None = None,
        html_field: str | None = None,
        text_field: str | Sequence[str] | None = None,
        id_field: str | None = None,
        limits: Limits | None = None,
        workers: int | None = None,
        memory: int | str | None = None,
    ) -> "Matches":
        """The pages like each input, or like the stored page `id`: all that reach the threshold, or the best `top`.

        The threshold is 0.8 unless it is given. `nearest` asks for so many pages however distant. The result's
        `unmatched` names the queries without a match, the first ten each with its `fallback` nearest pages.
        """
        from lshdedup.index.search.queries import QueryInputs, stored_id
        from lshdedup.index.search.similar import Search

        if nearest is not None:
            if top is not None or threshold is not None:
                raise LshdedupError("--nearest K is short for --top K --threshold 0; give it without those.")
            top, threshold = nearest, 0
        _check_query(inputs, id, top, workers, memory)
        tables = self._tables.get()
        threshold = DEFAULT_THRESHOLD if threshold is None else threshold
        search = Search(tables, threshold, top, check_region(region), fallback)
        if inputs is None:
            return search.by_id(stored_id(self._store, tables, str(id)))
        return search.by_inputs(QueryInputs(inputs, (html_field, text_field, id_field, base_url), limits, workers))

    def passages(
        self,
        inputs: "Input | Iterable[Input] | None" = None,
        *,
        id: str | None = None,
        top: int | None = None,
        min_covered: float = 0.0,
        base_url: str | None = None,
        html_field: str | None = None,
        text_field: str | Sequence[str] | None = None,
        id_field: str | None = None,
        limits: Limits | None = None,
        workers: int | None = None,
        memory: int | str | None = None,
    ) -> "PassageMatches":
        """The pages that share 20 words in a row with each input, or with the stored page `id`, most covered first.

        The result's `failures` name the queries that are too short, `common` the passages that stand on too many pages
        to list, and `uncovered` counts the pages that cannot be searched yet.
        """
        from lshdedup.index.search.passages import PassageSearch
        from lshdedup.index.search.queries import QueryInputs

        _check_query(inputs, id, top, workers, memory)
        tables = self._tables.get()
        search = PassageSearch(tables, self._store.name, top, min_covered)
        if inputs is None:
            from lshdedup.index.ingest.rereading import search_stored

            search_stored(search, self._store, tables, str(id), limits or Limits())
        else:
            search.by_inputs(QueryInputs(inputs, (html_field, text_field, id_field, base_url), limits, workers))
        return search.result

    def clusters(
        self,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        keep: str = "best",
        prefer: str | Sequence[str] = (),
        words_only: bool = False,
        out: Path | None = None,
        workers: int | None = None,
        memory: int | str | None = None,
        progress: Progress = silent,
    ) -> "Decisions":
        """A decision for each page, as `dedup --page-only` gives. `out` is a .parquet, .csv or .jsonl file."""
        from lshdedup.index.clusters.stored import cluster
        from lshdedup.outputs.tables import check_table_path, write_table

        clustering = Clustering.checked(threshold, keep, prefer, workers, memory, words_only)
        if out is not None:
            check_table_path(out)
        decisions = cluster(Store(self._store, workers=workers, memory=memory), clustering, progress)
        if out is not None:
            write_table(decisions.to_arrow(), out)
        return decisions

    def remove(self, ids: str | Iterable[str], *, purge: bool = False) -> "Rows[Removal]":
        """Forget pages and their history. `purge` also rewrites the files, so that no removed page leaves a trace."""
        from lshdedup.index.ingest.removal import remove

        return remove(self._store, [ids] if isinstance(ids, str) else ids, purge)

    def info(self) -> "Info":
        from lshdedup.index.store.pages import describe

        return describe(self._store)

    def pages(self, ids: str | Iterable[str]) -> "dict[str, StoredPage]":
        """The latest version of each of these pages. Unknown ids are left out."""
        from lshdedup.index.store.pages import read_pages

        return read_pages(self._store, [ids] if isinstance(ids, str) else ids)

    def changes(
        self,
        since: Time | None = None,
        all: bool = False,
        limit: int | None = None,
        *,
        cursor: str | None = None,
        diff: bool = False,
    ) -> "Rows[Change]":
        """Pages that are new, gone, moved, unreachable, or changed in content or metadata; with `all`, every kind.

        The most recent come first. With a `cursor`, they are those that no earlier call with that name has returned,
        in their order of arrival. With `diff`, each row tells what changed.
        """
        from lshdedup.changes.recent import recent_changes, unlisted_changes

        if cursor is None:
            return recent_changes(self._store, since, all, limit, diff)
        with unlisted_changes(self._store, cursor, since, all, limit, diff) as rows:
            return rows

    def sites(self, since: Time | None = None) -> "Rows[SiteVerdict]":
        """What each site's recent changes amount to, and which of its pages to crawl again."""
        from lshdedup.changes.sites import site_verdicts

        return site_verdicts(self._store, since)

    def history(self, id: str, since: Time | None = None) -> "Rows[Version]":
        """One page's versions, most recent first."""
        from lshdedup.changes.history import page_history

        return page_history(self._store, id, since)

    def migrate(
        self,
        config: Path | None = None,
        *,
        dry_run: bool = False,
        workers: int | None = None,
        memory: int | str | None = None,
        limits: Limits | None = None,
        progress: Progress = silent,
    ) -> "Migration":
        """Recompute all that was stored under other rules or settings, in one transaction."""
        from lshdedup.index.migration import migrate

        store = Store(self.path, checked=False, workers=workers, memory=memory)
        return migrate(store, config, dry_run, limits or Limits(), progress)

    def report(
        self,
        out: Path,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        keep: str = "best",
        prefer: Sequence[str] = (),
        workers: int | None = None,
        memory: int | str | None = None,
        progress: Progress = silent,
    ) -> None:
        """Write one HTML file that shows the clusters and recent changes."""
        from lshdedup.web.report import write_index_report

        clustering = Clustering.checked(threshold, keep, prefer, workers, memory)
        write_index_report(Store(self._store, workers=workers, memory=memory), out, clustering, progress)

    @property
    def ledger(self) -> "Ledger":
        from lshdedup.ledger.entries import Ledger

        return Ledger(self._store)

    @cached_property
    def _tables(self) -> "CurrentTables":
        from lshdedup.index.search.freshness import CurrentTables

        return CurrentTables(self._store)


def _check_query(
    inputs: object, id: str | None, top: int | None, workers: int | None, memory: int | str | None
) -> None:
    if (inputs is None) == (id is None):
        raise LshdedupError("Give either pages to search for or the id of a stored page, and not both.")
    if top is not None and top < 1:
        raise LshdedupError(f"The number of matches to show must be 1 or more, not {top}.")
    if workers is not None:
        check_workers(workers)
    if memory is not None:  # a search maps its tables, and sorts in pieces that fit the least memory allowed
        check_memory(memory)
