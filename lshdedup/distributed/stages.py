"""The steps of matching/ as stages, in their order.

The first find what only the whole run knows of a page: whether another names it as canonical, and its frame's template.
The next link pages into groups, by ranges of keys. The last make the greedy pass, which is independent between
components: groups that share no page.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.distributed import tasks
from lshdedup.distributed.tasks import Task, gather, groups_of, groups_table, matrix_of, whole, with_columns
from lshdedup.matching.clustering import CROWD, TURNS, flatten, join_groups, keep_or_drop
from lshdedup.matching.corpus import take_rows
from lshdedup.matching.decisions import find_originals
from lshdedup.matching.groups import Groups, choose_bands, cut_crowd, find_buckets, link, thin_groups, thin_keys
from lshdedup.matching.mains import NO_PAGE, Mains, Matches
from lshdedup.matching.ranking import ADDRESSES, CLAIMS, RANKED_BY, query_pages, reasons, with_named
from lshdedup.matching.rows import decision_rows, partners_of
from lshdedup.matching.similarity import fill_band_keys
from lshdedup.matching.templates import FRAME_KEYS, choose_frames, choose_samples, frame_key, revise
from lshdedup.matching.templates.kernels import Templates, learn, sketch_frames, support


def send_addresses(task: Task, pages: pa.Table) -> None:
    claims, addresses = (query_pages(task.database, pages, query) for query in (CLAIMS, ADDRESSES))
    task.spread("claims", claims)
    task.spread("addresses", pa.table({"key": addresses["key"], "page": pc.add(addresses["place"], task.first)}))


def find_named(task: Task, addresses: pa.Table, claims: pa.Table) -> None:
    task.send_home("named", addresses.filter(pc.is_in(addresses["key"], claims["key"])))


def mark_named(task: Task, pages: pa.Table, named: pa.Table) -> None:
    task.send("pages", with_named(pages, named["page"].to_numpy() - task.first), task.number)


def send_frame_keys(task: Task, pages: pa.Table, evidence: pa.Table) -> None:
    mains = gather(task, whole(task, pages, evidence))[0].mains()
    rows = np.flatnonzero(mains.profiles["is_html"])
    sketches, copy_keys = sketch_frames(mains, rows, task.scratch), pages["copy_key"].to_numpy()[rows]
    table = pa.table({"sketch": tasks.matrix_column(sketches), "page": task.first + rows, "copy_key": copy_keys})
    task.send("sketches", table, task.number)
    for column in range(FRAME_KEYS):
        keyed = with_columns(table, column=np.full(len(rows), column, np.uint8))
        task.send("keyed", keyed, task.run.range_of(frame_key(sketches, column)))


def count_support(task: Task, keyed: pa.Table) -> None:
    for column in range(FRAME_KEYS):
        table = keyed.filter(pc.equal(keyed["column"], column))
        sketches = matrix_of(table["sketch"])
        found = support(frame_key(sketches, column), sketches, table["copy_key"].to_numpy())
        task.send_home("supports", with_columns(table.select(["page", "column"]), support=found).filter(found > 0))


def offer_samples(task: Task, sketches: pa.Table, supports: pa.Table, pages: pa.Table, evidence: pa.Table) -> None:
    """Only a part's first samples of a frame travel, so a million pages cost their range a few rows a part."""
    matrix = np.zeros((len(sketches), FRAME_KEYS), np.uint32)
    matrix[np.searchsorted(sketches["page"], supports["page"]), np.array(supports["column"])] = supports["support"]
    places, frames = choose_frames(matrix_of(sketches["sketch"]), matrix)
    rows, by_row = sketches["page"].to_numpy()[places] - task.first, np.zeros(len(pages), np.uint64)
    by_row[rows] = frames
    task.send("framed", pa.table({"row": rows, "frame": frames}), task.number)
    samples = choose_samples(frames, pages["copy_key"].to_numpy()[rows], pages["key"].to_numpy()[rows])
    wanted = pa.table({"page": task.first + rows[samples], "receiver": task.run.range_of(frames[samples])})
    tasks.send_pages(task, with_columns(whole(task, pages, evidence), frame=by_row), wanted)


def learn_templates(task: Task, served: pa.Table) -> None:
    corpus, numbers = gather(task, served)
    frames, parts = served["frame"].to_numpy(), task.run.part_of(numbers)
    samples = choose_samples(frames, served["copy_key"].to_numpy(), served["key"].to_numpy())
    templates = pa.table(learn(corpus.mains(), samples, frames[samples])._asdict())
    owners = pa.table({"frames": frames, "part": parts}).group_by(["frames", "part"]).aggregate([])
    owed = templates.join(owners, "frames", use_threads=False)
    task.send("templates", owed.drop_columns("part"), owed["part"].to_numpy())


def take_out_templates(task: Task, framed: pa.Table, templates: pa.Table, pages: pa.Table, evidence: pa.Table) -> None:
    corpus, _ = gather(task, whole(task, pages, evidence))
    learnt = Templates(*map(np.array, templates.columns))
    revise(corpus.mains(), np.array(framed["row"]), np.array(framed["frame"]), learnt)
    for part in corpus.parts(np.arange(len(corpus))):
        tasks.store(task, part)


