import random

import pytest

from lshdedup import Page, dedup
from tests.texts import W, jaccard


def run(texts, **options):
    return dedup([Page(f"p{number:06}", text=text) for number, text in enumerate(texts)], workers=1, **options)


def statuses(texts, **options):
    return [row.status for row in run(texts, **options)]


def drawn(first, last, length, seed):
    draw = random.Random(seed)
    return "".join(chr(draw.randint(first, last)) for _ in range(length))


@pytest.mark.parametrize("letters", [(0x4E00, 0x5200), (0x3041, 0x3096), (0x0E01, 0x0E2E)], ids=["zh", "ja", "th"])
def test_scripts_without_spaces(letters):
    text = drawn(*letters, 300, 1)
    assert statuses([text, text[:150] + "日" + text[151:], drawn(*letters, 300, 2)]) == [
        "canonical",
        "duplicate",
        "unique",
    ]


@pytest.mark.parametrize(("letters", "marks"), [((0x915, 0x939), (0x93E, 0x94C)), ((0x628, 0x63A), (0x64E, 0x650))])
def test_words_that_differ_only_in_their_marks(letters, marks):
    def paragraph(seed):
        syllables = list(map("".join, zip(drawn(*letters, 180, 0), drawn(*marks, 180, seed), strict=True)))
        return " ".join("".join(syllables[at : at + 3]) for at in range(0, 180, 3))

    assert statuses([paragraph(1), paragraph(2)]) == ["unique", "unique"]


def test_texts_shorter_than_a_shingle():
    assert statuses(["yes", "no thanks", "yes"]) == ["canonical", "unique", "duplicate"]


def test_pages_without_words_are_kept():
    pages = [Page("a", text=""), Page("b", text="?!"), Page("c", html="<script>go()</script>"), Page("d", html="")]
    assert {row.status for row in dedup(pages * 2)} == {"empty"}


def test_numbers_count():
    tables = [" ".join(f"item {size} costs {price + size} euros" for size in range(40)) for price in (100, 200)]
    assert statuses(tables) == ["unique", "unique"]


def test_encodings_entities_and_line_ends():
    page = f"<html><head>{{}}</head>\n<body><main><p>Café crème – déjà vu\n{W('w', 0, 40)}</p></main></body></html>"
    plain = page.format("")
    forms = [
        plain.encode(),
        plain.encode("utf-16"),
        page.format('<meta charset="windows-1252">').encode("cp1252"),
        plain.encode("ascii", "xmlcharrefreplace"),
        plain.replace("\n", "\r\n").encode(),
    ]
    rows = dedup([Page(str(number), html=form) for number, form in enumerate(forms)], threshold=1)
    assert [row.similarity for row in rows] == [None, 1, 1, 1, 1]


def test_text_encodings_and_a_quoted_charset():
    text = f'Write <meta charset="koi8-r"> before the café, déjà très élevé à Noël. {W("w", 0, 9)}'
    forms = [text, text.encode(), text.encode("utf-8-sig"), text.encode("utf-16"), text.encode("cp1252")]
    assert statuses(forms, threshold=1).count("duplicate") == 4


def test_a_chain_does_not_become_one_cluster():
    texts = [W("c", 15 * step, 15 * step + 204) for step in range(15)]
    dropped = [row for row in run(texts) if row.status == "duplicate"]
    assert 5 <= 15 - len(dropped) <= 8
    assert all(jaccard(texts[row.record - 1], texts[row.canonical_record - 1]) >= 0.8 for row in dropped)


@pytest.mark.parametrize("estimate", [False, True])
@pytest.mark.parametrize(("shift", "least", "most"), [(10, 198, 200), (42, 0, 1)], ids=["0.9", "0.65"])
def test_separate_pairs(shift, least, most, estimate):
    texts = [W(f"p{pair}x", start, start + 204) for pair in range(200) for start in (0, shift)]
    assert least <= statuses(texts, estimate=estimate).count("duplicate") <= most


def test_lookalikes_just_below_the_threshold():
    assert set(statuses([f"{W('s', 0, 184)} {W(f'p{page}x', 0, 30)}" for page in range(1000)])) == {"unique"}


@pytest.mark.parametrize("estimate", [False, True])
def test_threshold_one(estimate):
    text = W("w", 0, 2000)
    edits = [text.replace(f" w{word} ", " other ") for word in range(100, 1900, 100)]
    assert (
        statuses([text, text, *edits], threshold=1, estimate=estimate) == ["canonical", "duplicate"] + ["unique"] * 18
    )


def test_no_pages_and_no_duplicates():
    assert (len(run([])), run([]).summary.pages) == (0, 0)
    assert run(["one", "two"]) == run(["one", "two"])
    assert run(["one", "two"]).summary.largest == []


def test_very_many_copies():
    summary = run([W("w", 0, 20)] * 70_000).summary
    assert (summary.kept, summary.partial, summary.largest[0].duplicates) == (1, 0, 69_999)


def test_twins_inside_a_crowd():
    crowd = [f"{W('s', 0, 75)} {W(f'p{page}x', 0, 25)}" for page in range(12_000)]
    twins = {page: crowd[page].rsplit(" ", 5)[0] for page in range(0, 12_000, 60)}
    rows = run([*crowd, *twins.values()])
    assert {row.canonical_record - 1 for row in rows if row.status == "duplicate"} == set(twins)
    assert rows.summary.dropped == len(twins)
    assert rows.summary.partial > 0


def test_a_crowd_of_near_copies_keeps_one():
    assert run([f"{W('s', 0, 200)} p{page}" for page in range(6000)]).summary.kept == 1


def test_a_crowd_that_resembles_only_its_best_page():
    texts = [W("s", 0, 104), *(f"{W('s', 0, 104)} {W(f'p{page}x', 0, 15)}" for page in range(3000))]
    assert jaccard(texts[1], texts[2]) < 0.8 < jaccard(texts[0], texts[1])
    assert run(texts, keep="first").summary.kept <= 3
