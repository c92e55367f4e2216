"""From linked groups to rows. The greedy pass is independent between components: groups that share no page."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.distributed import channels
from lshdedup.distributed.channels import groups_of, groups_table, with_columns
from lshdedup.distributed.serving import ask, gather
from lshdedup.distributed.tasks import Task
from lshdedup.matching.clustering import flatten, join_groups, keep_or_drop
from lshdedup.matching.corpus import take_rows
from lshdedup.matching.greedy import NO_PAGE, Matches
from lshdedup.matching.matches import find_originals
from lshdedup.matching.ranking import RANKED_BY, reasons
from lshdedup.matching.rows import decision_rows, partners_of

STEP = 2**22


def assign_components(task: Task) -> None:
    """The one task that sees the whole run, as 16 bytes a page in mapped files.

    An exact copy decides no other page's fate. So where copies would swamp a task, several tasks get the component
    and share out its copies. Each takes at least as many copies as other pages, which at most doubles the work.
    """
    run, pages = task.run, int(task.run.starts[-1])
    roots = task.scratch.array(pages, np.int64)
    sizes, copies = task.scratch.array(pages, np.uint32), task.scratch.array(pages, np.uint32)
    for start in range(0, pages, STEP):
        roots[start : start + STEP] = np.arange(start, min(start + STEP, pages))
    for batch in task.inbox.stream(channels.LINKED):
        join_groups(*groups_of(pa.table(batch)), roots)
    flatten(roots)
    for start in range(0, pages, STEP):
        np.add.at(sizes, roots[start : start + STEP], np.uint32(1))
    for batch in task.inbox.stream(channels.COPIES):
        np.add.at(copies, roots[batch["original"].to_numpy()], batch["count"].to_numpy().astype(np.uint32))

    def sharers(root: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.clip(copies[root] // np.maximum(sizes[root].astype(np.int64), run.task_pages), 1, run.ranges)

    for batch in task.inbox.stream(channels.LINKED):
        groups = groups_of(pa.table(batch))
        root, turn = roots[groups.members[groups.offsets[:-1]]], 0
        while len(root):
            to = (run.range_of(root) + turn) % run.ranges
            task.outbox.send(channels.GROUPS, groups_table(groups), to)
            ask(task, groups.members, np.repeat(to, groups.sizes))
            more = sharers(root) > (turn := turn + 1)
            groups, root = groups.where(more), root[more]
    for batch in task.inbox.stream(channels.COPIES):
        originals, parts = batch["original"].to_numpy(), batch["part"].to_numpy()
        to = (run.range_of(roots[originals]) + parts % sharers(roots[originals])) % run.ranges
        task.outbox.send(channels.WANTED_COPIES, pa.table(batch).append_column("task", [to]), parts)
        ask(task, originals, to)


def decide_components(task: Task) -> None:
    """By range of components."""
    gathered = gather(task)
    (corpus, numbers), scratch = gathered, task.scratch
    mains, order = corpus.mains(), task.rank(corpus.pages)
    originals = find_originals(corpus.pages["copy_key"].to_numpy(), order, scratch)
    groups = gathered.rows(groups_of(task.inbox.table(channels.GROUPS)).distinct())
    matches = Matches.none(len(corpus), scratch)
    keep_or_drop(mains, order, originals, groups, task.job.threshold, matches, scratch)

    partners = partners_of(corpus.pages, matches)
    numbered = {name: numbers[partners[name].to_numpy()] for name in ("row", "partner")}
    task.send_home(channels.PARTNERS, with_columns(partners.drop_columns(list(numbered)), **numbered), by="row")
    won = np.flatnonzero(matches.runner_up != NO_PAGE)
    rivals = take_rows(corpus.pages.select(RANKED_BY), matches.runner_up[won])
    rivals = with_columns(rivals, page=numbers[matches.runner_up[won]], canonical=numbers[won])
    task.send_home(channels.RUNNERS_UP, rivals, by="canonical")
    task.send_home(channels.CUT_SHORT, pa.table({"page": numbers[matches.partial]}))


def make_rows(task: Task) -> None:
    job, first, pages = task.job, task.run.starts[task.number], task.inbox.table(channels.PAGES)
    partners = task.inbox.table(channels.PARTNERS)
    rivals = task.inbox.table(channels.RUNNERS_UP).sort_by("page")  # one from each task that shared the component
    rivals = rivals.take(task.rank(rivals))
    won, best = np.unique(rivals["canonical"].to_numpy(), return_index=True)
    why = reasons(task.database, take_rows(pages, won - first), rivals.take(best), job)
    rows = decision_rows(pages, first, partners, pa.table({"row": won, "reason": why}))
    partner = np.full(len(pages), NO_PAGE)
    partner[partners["row"].to_numpy() - first] = partners["partner"]
    task.outbox.send(channels.ROWS, with_columns(rows, partner=partner), 0)
    cut_short = np.unique(task.inbox.table(channels.CUT_SHORT)["page"].to_numpy()) - first
    task.counts["partial"] = rows["canonical"].take(cut_short).null_count