def offer_originals(task: Task, pages: pa.Table) -> None:
    """Only the best of a part's copies travels, so a million copies cost their range one row a part."""
    order = task.rank(pages)
    rows, counts = np.unique(
        find_originals(pages["copy_key"].to_numpy(), order, task.scratch)[order], return_counts=True
    )
    offers = with_columns(take_rows(pages.select([*RANKED_BY, "copy_key"]), rows), page=task.first + rows, count=counts)
    task.spread("offers", offers, by="copy_key")


def choose_originals(task: Task, offers: pa.Table) -> None:
    originals = find_originals(offers["copy_key"].to_numpy(), task.rank(offers), task.scratch)
    task.send_home("distinct", offers.select(["page"]).filter(originals == np.arange(len(offers))))
    copies = with_columns(offers.select(["page", "copy_key", "count"]), original=offers["page"].take(originals))
    task.send("copies", copies.filter(np.bincount(originals, offers["count"])[originals] > 1), 0)


def send_band_keys(task: Task, distinct: pa.Table, pages: pa.Table) -> None:
    mains, rows = gather(task, whole(task, pages))[0].mains(), np.sort(distinct["page"]) - task.first
    bands, width = choose_bands(task.job.threshold)
    keys = task.scratch.array((bands, len(rows)), np.uint64)
    fill_band_keys(mains.values, mains.profiles, rows, width, keys, mains.words_only)
    for band, own in enumerate(keys):
        task.spread(
            "keys", pa.table({"band": np.full(len(rows), band, np.uint8), "key": own, "page": task.first + rows})
        )
    rows = rows[(mains.profiles["guard"][rows] != 0) & (not mains.words_only)]
    keys = thin_keys(mains.values, mains.profiles, rows)
    task.send("thin", pa.table({"key": keys, "page": task.first + rows}), task.run.range_of(keys >> 32))


def find_band_buckets(task: Task, keys: pa.Table, thin: pa.Table) -> None:
    """A small bucket goes to the range of its first page, so that those of one cluster meet."""
    task.send("linked", groups_table(thin_groups(*map(np.array, thin.columns))), 0)
    bands, hashes, pages = (column.to_numpy() for column in keys.columns)
    found = []
    for band in range(choose_bands(task.job.threshold)[0]):
        own = np.flatnonzero(bands == band)
        places, offsets = find_buckets(hashes[own])
        buckets = Groups(pages[own[places]], offsets)
        found.append(buckets.where(buckets.sizes <= CROWD))
        crowds = buckets.where(buckets.sizes > CROWD)
        task.send("crowds", with_columns(groups_table(crowds), band=np.full(len(crowds.sizes), band)), task.number)
        tasks.ask(task, crowds.members, task.number)
    small = Groups.joined(found).distinct()
    tasks.hand_on(task, "buckets", small, task.run.range_of(small.members[small.offsets[:-1]]))


def link_buckets(task: Task, buckets: pa.Table, crowds: pa.Table, served: pa.Table) -> None:
    """A crowd is only sorted here; its slices are linked all over the cluster."""
    corpus, numbers = gather(task, served)
    mains, (_, width) = corpus.mains(), choose_bands(task.job.threshold)
    _link(task, mains, numbers, groups_of(buckets).distinct())

    members, offsets = groups_of(crowds)
    rows, ranks = np.searchsorted(numbers, members), np.argsort(task.rank(served) if len(crowds) else [])
    crowded = zip(np.split(rows, offsets[1:])[:-1], crowds["band"].to_pylist(), strict=True)
    rows, offsets = Groups.joined([cut_crowd(mains, own[np.argsort(ranks[own])], band, width) for own, band in crowded])
    tasks.hand_on(task, "slices", Groups(numbers[rows], offsets), task.run.range_of(numbers[rows[offsets[1:] - 1]]))
    task.send_home("cut_short", pa.table({"page": np.unique(members)}))


def link_slices(task: Task, slices: pa.Table, served: pa.Table) -> None:
    corpus, numbers = gather(task, served)
    _link(task, corpus.mains(), numbers, groups_of(slices), task.scratch.array(len(corpus) * TURNS, np.int64))


def _link(
    task: Task, mains: Mains, numbers: NDArray[np.int64], sets: Groups, tried: NDArray[np.int64] | None = None
) -> None:
    rows, offsets = link(mains, Groups(np.searchsorted(numbers, sets.members), sets.offsets), task.job.threshold, tried)
    task.send("linked", groups_table(Groups(numbers[rows], offsets).distinct()), 0)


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
            tasks.hand_on(
                task, "groups", groups.where(shares > turn), (run.range_of(root[shares > turn]) + turn) % run.ranges
            )
    for some in pieces(copies):
        originals, parts = some["original"].to_numpy(), run.part_of(some["page"])
        to = (run.range_of(roots[originals]) + parts % sharers(roots[originals])) % run.ranges
        task.send("wanted_copies", pa.table({"copy_key": some["copy_key"], "receiver": to}), parts)
        tasks.ask(task, originals, to)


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
