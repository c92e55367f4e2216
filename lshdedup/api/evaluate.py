"""`evaluate`: what `dedup` would do at each of several settings, scored against the user's labels.

Those say what pages are the same. They come from a column of the input or from a table of their own. An empty label is
no label.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.api.dedup import PathName
from lshdedup.errors import LshdedupError
from lshdedup.matching.corpus import Corpus, Part
from lshdedup.matching.decisions import match
from lshdedup.matching.job import Job
from lshdedup.matching.ranking import find_named, rank
from lshdedup.matching.templates import take_out_templates
from lshdedup.pages import Record
from lshdedup.progress import Progress, silent
from lshdedup.results import Failure, Rows, schema_of
from lshdedup.scratch import Scratch
from lshdedup.settings import DEFAULT_SHINGLE, TRIED_THRESHOLDS, Limits, check_shingle, check_threshold
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.columnar import cell_of
from lshdedup.sources.columns import NO_VALUE
from lshdedup.sources.inputs import Input, Inputs
from lshdedup.sources.source import ReadOptions
from lshdedup.sql import connect

PAIR_COLUMNS, CLUSTER_COLUMNS = ("a", "b", "same"), ("id", "cluster")
ANSWERS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
ANSWERS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)
WANTED = "a table with the columns id and cluster, or a, b and same"


class Truth(NamedTuple):
    rows: NDArray[np.int64]  # (n) of the labelled pages, or (2, n) of the judged pairs
    values: NDArray[Any]  # a number for the true cluster of each page, or whether each pair is the same


class Label(NamedTuple):
    ids: tuple[str, ...]  # of a page, or of a pair
    value: str | bool  # the page's cluster, or whether the pair is the same
    place: str  # where it stands, for errors


def read_labels(table: Input | Iterable[Input]) -> list[Label]:
    """Each label once. They are read and checked before the pages, which take far longer."""
    columns, records = _open(list(table) if isinstance(table, Iterator) else table)
    labels: dict[tuple[str, ...], Label] = {}
    for record in records:
        if label := _label(record, columns):
            first = labels.setdefault(label.ids, label)
            if first.value != label.value:
                names = " and ".join(map(repr, label.ids))
                places = f"{first.place} and {label.place}"
                raise LshdedupError(f"The labels of {names} contradict each other: see {places}.")
    return list(labels.values())


def locate(labels: list[Label], ids: list[str]) -> Truth:
    """The labels by the rows of the pages, which have these ids."""
    counts, row_of = Counter(ids), {name: row for row, name in enumerate(ids)}
    for label in labels:
        for name in label.ids:
            if counts[name] > 1:
                raise LshdedupError(f"{counts[name]} pages have the id {name!r} of {label.place}; give each its own.")
            if not counts[name]:
                example = f"Ids are those that dedup prints, such as {ids[0]!r}" if ids else "The input holds no pages"
                raise LshdedupError(f"No page has the id {name!r} of {label.place}. {example}.")
    if not labels or len(labels[0].ids) == 1:
        return clusters_of({row_of[label.ids[0]]: str(label.value) for label in labels})
    if not any(label.value for label in labels):
        raise LshdedupError("The labels hold no duplicate: no pair is judged the same.")
    rows = np.array([[row_of[name] for name in label.ids] for label in labels]).T
    return Truth(rows, np.array([label.value for label in labels]))


def clusters_of(names: dict[int, str]) -> Truth:
    """From the name of each labelled row's cluster."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names.values()))}
    if not names:
        raise LshdedupError("No page has a label: the labels are empty.")
    if len(numbers) == len(names):
        raise LshdedupError(f"The labels hold no duplicate: no two of {len(names):,} labelled pages share a cluster.")
    return Truth(np.array(list(names)), np.array([numbers[name] for name in names.values()]))


def cluster_in(record: Record, column: str) -> str | None:
    name = cell_of(record, column)
    return None if name is None or name.casefold() in NO_VALUE else name


