"""Reload, Back and a copied link return to what was on show, and a changed index is shown as it is."""

import shutil

import pytest
from playwright.sync_api import expect

from lshdedup import Index, Page
from tests.texts import W
from tests.web.browsing import choices, search, settle, visit
from tests.web.corpus import ABRIDGED, COPY, GUIDE, LONER, MAINS, POST, PRINT, STORY, serving


def returns(tab, check):
    """The check holds now, after Back, and in a tab that has only the address."""
    check()
    address = tab.url
    tab.evaluate("location.hash = 'elsewhere'")
    tab.go_back()
    check()
    tab.goto("about:blank")
    tab.goto(address)
    check()


def test_clusters_and_the_slider(tab, either):
    def check():
        expect(tab.locator("#cluster-filter")).to_have_value("example")
        expect(choices(tab, "Clusters")).to_contain_text([POST, STORY])
        expect(tab.locator(".choices [aria-current]")).to_contain_text([STORY, PRINT])

    visit(tab, f"{either}#overview?slider=0.6")
    tab.press("#slider", "ArrowRight")
    tab.reload()
    expect(tab.locator("#outcome")).to_contain_text("At 0.61")
    tab.locator("nav").get_by_text("Clusters").click()
    tab.select_option("#cluster-order", "weakest")
    tab.fill("#cluster-filter", "example")
    tab.wait_for_url("**filter=example")
    settle(tab)
    choices(tab, "Clusters").last.click()
    choices(tab, "Duplicates").filter(has_text=PRINT).click()
    tab.locator("nav").get_by_text("Overview").click()
    expect(tab.locator("#outcome")).to_contain_text("At 0.61")
    tab.locator("nav").get_by_text("Clusters").click()
    returns(tab, check)


def test_changes(tab, either):
    rows = tab.get_by_role("region", name="Recent changes").locator("tbody tr")
    visit(tab, f"{either}#changes")
    tab.fill("#changes-since", "2025-02-15")
    tab.press("#changes-since", "Enter")
    expect(rows).to_contain_text([LONER])
    expect(rows).to_have_count(1)
    tab.check("#changes-all")
    returns(tab, lambda: expect(rows).to_contain_text([GUIDE, LONER]))
    tab.fill("#changes-since", "yesterday-ish")
    tab.press("#changes-since", "Enter")
    expect(tab.get_by_role("alert")).to_contain_text("is not a time")


@pytest.mark.parametrize(
    ("since", "verdict"),
    [("2024-06-01", "content"), ("2025-03-01", "content"), ("2025-03-02", "quiet"), ("1h", "quiet")],
)
def test_a_verdict_follows_the_since_box(tab, either, index, since, verdict):
    visit(tab, f"{either}#changes?since={since}")
    row = tab.get_by_role("region", name="Site verdicts").get_by_role("row").filter(has_text="blog.example")
    expect(row.locator(".tag")).to_have_text(verdict)
    [site] = [site for site in index.sites(since) if site.site == "blog.example"]
    counts = [f"{count} {kind}" for kind in ("new", "cosmetic", "content") if (count := getattr(site, kind))]
    expect(row.locator("td").nth(2)).to_have_text(" · ".join(counts) or "none")


def test_a_search(tab, server):
    def check():
        expect(tab.locator("#query")).to_have_value(MAINS[STORY])
        expect(tab.locator("#query-threshold")).to_have_value("0.7")
        expect(tab.locator("#search-results [aria-current]")).to_contain_text(COPY)

    visit(tab, server)
    tab.fill("#query-threshold", "0.7")
    search(tab, MAINS[STORY])
    choices(tab, "Similar pages").last.click()
    returns(tab, check)
    tab.set_input_files("#query-file", {"name": "post.txt", "mimeType": "text/plain", "buffer": MAINS[POST].encode()})
    tab.wait_for_url("**held=post.txt")
    tab.reload()
    expect(choices(tab, "Similar pages").first).to_contain_text(POST)
    tab.go_back()
    check()
    tab.goto(f"{server}#search?held=other.txt")
    expect(tab.get_by_role("alert")).to_contain_text("A link cannot carry other.txt")


def test_back_returns_to_the_earlier_threshold(tab, server):
    for view, box, status in (("clusters", "#cluster", "#cluster-count"), (f"search?id={POST}", "#query", "p.group")):
        visit(tab, f"{server}#{view}")
        for threshold in ("0.7", "0.6"):
            tab.fill(f"{box}-threshold", threshold)
            tab.press(f"{box}-threshold", "Enter")
            expect(tab.locator(status)).to_contain_text(f"{threshold}0")
        for threshold in ("0.7", "0.8"):
            tab.go_back()
            expect(tab.locator(status)).to_contain_text(f"{threshold}0")
            expect(tab.locator(f"{box}-threshold")).to_have_value(threshold)


def test_its_cluster_is_its_own_at_the_threshold_on_show(tab, server):
    visit(tab, f"{server}#page?id={GUIDE}")  # whose id is part of another's
    tab.get_by_role("link", name="Its cluster").click()
    expect(tab.locator("#cluster-detail")).to_have_text(f"{GUIDE} was kept, and has no duplicates at 0.80.")
    tab.fill("#cluster-threshold", "0.5")
    tab.press("#cluster-threshold", "Enter")
    tab.locator(".heads a").filter(has_text=ABRIDGED).click()
    tab.get_by_role("link", name="Its cluster").click()
    expect(tab.locator("#cluster-count")).to_have_text("3 clusters at 0.50")
    expect(tab.locator(".choices [aria-current]")).to_contain_text([GUIDE, ABRIDGED])


def test_removed_pages_and_a_new_index_show_at_once(tab, tmp_path):
    def twins(prefix, count):
        return [Page(f"{prefix}{n:02}{copy}", text=W(f"{prefix}{n}x", 0, 20)) for n in range(count) for copy in "ab"]

    index = Index(tmp_path / "index")
    index.add(twins("old", 60))
    with serving(index.path, "--workers", "1") as url:
        visit(tab, f"{url}#clusters")
        index.remove([f"old{n:02}b" for n in range(5)])
        tab.get_by_role("button", name="Show more").click()
        expect(choices(tab, "Clusters").locator(".name")).to_have_text([f"old{n:02}a" for n in range(5, 60)])
        visit(tab, f"{url}#clusters?page=old00b")
        expect(tab.locator("#cluster-detail")).to_have_text("The index has no current page with the id old00b.")

        shutil.rmtree(index.path)
        visits = [Page("clock", text=f"{W('c', 0, 20)} at{day}", at=1_700_000_000 + day * 86_400) for day in range(60)]
        Index(index.path).add([*twins("new", 2), *visits], keep_text=True)
        visit(tab, f"{url}#overview")
        expect(tab.locator("#headline")).to_have_text("2 of 5 pages are duplicates")
        expect(tab.locator("#outcome")).to_contain_text("2 pages would go")

        visit(tab, f"{url}#page?id=clock")
        expect(tab.locator("#page-body")).to_contain_text("The latest 50 of 60 versions.")
        expect(tab.locator(".version ins")).to_have_text([f"at{day}" for day in range(59, 9, -1)])
