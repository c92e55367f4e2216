"""Reload, Back and a copied link return to what was on show, and a changed index is shown as it is."""

import shutil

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


def test_pages_that_hold_a_part_follow_the_whole_matches(tab, server):
    def check():
        expect(tab.locator("#search-results .choices button")).to_contain_text([ABRIDGED, f"{GUIDE}100.0%"])
        expect(tab.locator("#search-results [aria-current]")).to_have_text(f"{GUIDE}100.0%")
        expect(tab.locator("mark.shared")).to_have_text([W("g", 0, 150)] * 2)

    visit(tab, server)
    search(tab, W("g", 0, 150))
    choices(tab, "Pages that hold a part").click()
    returns(tab, check)
    search(tab, W("g", 0, 10))
    expect(tab.locator("#search-results")).to_contain_text("Too short to search for passages")


def test_its_cluster_is_its_own_at_the_threshold_on_show(tab, server):
    visit(tab, f"{server}#page?id={GUIDE}")  # whose id is part of another's
    tab.get_by_role("link", name="Its cluster").click()
    expect(tab.locator("#cluster-detail")).to_have_text(f"{GUIDE} has no duplicates at 0.80.")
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

        shutil.rmtree(index.path)
        visits = [Page("clock", text=f"{W('c', 0, 20)} at{day}", at=1_700_000_000 + day * 86_400) for day in range(60)]
        Index(index.path).add([*twins("new", 2), *visits], keep_text=True)
        visit(tab, f"{url}#overview")
        expect(tab.locator("#headline")).to_have_text("2 of 5 pages are duplicates")
        expect(tab.locator("#outcome")).to_contain_text("2 pages would go")

        visit(tab, f"{url}#page?id=clock")
        expect(tab.locator("#page-body")).to_contain_text("The latest 50 of 60 versions.")
        expect(tab.locator(".version ins")).to_have_text([f"at{day}" for day in range(59, 9, -1)])