def _open(table: Input | Iterable[Input]) -> tuple[tuple[str, ...], list[Record]]:
    """The columns that it has, and its rows. They are read as pages whose text is those columns."""
    for columns in (PAIR_COLUMNS, CLUSTER_COLUMNS):
        try:
            return columns, list(Inputs(table, ReadOptions(text_field=columns, carry=True)).pages())
        except LshdedupError as error:
            if not (found := re.search(r"no column is named .*(\(found: .*\))", str(error))):
                raise LshdedupError(f"The labels cannot be read. {error}") from error
    raise LshdedupError(f"The labels must be {WANTED} {found and found[1]}.")


def _label(record: Record, columns: tuple[str, ...]) -> Label | None:
    place = f"{record.source or 'the labels'}, record {record.record}"
    if record.error or record.cells is None:
        raise LshdedupError(f"The labels cannot be read: in {place}, {record.error or f'there must be {WANTED}'}.")
    if columns == CLUSTER_COLUMNS:
        cluster = cluster_in(record, "cluster")
        return None if cluster is None else Label((record.id,), cluster, place)
    a, b, answer = (cell_of(record, name) or "" for name in columns)
    if answer.casefold() in NO_VALUE:
        return None
    if (same := ANSWERS.get(answer.casefold())) is None:
        raise LshdedupError(f"In {place}, `same` is {answer[:60]!r}; write true or false, yes or no, or 1 or 0.")
    if a == b and not same:
        raise LshdedupError(f"The labels contradict themselves: in {place}, {a!r} differs from itself.")
    return None if a == b else Label((min(a, b), max(a, b)), same, place)


@dataclass(frozen=True, slots=True)
class Score:
    """Precision, recall and F1 are over pairs of labelled pages. A pair is found if its pages end in one cluster."""

    shingle: int
    threshold: float
    precision: float  # 0 if no pair is found
    recall: float
    f1: float
    ari: float | None  # the adjusted Rand index; None for judged pairs
    wrong_drops: int  # pages whose canonical the labels call different
    twins_left: int  # kept pages that the labels call the same as an earlier kept page


class Scores(Rows[Score]):
    """A row for each setting, by shingle and then by threshold."""

    def __init__(self, scores: list[Score], pages: int, labelled: int, failures: list[Failure], partial: int) -> None:
        super().__init__(Score, pa.Table.from_pylist(list(map(asdict, scores)), schema_of(Score)))
        self.pages, self.labelled, self.failures = pages, labelled, failures
        self.partial = partial  # settings at which a cap cut the search for some kept page short


