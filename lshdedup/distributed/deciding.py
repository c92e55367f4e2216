"""From linked groups to rows. The greedy pass is independent between components: groups that share no page."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.distributed.serving import ask, gather, groups_of, hand_on, with_columns
from lshdedup.distributed.tasks import Task
from lshdedup.matching.clustering import flatten, join_groups, keep_or_drop
from lshdedup.matching.corpus import take_rows
from lshdedup.matching.greedy import NO_PAGE, Matches
from lshdedup.matching.matches import find_originals
from lshdedup.matching.ranking import RANKED_BY, reasons
from lshdedup.matching.rows import decision_rows, partners_of


def assign_components(task: Task, linked: pa.Table, copies: pa.Table) -> None:
    """The one task that sees the whole run, as 16 bytes a page in mapped files.

    An exact copy decides no other page's fate. So where copies would swamp a task, several tasks get the component
    and share out its copies. Each takes at least as many copies as other pages, which at most doubles the work.
    """

    def pieces(table: pa.Table) -> list[pa.Table]:
        return [table.slice(start, run.task_pages) for start in range(0, len(table) + 1, run.task_pages)]

    def sharers(root: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.clip(copied[root] // np.maximum(sizes[root].astype(np.int64), run.task_pages), 1, run.ranges)

    run = task.run
    roots, sizes, copied = (task.scratch.array(run.starts[-1], each) for each in (np.int64, np.uint32, np.uint32))
    roots[1:] = 1
    np.cumsum(roots, out=roots)  # each page is its own root
    for groups in map(groups_of, pieces(linked)):
        join_groups(*groups, roots)
    flatten(roots)
    np.add.at(sizes, roots, np.uint32(1))
    for some in pieces(copies):
        np.add.at(copied, roots[some["original"].to_numpy()], np.array(some["count"], np.uint32))

    for groups in map(groups_of, pieces(linked)):
        root = roots[groups.members[groups.offsets[:-1]]]
        for turn in range((shares := sharers(root)).max(initial=1)):
            hand_on(
                task, "groups", groups.where(shares > turn), (run.range_of(root[shares > turn]) + turn) % run.ranges
            )
    for some in pieces(copies):
        originals, parts = some["original"].to_numpy(), run.part_of(some["page"])
        to = (run.range_of(roots[originals]) + parts % sharers(roots[originals])) % run.ranges
        task.send("wanted_copies", pa.table({"copy_key": some["copy_key"], "receiver": to}), parts)
        ask(task, originals, to)


def decide_components(task: Task, groups: pa.Table, served: pa.Table) -> None:
    (corpus, numbers), order = gather(task, served), task.rank(served)
    originals = find_originals(served["copy_key"].to_numpy(), order, task.scratch)
    (members, offsets), matches = groups_of(groups).distinct(), Matches.none(len(served), task.scratch)
    rows = np.searchsorted(numbers, members), offsets
    keep_or_drop(corpus.mains(), order, originals, rows, task.job.threshold, matches, task.scratch)

    partners = partners_of(served, matches)
    numbered = {name: numbers[partners[name].to_numpy()] for name in ("row", "partner")}
    task.send_home("partners", with_columns(partners.drop_columns(list(numbered)), **numbered), by="row")
    won = np.flatnonzero(matches.runner_up != NO_PAGE)
    rivals = take_rows(served.select([*RANKED_BY, "page"]), matches.runner_up[won])
    task.send_home("runners_up", with_columns(rivals, canonical=numbers[won]), by="canonical")
    task.send_home("cut_short", pa.table({"page": numbers[matches.partial]}))


def make_rows(task: Task, pages: pa.Table, partners: pa.Table, runners_up: pa.Table, cut_short: pa.Table) -> None:
    rivals = runners_up.sort_by("page")  # one from each task that shared the component
    rivals = rivals.take(task.rank(rivals))
    won, best = np.unique(rivals["canonical"], return_index=True)
    why = reasons(task.database, take_rows(pages, won - task.first), rivals.take(best), task.job)
    rows = decision_rows(pages, task.first, partners, pa.table({"row": won, "reason": why}))
    partner = np.full(len(pages), NO_PAGE)
    partner[partners["row"].to_numpy() - task.first] = partners["partner"]
    task.send("rows", with_columns(rows, partner=partner), 0)
    task.counts["partial"] = rows["canonical"].take(np.unique(cut_short["page"]) - task.first).null_count
