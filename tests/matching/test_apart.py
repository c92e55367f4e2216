"""The folders of cases/, and the kinds of difference that they stand for."""

from pathlib import Path

import pytest

from lshdedup import Page, dedup
from tests.matching.sites import Writer
from tests.regions.pages import LAYOUTS, framed

CASES = Path(__file__).parent / "cases"
w = Writer()
TEXT = w.prose("text", 400)


def drops(pages, **options):
    rows = dedup(pages, workers=1, **options)
    return {Path(row.id).name: Path(row.canonical).name for row in rows if row.status == "duplicate"}


def site(mains, layout="landmarks", titles=None):
    pages = zip(titles or ["Site"] * len(mains), mains, strict=True)
    return [
        Page(str(at), html=f"<title>{title}</title>{framed(main, layout)}") for at, (title, main) in enumerate(pages)
    ]


def headed(*headlines, tag="h1"):
    mains = [f"<{tag}>{headline}</{tag}>{TEXT}" for headline in headlines]
    return site(mains, titles=[f"{headline} | Site" for headline in headlines])


def texts(*contents):
    return [Page(str(at), text=text) for at, text in enumerate(contents)]


@pytest.mark.parametrize("folder", sorted([*CASES.glob("keep/*"), *CASES.glob("apart/*")]), ids=lambda each: each.name)
def test_pages_that_stay(folder):
    assert drops(folder) == ({"r9-copy-of-r1": "r1"} if folder.name == "shared-prompt" else {})


@pytest.mark.parametrize("folder", sorted(CASES.glob("merge/*")), ids=lambda each: each.name)
def test_pages_that_merge(folder):
    assert dedup(folder, workers=1).summary.kept == 1


@pytest.mark.parametrize(
    "headlines",
    [
        ("Driver in Leeds", "Driver in York"),
        ("2 bedroom flat", "3 bedroom flat"),
        ("2.5 kg weights", "7.5 kg weights"),
        ("2.4 GHz Antenna", "5.8 GHz Antenna"),
        ("J. Smith", "K. Smith"),
        ("Question 1. Name a river", "Question 1. Name a lake"),
        ("3. Name a river", "3. Name a lake"),
        ("3. Rivers", "4. 호수"),
        ("1.17. Rivers", "2.1. Lakes"),
        ("Camera ZX410", "Camera ZX411"),
        ("Python 3.11 Tutorial", "Python 3.12 Tutorial"),
        ("Concert on 3 March 2026", "Concert on 4 March 2026"),
        ("Dune (1984)", "Dune (2021)"),
        ("Chapter 3", "Chapter 4"),
        ("北京司机", "上海司机"),
    ],
    ids=lambda pair: pair[0],
)
@pytest.mark.parametrize("tag", ["h1", "h2"])
def test_another_headline_is_another_page(headlines, tag):
    assert drops(headed(*headlines, tag=tag)) == {}


@pytest.mark.parametrize(
    "headlines",
    [
        ("4.5. Automatic installation", "4.6. Automatic installation"),
        ("3.9 Options", "3.10 Options"),
        ("7. Options", "Options"),
        ("Chapter\u00a012.\u00a0Indexes", "Chapter\u00a013.\u00a0Indexes"),
        ("Appendix B. Limits", "Appendix C. Limits"),
        ("Kapitola 5. Instalace", "Kapitola 6. Instalace"),
        ("3.12. Clone", "3.12. Klona"),
        ("B.2. Limits", "B.2. Grenzen"),
        ("5. Layer Groups", "5. 레이어 그룹"),
        ("Opening hours (updated 3 March 2026)", "Opening hours (updated 19 April 2026)"),
        ("Opening hours, as of 2026-03-03", "Opening hours, as of 2026-04-19"),
        ("Preise (Stand: 3.3.2026)", "Preise (Stand: 19.4.2026)"),
    ],
    ids=lambda pair: pair[0],
)
def test_a_section_number_or_a_date_of_update_is_no_other_headline(headlines):
    assert len(drops(headed(*headlines))) == 1


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("own", ["<figure><img src=/{name}.png></figure>", "<p>{words}</p>"])
def test_three_pages_make_a_series_and_two_are_an_edit(own, layout):
    slots = [own.format(name=name, words=w.words(name, 15)) for name in "abc"]
    pages = site([f"<h1>Today</h1>{TEXT}{slot}{w.prose('end', 100)}" for slot in slots], layout)
    assert {row.kept_apart for row in dedup(pages, workers=1)} == {"series"}
    assert len(drops(pages[:2])) == 1