def score(shingle: int, threshold: float, labels: Truth, kept_as: NDArray[np.int64]) -> Score:
    """`kept_as` (n) has each duplicate's canonical, and each other page's own row."""
    if labels.rows.ndim == 2:
        (a, b), same = labels
        together, ari = kept_as[a] == kept_as[b], None
        right, found, true = int((together & same).sum()), int(together.sum()), int(same.sum())
        wrong = len(np.union1d(a[~same & (kept_as[a] == b)], b[~same & (kept_as[b] == a)]))
        left = len(np.unique(np.maximum(a, b)[same & (kept_as[a] == a) & (kept_as[b] == b)]))
    else:
        rows, clusters = labels
        canonicals = kept_as[rows]
        right, found, true = map(_count_pairs, (canonicals * len(kept_as) + clusters, canonicals, clusters))
        ari = _adjusted_rand_index(right, found, true, len(rows) * (len(rows) - 1) // 2)
        cluster_of = np.full(len(kept_as), -1)
        cluster_of[rows] = clusters
        wrong = int(((cluster_of[canonicals] >= 0) & (cluster_of[canonicals] != clusters)).sum())
        kept = clusters[canonicals == rows]
        left = len(kept) - len(np.unique(kept))
    return Score(shingle, threshold, right / max(found, 1), right / true, 2 * right / (found + true), ari, wrong, left)


def _count_pairs(groups: NDArray[np.int64]) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def _adjusted_rand_index(right: int, found: int, true: int, pairs: int) -> float:
    """Hubert and Arabie, 1985: the right pairs beyond those that chance would give, as a share of the most."""
    if right == found == true:
        return 1.0
    by_chance = found * true / pairs
    return (right - by_chance) / ((found + true) / 2 - by_chance)


def evaluate(
    inputs: Input | Iterable[Input],
    *,
    labels: Input | Iterable[Input] | None = None,
    label_field: str | None = None,
    threshold: float | Sequence[float] = TRIED_THRESHOLDS,
    shingle: int | Sequence[int] = DEFAULT_SHINGLE,
    page_only: bool = False,
    words_only: bool = False,
    keep: str = "best",
    prefer: str | Sequence[str] | None = None,
    config: PathName | None = None,
    base_url: str | None = None,
    html_field: str | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    limits: Limits | None = None,
    progress: Progress = silent,
) -> Scores:
    """Score each shingle size with each threshold against `labels`, or against the input's column `label_field`.

    The arguments are the options of `lshdedup evaluate`. The pages are read, freed of templates and ranked once.
    """
    if (labels is None) == (label_field is None):
        raise LshdedupError("Give either --labels FILE or --label-field NAME.")
    thresholds = sorted(set(map(check_threshold, np.ravel(threshold).tolist() or TRIED_THRESHOLDS)))
    shingles = sorted(set(map(check_shingle, np.ravel(shingle).tolist() or [DEFAULT_SHINGLE])))
    job = Job.of(locals() | {"threshold": thresholds[0], "shingle": shingles[0]}, carry=label_field is not None)
    listed = [] if labels is None else read_labels(labels)
    with Scratch() as scratch:
        corpus = job.corpus(scratch.path / "corpus")
        names = _read(job, corpus, label_field)
        truth = clusters_of(names) if labels is None else locate(listed, corpus.pages["id"].to_pylist())
        if not job.page_only:
            take_out_templates(corpus, job.memory, job.progress)
        with connect(job.memory, job.workers, corpus.folder / "spill") as database:
            order = rank(database, find_named(database, corpus.pages, job), job)
        settings, scores, partial = list(product(shingles, thresholds)), [], 0
        for done, (size, level) in enumerate(settings):
            job.progress("Scoring", done, len(settings))
            corpus.reshingle(size)
            matches = match(corpus, order, 0, replace(job, threshold=level), scratch, silent)
            kept_as = np.where(matches.has_twin, matches.partner, np.arange(len(corpus)))
            scores.append(score(size, level, truth, kept_as))
            partial += bool((matches.partial & ~matches.has_twin).any())
        unread = corpus.pages.select(["id", "source", "record", "error"]).drop_null().to_pylist()
        failures = [Failure(*row.values()) for row in unread]
        return Scores(scores, len(corpus), len(np.unique(truth.rows)), failures, partial)


def _read(job: Job, corpus: Corpus, column: str | None) -> dict[int, str]:
    """Fill the corpus, and return the cluster that the column names for each row."""
    inputs, names = Inputs(job.inputs, job.options), {}

    def noting_labels(column: str) -> Iterator[Record]:
        has_column = False
        for row, record in enumerate(inputs.pages()):
            has_column = has_column or cell_of(record, column) is not None
            if (name := cluster_in(record, column)) is not None:
                names[row] = name
            yield record
        if not has_column:
            raise LshdedupError(f"No page has a column {column!r} beside its text; check --label-field.")

    pages = inputs.pages() if column is None else noting_labels(column)
    with closing(sketch_stream(pages, job.plan(), job.workers)) as stream:
        for sketches in stream:
            corpus.append(Part.of_sketches(sketches))
            job.progress("Reading", inputs.bytes_read, inputs.total_bytes)
    return names
