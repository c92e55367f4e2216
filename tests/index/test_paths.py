"""Every way to find duplicates reaches the verdict of `dedup`, or a more cautious one."""

from dataclasses import replace
from itertools import combinations, cycle, product
from pathlib import Path

import pytest

from lshdedup import Index, Limits, Page, compare, dedup
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import load
from tests.matching.sites import CONTENTS, PLACES, site
from tests.regions.pages import LAYOUTS
from tests.texts import W

CASES = Path(__file__).parents[1] / "matching" / "cases"


def named(name, pages):
    return [replace(page, id=f"{name}/{number}") for number, page in enumerate(pages)]


def read_case(folder):
    return [Page(str(record.id), **{record.kind: load(record, Limits())}) for record in Inputs(folder).records()]


def made_up_sites():
    forms = zip(product(CONTENTS, PLACES), cycle(LAYOUTS), cycle(["own", "title", "headline", "number", "none"]))
    for (content, place), layout, naming in forms:
        name = f"{content}/{place}"
        yield name, site(content, place, layout, naming=naming, name=name)


FOLDERS = {f"{folder.parent.name}/{folder.name}": read_case(folder) for folder in sorted(CASES.glob("*/*"))}
GROUPS = {name: named(name, pages) for name, pages in [*FOLDERS.items(), *made_up_sites()]}


def dropped(rows):
    assert {row.verified for row in rows if row.status == "duplicate"} <= {"exact"}
    return {row.id: (row.canonical, row.similarity) for row in rows if row.status == "duplicate"}


def deduplicated(pages, **options):
    return dropped(dedup(pages, keep="first", workers=1, **options))


def offered(index, pages):
    with index.writer() as writer:
        return dropped([writer.offer(page) for page in pages])


@pytest.mark.slow
def test_compare_foretells_what_becomes_of_each_pair():
    pairs = [pair for pages in GROUPS.values() for pair in combinations(pages[:3], 2)]
    twins, wrong = 0, []
    for first, second in pairs:
        comparison = compare(first, second)
        are_twins = comparison.similarity >= 0.8 and not comparison.too_thin
        if bool(deduplicated([first, second], page_only=True)) != are_twins:
            wrong.append(second.id)
        twins += are_twins
    assert not wrong
    assert 10 < twins < len(pairs) / 2


@pytest.mark.slow
def test_the_ledger_finds_the_twins_of_dedup(index):
    """Of HTML, since it compares Markdown without the front matter."""
    pairs = [GROUPS[name][:2] for name in FOLDERS if GROUPS[name][0].html and GROUPS[name][1].html]
    index.add([first for first, _ in pairs], workers=1)
    for first, second in pairs:
        claim = Index("posts").ledger.claim(second, owner="blog", against=index.path)
        if first.id in [entry.id for entry in claim.similar]:
            assert deduplicated([first, second], page_only=True), second.id


@pytest.mark.parametrize("name", GROUPS)
def test_no_path_drops_a_page_that_dedup_keeps_in_one_case(index, name):
    first, *others = pages = GROUPS[name]
    index.add(first, workers=1)
    rows = dedup(others, against=index.path, keep="first", workers=1)
    against, offers = dropped(rows), offered(index, others)
    clusters = dropped(index.clusters(keep="first", workers=1))
    assert against.keys() | offers.keys() | clusters.keys() <= deduplicated(pages).keys()
    series = {row.id for row in rows if row.kept_apart == "series"}  # an offer cannot know that no third page follows
    assert offers == {id: twin for id, twin in clusters.items() if id not in series}


def test_no_path_drops_a_page_that_dedup_keeps_among_all_cases(index):
    pages = [page for pages in GROUPS.values() for page in pages]
    early, late = pages[::2], pages[1::2]
    allowed = deduplicated(early + late).keys()
    index.add(early, workers=1)
    deduplicated(early, index="shards")
    found = {
        "against added pages": deduplicated(late, against=index.path),
        "against a shard": deduplicated(late, against="shards"),
        "offers": offered(Index("offers"), early + late),
    }
    index.add(late, workers=1)
    found["clusters"] = dropped(index.clusters(keep="first", workers=1))
    assert {path: sorted(drops.keys() - allowed) for path, drops in found.items()} == {path: [] for path in found}
    assert all(len(drops) > 5 for drops in found.values())


def test_a_pair_that_a_template_puts_out_of_reach_stays(index):
    """A cross-check would accept each pair. But without its template, `dedup` does not meet them all."""
    notice, stories = f"<p>{W('notice', 0, 80)}", [f"<p>{W(f'story{number}x', 0, 100)}" for number in range(8)]
    menu = "".join(f"<li><a href=/{number}>Section {number}</a>" for number in range(20))
    markup = [f"<nav><ul>{menu}</ul></nav><main>{story}{notice}</main>" for story in stories]
    markup += [f"<nav>Site {number}</nav><main>{story}{notice}</main>" for number, story in enumerate(stories)]
    pages = [Page(str(number), html=html) for number, html in enumerate(markup)]
    index.add(pages, workers=1)
    allowed = deduplicated(pages).keys()
    assert len(allowed) < len(stories)
    assert dropped(index.clusters(keep="first", workers=1)).keys() <= allowed