@pytest.mark.parametrize("form", ["{own} {shared}", "{shared} {own}", "{shared} {own} {end}"])
@pytest.mark.parametrize("count", [3, 200])
def test_texts_that_fill_one_template(form, count):
    parts = {"shared": w.words("prompt", 250), "end": w.words("end", 40)}
    pages = texts(*(form.format(own=w.words(f"own{at}", 6), **parts) for at in [*range(count), 0]))
    assert drops(pages, keep="first") == {str(count): "0"}
    assert len(drops(pages, words_only=True)) == count


def test_versions_that_are_edited_in_different_places_are_no_series():
    parts = [w.words(f"part{at}", 10) for at in range(60)]
    versions = [" ".join([*parts[:at], w.words("new", 10), *parts[at + 1 :]]) for at in (10, 30, 50)]
    assert len(drops(texts(" ".join(parts), *versions))) == 3


def test_the_page_with_the_replies_is_the_canonical():
    replies = w.items("reply", "<div class=comment><p>{text}</p></div>")
    pages = site([f"<article><h1>Help</h1>{TEXT}</article><div id=comments>{each}</div>" for each in ("", replies)])
    assert drops(pages) == {"0": "1"}
    assert drops(pages, keep="first") == {}


def test_products_that_show_each_other_as_teasers_are_a_series():
    pictures = ["".join(f"<img src=/{name}.jpg>" for name in order) for order in ("abc", "bca", "cab")]
    assert drops(site([f"<h1>Cold room</h1>{each}{TEXT}" for each in pictures])) == {}


@pytest.mark.parametrize(("pictures", "dropped"), [(1, 1), (8, 0)])
def test_a_page_whose_links_and_diagram_have_moved_is_no_gallery(pictures, dropped):
    def main(folder):
        links = "".join(f"<p>{w.words(f'line{at}', 8)} <a href=/{folder}{at}.html>more</a></p>" for at in range(8))
        return "<h1>Kit</h1>" + "".join(f"<img src=/{folder}{at}.png>" for at in range(pictures)) + links

    assert len(drops(site([main("a"), main("b")]))) == dropped


@pytest.mark.parametrize(("prices", "dropped"), [((17, 18), 0), ((17, 17), 1)])
def test_a_variant_may_name_its_model_and_price_in_a_table(prices, dropped):
    table = "<table><tr><th>Maker<td>Acme<tr><th>Model<td>X{}<tr><th>Price<td>${}.95<tr><th>Weight<td>2 kg</table>"
    assert len(drops(site([f"<h1>Kit</h1>{TEXT}{table.format(*each)}" for each in enumerate(prices)]))) == dropped


def test_a_new_price_alone_is_the_same_product():
    assert len(drops(site([f"<h1>Kit</h1><p class=price>${price}.95</p>{TEXT}" for price in (17, 18, 19)]))) == 2


def test_the_stamp_of_a_build_is_no_passage():
    stamps = [f"<div class=footer><p>Last update on Sun Nov 4 2018 for Kit 3.{minor}.2</p></div>" for minor in (1, 2)]
    assert len(drops([Page(stamp, html=f"<div>{w.prose('index', 40)}</div>{stamp}") for stamp in stamps])) == 1
