"""What only the whole run knows of a page: its frame's template, and whether another page names it as canonical.

These are the steps of templates/ and of `find_named`, with tasks between.
"""

import numpy as np
import pyarrow as pa

from lshdedup.distributed import channels
from lshdedup.distributed.channels import matrix_column, matrix_of, whole_batch
from lshdedup.distributed.serving import gather, own_pages
from lshdedup.distributed.tasks import Task
from lshdedup.matching import ranking
from lshdedup.matching.templates.frames import FRAME_KEYS, choose_frames, choose_samples, frame_key
from lshdedup.matching.templates.kernels import Templates, learn, sketch_frames, support
from lshdedup.matching.templates.revising import revise
from lshdedup.outputs.texts import revisions
from lshdedup.results import spilled


def send_addresses(task: Task) -> None:
    pages = task.inbox.table(channels.PAGES)
    claims = ranking.query_pages(task.database, pages, ranking.CLAIMS)
    task.outbox.send(channels.CLAIMS, claims, task.run.range_of(claims["key"].to_numpy()))
    addresses = ranking.query_pages(task.database, pages, ranking.ADDRESSES)
    addresses = addresses.append_column("page", [task.run.starts[task.number] + addresses["place"].to_numpy()])
    task.outbox.send(channels.ADDRESSES, addresses, task.run.range_of(addresses["key"].to_numpy()))


def find_named(task: Task) -> None:
    """By range of addresses."""
    addresses, claims = task.inbox.table(channels.ADDRESSES), task.inbox.table(channels.CLAIMS)
    task.send_home(channels.NAMED, addresses.filter(np.isin(addresses["key"].to_numpy(), claims["key"].to_numpy())))


def mark_named(task: Task) -> None:
    """It writes PAGES anew."""
    rows = task.inbox.table(channels.NAMED)["page"].to_numpy() - task.run.starts[task.number]
    task.outbox.send(channels.PAGES, ranking.with_named(task.inbox.table(channels.PAGES), rows), task.number)


def send_frame_keys(task: Task) -> None:
    corpus, numbers = own_pages(task)
    mains = corpus.mains()
    rows = np.flatnonzero(mains.profiles["is_html"])
    sketches = sketch_frames(mains, rows, task.scratch)
    table = pa.table({"sketch": matrix_column(sketches), "page": numbers[rows]})
    task.outbox.send(channels.FRAME_SKETCHES, table, task.number)
    table = table.append_column("copy_key", [corpus.pages["copy_key"].to_numpy()[rows]])
    for column in range(FRAME_KEYS):
        keyed = table.append_column("column", [np.full(len(rows), column, np.uint8)])
        task.outbox.send(channels.FRAME_KEYS, keyed, task.run.range_of(frame_key(sketches, column)))


def count_support(task: Task) -> None:
    """By range of frame keys."""
    keyed = task.inbox.table(channels.FRAME_KEYS)
    for column in range(FRAME_KEYS):
        table = keyed.filter(keyed["column"].to_numpy() == column)
        sketches = matrix_of(table["sketch"])
        supports = support(frame_key(sketches, column), sketches, table["copy_key"].to_numpy())
        task.send_home(channels.SUPPORTS, table.append_column("support", [supports]).filter(supports > 0))


def offer_samples(task: Task) -> None:
    """Only a part's first samples of a frame travel, so a million pages cost their range a few rows a part."""
    sketched, found = task.inbox.table(channels.FRAME_SKETCHES), task.inbox.table(channels.SUPPORTS)
    if not len(found):
        return
    pages, supports = sketched["page"].to_numpy(), np.zeros((len(sketched), FRAME_KEYS), np.uint32)
    supports[np.searchsorted(pages, found["page"].to_numpy()), found["column"].to_numpy()] = found["support"].to_numpy()
    framed, frames = choose_frames(matrix_of(sketched["sketch"]), supports)
    task.outbox.send(channels.FRAMED, pa.table({"page": pages[framed], "frame": frames}), task.number)

    corpus, numbers = own_pages(task)
    rows = pages[framed] - numbers[0]
    samples = np.sort(choose_samples(frames, *(corpus.pages[name].to_numpy()[rows] for name in ("copy_key", "key"))))
    schema = whole_batch(next(corpus.parts(rows[:1]))).schema
    table = spilled((pa.table(whole_batch(part)) for part in corpus.parts(rows[samples])), schema)
    table = table.append_column("page", [numbers[rows[samples]]]).append_column("frame", [frames[samples]])
    task.outbox.send(channels.SAMPLES, table, task.run.range_of(frames[samples]))


def learn_templates(task: Task) -> None:
    """By range of frames."""
    corpus, numbers = gather(task, channels.SAMPLES)
    frames, parts = task.inbox.table(channels.SAMPLES)["frame"].to_numpy(), task.run.part_of(numbers)
    samples = choose_samples(frames, corpus.pages["copy_key"].to_numpy(), corpus.pages["key"].to_numpy())
    templates = learn(corpus.mains(), samples, frames[samples])
    table = pa.table({"frame": templates.frames, "block": templates.blocks})
    for part in np.unique(parts).tolist():
        wanted = np.flatnonzero(np.isin(templates.frames, frames[parts == part]))
        task.outbox.send(channels.TEMPLATES, table, part, wanted)


def take_out_templates(task: Task) -> None:
    """It writes VALUES and EVIDENCE anew."""
    corpus, numbers = own_pages(task)
    framed, table = task.inbox.table(channels.FRAMED), task.inbox.table(channels.TEMPLATES)
    rows = framed["page"].to_numpy() - task.run.starts[task.number]
    revise(
        corpus.mains(), rows, np.array(framed["frame"]), Templates(np.array(table["frame"]), np.array(table["block"]))
    )
    for part in corpus.parts(np.arange(len(corpus))):
        batch = whole_batch(part)
        task.outbox.append(channels.VALUES, batch, task.number)
        task.outbox.append(channels.EVIDENCE, batch, task.number)


def send_revisions(task: Task) -> None:
    corpus, numbers = own_pages(task)
    revised = revisions(corpus)
    pages = numbers[revised["row"].to_numpy()]
    shards = np.searchsorted(task.run.shard_starts, pages, "right") - 1
    task.outbox.send(channels.REVISIONS, revised.set_column(0, "row", [pages - task.run.shard_starts[shards]]), shards)
