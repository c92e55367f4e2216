"""From pages to linked groups, by ranges of keys. These are the steps of matching/matches.py, with tasks between."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.distributed.serving import ask, gather, groups_of, groups_table, hand_on, whole, with_columns
from lshdedup.distributed.tasks import Task
from lshdedup.matching.bands import choose_bands, find_buckets
from lshdedup.matching.clustering import CROWD, TURNS
from lshdedup.matching.corpus import take_rows
from lshdedup.matching.groups import Groups, cut_crowd, link
from lshdedup.matching.mains import Mains
from lshdedup.matching.matches import find_originals
from lshdedup.matching.ranking import RANKED_BY
from lshdedup.matching.similarity import fill_band_keys
from lshdedup.matching.thin import thin_groups, thin_keys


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
        ask(task, crowds.members, task.number)
    small = Groups.joined(found).distinct()
    hand_on(task, "buckets", small, task.run.range_of(small.members[small.offsets[:-1]]))


def link_buckets(task: Task, buckets: pa.Table, crowds: pa.Table, served: pa.Table) -> None:
    """A crowd is only sorted here; its slices are linked all over the cluster."""
    corpus, numbers = gather(task, served)
    mains, (_, width) = corpus.mains(), choose_bands(task.job.threshold)
    _link(task, mains, numbers, groups_of(buckets).distinct())

    members, offsets = groups_of(crowds)
    rows, ranks = np.searchsorted(numbers, members), np.argsort(task.rank(served) if len(crowds) else [])
    crowded = zip(np.split(rows, offsets[1:])[:-1], crowds["band"].to_pylist(), strict=True)
    rows, offsets = Groups.joined([cut_crowd(mains, own[np.argsort(ranks[own])], band, width) for own, band in crowded])
    hand_on(task, "slices", Groups(numbers[rows], offsets), task.run.range_of(numbers[rows[offsets[1:] - 1]]))
    task.send_home("cut_short", pa.table({"page": np.unique(members)}))


def link_slices(task: Task, slices: pa.Table, served: pa.Table) -> None:
    corpus, numbers = gather(task, served)
    _link(task, corpus.mains(), numbers, groups_of(slices), task.scratch.array(len(corpus) * TURNS, np.int64))


def _link(
    task: Task, mains: Mains, numbers: NDArray[np.int64], sets: Groups, tried: NDArray[np.int64] | None = None
) -> None:
    rows, offsets = link(mains, Groups(np.searchsorted(numbers, sets.members), sets.offsets), task.job.threshold, tried)
    task.send("linked", groups_table(Groups(numbers[rows], offsets).distinct()), 0)
