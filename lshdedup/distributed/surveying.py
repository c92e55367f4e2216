"""What only the whole run knows of a page: whether another page names it as canonical, and its frame's template."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lshdedup.distributed.serving import gather, matrix_column, matrix_of, send_pages, store, whole, with_columns
from lshdedup.distributed.tasks import Task
from lshdedup.matching.ranking import ADDRESSES, CLAIMS, query_pages, with_named
from lshdedup.matching.templates.frames import FRAME_KEYS, choose_frames, choose_samples, frame_key
from lshdedup.matching.templates.kernels import Templates, learn, sketch_frames, support
from lshdedup.matching.templates.revising import revise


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
    table = pa.table({"sketch": matrix_column(sketches), "page": task.first + rows, "copy_key": copy_keys})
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
    send_pages(task, with_columns(whole(task, pages, evidence), frame=by_row), wanted)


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
        store(task, part)
