"""From pages to linked groups, by ranges of keys. These are the steps of matching/matches.py, with tasks between."""

import numpy as np
import pyarrow as pa

from lshdedup.distributed import channels
from lshdedup.distributed.channels import Channel, groups_of, groups_table, matrix_of, profiles_of
from lshdedup.distributed.serving import ask, gather
from lshdedup.distributed.tasks import Task
from lshdedup.matching.bands import choose_bands, find_buckets
from lshdedup.matching.clustering import CROWD, TURNS
from lshdedup.matching.corpus import take_rows
from lshdedup.matching.groups import Groups, cut_crowd, link
from lshdedup.matching.matches import find_originals
from lshdedup.matching.similarity import fill_band_keys
from lshdedup.matching.thin import thin_groups, thin_keys


def offer_originals(task: Task) -> None:
    """Only the best of a part's copies travels, so a million copies cost their range one row a part."""
    pages = task.inbox.table(channels.PAGES)
    keys, order = pages["copy_key"].to_numpy(), task.rank(pages)
    rows, counts = np.unique(find_originals(keys, order, task.scratch)[order], return_counts=True)
    offers = take_rows(pages, rows).append_column("page", [task.run.starts[task.number] + rows])
    offers = offers.append_column("count", [counts])
    task.outbox.send(channels.OFFERS, offers, task.run.range_of(keys[rows]))


def choose_originals(task: Task) -> None:
    """By range of copy keys."""
    offers = task.inbox.table(channels.OFFERS)
    pages, keys, counts = (offers[name].to_numpy() for name in ("page", "copy_key", "count"))
    originals = find_originals(keys, task.rank(offers), task.scratch)
    task.send_home(channels.DISTINCT, pa.table({"page": pages[originals == np.arange(len(pages))]}))
    copies = {"original": pages[originals], "copy_key": keys, "part": task.run.part_of(pages), "count": counts}
    task.outbox.send(
        channels.COPIES, pa.table(copies), 0, np.flatnonzero(np.bincount(originals, counts)[originals] > 1)
    )


def send_band_keys(task: Task) -> None:
    first = task.run.starts[task.number]
    distinct = np.sort(task.inbox.table(channels.DISTINCT)["page"].to_numpy()) - first
    bands, rows = choose_bands(task.job.threshold)
    keys, start = task.scratch.array((bands, len(distinct)), np.uint64), 0
    thin = [(np.empty(0, np.uint64), np.empty(0, np.int64))]
    for batch in task.inbox.stream(channels.VALUES):
        own = slice(*np.searchsorted(distinct, [start, stop := start + len(batch)]))
        values, profiles = matrix_of(batch["values"]), profiles_of(batch)
        fill_band_keys(values, profiles, distinct[own] - start, rows, keys[:, own], task.job.words_only)
        if not task.job.words_only:
            places = distinct[own][profiles["guard"][distinct[own] - start] != 0] - start
            thin.append((thin_keys(values, profiles, places), first + start + places))
        start = stop
    some, pages = map(np.concatenate, zip(*thin, strict=True))
    task.outbox.send(channels.THIN_KEYS, pa.table({"key": some, "page": pages}), task.run.range_of(some >> 32))
    for start in range(0, len(distinct), step := 2 * task.run.task_pages):  # once, unless a file is huge
        some, pages = keys[:, start : start + step].ravel(), first + distinct[start : start + step]
        table = {
            "band": np.arange(bands, dtype=np.uint8).repeat(len(pages)),
            "key": some,
            "page": np.tile(pages, bands),
        }
        task.outbox.send(channels.KEYS, pa.table(table), task.run.range_of(some))


def find_band_buckets(task: Task) -> None:
    """By range of band keys. A small bucket goes by its first page, so that those of one cluster meet."""
    _report(task, thin_groups(*(column.to_numpy() for column in task.inbox.table(channels.THIN_KEYS).columns)))
    table = task.inbox.table(channels.KEYS)
    bands, keys, pages = (table[name].to_numpy() for name in table.column_names)
    small, crowded = [], []
    for band in range(choose_bands(task.job.threshold)[0]):
        own = np.flatnonzero(bands == band)
        places, offsets = find_buckets(keys[own])
        buckets = Groups(pages[own[places]], offsets)
        is_crowd = buckets.sizes > CROWD
        small.append(buckets.where(~is_crowd))
        crowds = buckets.where(is_crowd)
        banded = groups_table(crowds).append_column("band", [np.full(len(crowds.sizes), band)])
        task.outbox.send(channels.CROWDS, banded, task.number)
        crowded.append(crowds.members)
    ask(task, np.concatenate(crowded), task.number)
    _hand_on(task, channels.BUCKETS, Groups.joined(small).distinct(), by=0)


def link_small_buckets(task: Task) -> None:
    """A crowd is only sorted here; its slices are linked all over the cluster."""
    gathered = gather(task)
    mains, (_, rows) = gathered.corpus.mains(), choose_bands(task.job.threshold)
    buckets = gathered.rows(groups_of(task.inbox.table(channels.BUCKETS)).distinct())
    _report(task, gathered.pages(link(mains, buckets, task.job.threshold)))

    table = task.inbox.table(channels.CROWDS)
    if not len(table):
        return
    crowds, ranks = gathered.rows(groups_of(table)), np.argsort(task.rank(gathered.corpus.pages))
    slices = [
        cut_crowd(mains, crowd[np.argsort(ranks[crowd])], band, rows)
        for crowd, band in zip(np.split(crowds.members, crowds.offsets[1:-1]), table["band"].to_pylist(), strict=True)
    ]
    _hand_on(task, channels.SLICES, gathered.pages(Groups.joined(slices)), by=-1)
    task.send_home(channels.CUT_SHORT, pa.table({"page": gathered.numbers[np.unique(crowds.members)]}))


def link_slices(task: Task) -> None:
    gathered = gather(task)
    slices = gathered.rows(groups_of(task.inbox.table(channels.SLICES)))
    tried = task.scratch.array(len(gathered.corpus) * TURNS, np.int64)
    _report(task, gathered.pages(link(gathered.corpus.mains(), slices, task.job.threshold, tried)))


def _hand_on(task: Task, channel: Channel, groups: Groups, by: int) -> None:
    """Send each set to the range of its first (0) or last (-1) page, and have its pages served there."""
    to = task.run.range_of(groups.members[groups.offsets[:-1] + by % groups.sizes])
    task.outbox.send(channel, groups_table(groups), to)
    ask(task, groups.members, np.repeat(to, groups.sizes))


def _report(task: Task, groups: Groups) -> None:
    task.outbox.send(channels.LINKED, groups_table(groups.distinct()), 0)
