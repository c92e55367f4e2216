"""Each kind of work on tiny inputs, so that every kernel is compiled for the types that real work gives it.

A new kind of work belongs here. tests/test_compiled.py fails if a kernel that Python calls is left out.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

import numpy as np

from lshdedup.api.compare import compare
from lshdedup.api.dedup import dedup
from lshdedup.api.fingerprint import fingerprint
from lshdedup.api.index import Index
from lshdedup.distributed.driver import run_stages
from lshdedup.html.blocks import ELEMENT_COLUMNS
from lshdedup.html.outline import Outline, scan
from lshdedup.matching.corpus import Corpus, Part
from lshdedup.matching.job import Job
from lshdedup.matching.options import Clustering
from lshdedup.matching.templates.frames import sketch_frames, support
from lshdedup.matching.templates.learning import Templates, learn
from lshdedup.matching.templates.revising import revise
from lshdedup.pages import Page
from lshdedup.progress import silent
from lshdedup.regions.model import find_main, shipped_model
from lshdedup.scratch import Scratch
from lshdedup.settings import DEFAULT_THRESHOLD
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.winnowing import winnow_texts
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import Inputs, ReadOptions


def rehearse(kinds: Iterable[str], parent: str | Path) -> None:
    for kind in kinds:
        with Scratch(parent) as scratch:
            KINDS[kind](scratch.path)


def _scanner(folder: Path) -> None:
    scan(b"<p>a</p>")


def _model(folder: Path) -> None:
    """On an empty outline, so that this need not wait for the scanner."""
    table, text = np.zeros((1, ELEMENT_COLUMNS), np.int32), np.zeros(1, np.uint8)
    find_main(Outline(table, table[:0], np.zeros(0, np.uint16), text, table, table, text, table), shipped_model())


def _dedup_texts(folder: Path) -> None:
    for estimate in (False, True):
        dedup(_texts(), estimate=estimate, scratch=folder, workers=1)


def _templates(folder: Path) -> None:
    """On plain texts, so that this need not wait for the kernels that read HTML."""
    corpus = Corpus(folder / "corpus", exact=True, cross_check=True)
    for sketches in sketch_stream(Inputs(_texts(), ReadOptions()).records(), Plan(evidence=True), 1):
        corpus.append(Part.of_sketches(sketches))
    mains, rows, frames = corpus.mains(), np.arange(2), np.ones(2, np.uint64)
    with Scratch(folder) as scratch:
        support(frames, sketch_frames(mains, rows, scratch), frames)
    learn(mains, rows, frames)
    revise(mains, rows, frames, Templates(frames, rows + 1))


def _index_texts(folder: Path) -> None:
    _use_index(folder, _texts())


def _offers(folder: Path) -> None:
    index, pages = Index(folder / "index"), _texts()
    index.add(pages[0], workers=1)
    with index.writer() as writer:
        writer.offer(Page("respelt", text=str(pages[0].text) + "!"))
        for _ in range(2):
            for page in pages[1:] * 2:
                writer.offer(page)
            writer.flush()


def _passages(folder: Path) -> None:
    winnow_texts([str(page.text).encode() for page in _texts()])
    dedup(_texts(), exclude=_texts()[0], scratch=folder, workers=1)


def _pages(folder: Path) -> None:
    pages = _as_html(_texts())
    files = _saved(folder / "pages", pages)
    dedup(files, out=folder / "out", main_text=True, report=folder / "report.html", scratch=folder, workers=1)
    dedup(pages, estimate=True, scratch=folder, workers=1)
    fingerprint(pages, text=True, markdown=True, workers=1)
    compare(pages[0], pages[-1])
    fingerprint([Page("xhtml", html='<?xml version="1.0"?><p/>')], workers=1)
    _use_index(folder, pages)


def _use_index(folder: Path, pages: list[Page]) -> None:
    index = Index(folder / "index")
    index.add(pages, workers=1)
    index.add([Page(pages[0].id, html=pages[-1].html, text=pages[-1].text)], workers=1)
    index.similar(pages[0], workers=1)
    index.similar(pages, workers=1)
    index.similar(pages * 20, threshold=0.5, workers=1)  # so many queries get bands of their own
    index.similar(id=pages[0].id, workers=1)
    index.passages(pages, workers=1)
    for some in (pages[:2], pages):
        dedup(some, index=folder / "shards", against=folder / "shards", scratch=folder, workers=1)
    dedup(pages, against=folder / "index", scratch=folder, workers=1)
    index.report(folder / "index.html", workers=1)


def _ray_stages(folder: Path) -> None:
    options: dict[str, Any] = {field.name: None for field in fields(Job) if field.default is MISSING}
    options |= vars(Clustering.checked(DEFAULT_THRESHOLD, "best", None, 1, None))
    files = _saved(folder / "pages", _as_html(_texts()))
    options |= {"inputs": files, "options": ReadOptions(), "progress": silent}
    job = Job(**options)
    run_stages(job, Inputs(job.inputs, job.options), None, str(folder), _ThisProcess())


class _ThisProcess:
    """Stands for a cluster."""

    cores = 1

    def map(self, function: Callable[..., Any], shared: object, calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        return enumerate(function(shared, *call) for call in calls)


KINDS = {
    "pages": _pages,
    "scanner": _scanner,
    "model": _model,
    "texts": _dedup_texts,
    "templates": _templates,
    "index": _index_texts,
    "offers": _offers,
    "passages": _passages,
    "ray": _ray_stages,
}


def _texts() -> list[Page]:
    """Posts of one site, then a copy and an edit of the first."""
    posts = [
        "\n".join(" ".join(f"w{post}x{line}y{word}" for word in range(40)) + "." for line in range(4))
        for post in range(5)
    ]
    posts += [posts[0], posts[0] + " Updated."]
    return [Page(f"https://example.org/{number}", text=text) for number, text in enumerate(posts)]


def _as_html(posts: list[Page]) -> list[Page]:
    return [Page(post.id, html=_html(post)) for post in posts]


def _html(post: Page) -> str:
    lines = str(post.text).split("\n")
    title = lines[0][:20]
    menu = "".join(f"<li><a href=/{number}>Section {number}</a>" for number in range(8))
    return (
        f"<title>{title}</title><header>The site</header><nav><ul>{menu}</ul></nav><main><h1>{title}</h1>"
        f"<p>{'<p>'.join(lines)}<p>Subscribe to our posts.</main><aside>Read on</aside><footer>Imprint</footer>"
    )


def _saved(folder: Path, pages: list[Page]) -> Path:
    folder.mkdir()
    for number, page in enumerate(pages):
        (folder / f"{number}.html").write_text(str(page.html))
    return folder
