"""The report and the server's page in Chromium. Any script error, policy violation or outside request fails a test."""

import re

import pytest
from playwright.sync_api import expect

from lshdedup import Index, Page
from tests.texts import W
from tests.web.browsing import choices, search, settle, visit
from tests.web.corpus import ABRIDGED, COPY, LONER, MAINS, POST, PRINT, STORY, serving
from tests.web.corpus import page as html_page

CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (layers) => {
    for (const colour of layers) (canvas.fillStyle = colour), canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (at) => (at ? [...behind(at.parentElement), getComputedStyle(at).backgroundColor] : []);
  const hasText = (at) => [...at.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const shown = [...document.body.querySelectorAll("*")].filter((at) => at.checkVisibility() && hasText(at));
  const ratios = shown.map((at) => luminance([getComputedStyle(at).color]) / luminance(behind(at)));
  return [luminance(behind(document.body)), Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
}"""  # WCAG's ratio: the page's luminance, and the weakest contrast of any text


@pytest.fixture(scope="module")
def hostile(chromium, tmp_path_factory, trap, config):
    """The addresses of a report and a server whose every string is markup, and that markup."""
    markup = f"""</script></title>"'><img src={trap[0]} onerror=alert(1)><script>alert(2)</script><!--"""
    urls = [f"{trap[0]}?{markup}", "javascript:alert(3)//http://", " JavaScript:1", "data:text/html,a", "//a/"]
    folder = tmp_path_factory.mktemp("hostile")
    index = Index(folder / "<img src=x>")
    for month in (1, 2):
        mains = [f"{W('a', 0, 300)} {markup * (number > 0)} {month}" for number in range(len(urls) + 1)]
        pages = [Page(url, html=html_page(main, markup), url=url) for url, main in zip(urls, mains, strict=False)]
        pages.append(Page(f"\u202e{markup}", html=html_page(mains[-1], markup)))
        index.add(pages, at=f"2025-0{month}-01", keep_text=True, config=config, workers=1)
    index.report(folder / "report.html", workers=1)
    with serving(index.path, "--workers", "1") as url:
        yield {"report": (folder / "report.html").as_uri(), "server": url, "markup": markup}


def test_the_slider_moves_the_count_and_the_examples(tab, either):
    visit(tab, f"{either}#overview")
    expect(tab.locator("#headline")).to_have_text("3 of 8 pages are duplicates")
    expect(tab.locator("#outcome")).to_contain_text("At 0.80, 3 pages would go")
    expect(tab.locator("#examples-below")).to_contain_text(ABRIDGED)
    tab.press("#slider", "End")
    expect(tab.locator("#outcome")).to_contain_text("At 1.00, 1 page would go")
    expect(tab.locator(".bar.goes")).to_have_count(1)
    tab.locator("#slider").click(position={"x": 5, "y": 12})
    expect(tab.locator("#outcome")).to_contain_text("At 0.50, 4 pages would go")
    choices(tab, "Example pairs").filter(has_text=ABRIDGED).click()
    expect(tab.locator("dialog del")).to_have_text(W("g", 134, 204))
    expect(tab.locator("dialog .regions .main .score")).to_have_text("0.650")
    tab.get_by_role("button", name="Close").click()
    expect(tab.locator("dialog")).to_be_hidden()


def test_clusters_are_ordered_filtered_and_compared(tab, either):
    visit(tab, f"{either}#clusters")
    expect(choices(tab, "Clusters")).to_contain_text([STORY, POST])
    expect(tab.locator(".canonical")).to_contain_text("its id is shorter")
    expect(tab.locator("del, ins")).to_have_text(["a100", "edited"])
    expect(tab.locator(".prints mark").first).to_be_visible()
    choices(tab, "Duplicates").filter(has_text=PRINT).click()
    expect(tab.locator(".diff").last).to_contain_text("The main text is the same in both.")
    expect(tab.locator(".prints mark")).to_have_count(0)
    tab.select_option("#cluster-order", "weakest")
    expect(choices(tab, "Clusters")).to_contain_text([POST, STORY])
    tab.fill("#cluster-filter", "MIRROR")
    expect(choices(tab, "Clusters")).to_have_text([re.compile(STORY)])
    tab.fill("#cluster-filter", "nowhere")
    expect(tab.locator("#cluster-list")).to_have_text("No page has that in its id, URL or title.")


def test_the_keyboard_alone_is_enough(tab, either):
    def tab_to(target, key="Tab"):
        for _ in range(20):
            tab.keyboard.press(key)
            if target.evaluate("target => target === document.activeElement"):
                return
        pytest.fail(f"{key} never reaches {target}")

    visit(tab, f"{either}#overview")
    tab_to(tab.locator("#slider"))
    tab.keyboard.press("ArrowLeft")
    expect(tab.locator("#slider")).to_have_attribute("aria-valuetext", "At 0.79, 3 pages would go")
    tab_to(example := choices(tab, "Example pairs").first)
    tab.keyboard.press("Enter")
    expect(tab.locator("dialog")).to_be_visible()
    tab.keyboard.press("Escape")
    expect(example).to_be_focused()
    tab_to(tab.locator("nav").get_by_text("Clusters"), "Shift+Tab")
    tab.keyboard.press("Enter")
    expect(choices(tab, "Clusters")).to_have_count(2)
    tab_to(choices(tab, "Clusters").first)
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Enter")
    expect(tab.locator(".canonical h2")).to_have_text(POST)
    tab.go_back()
    expect(tab.locator("#slider")).to_be_visible()


def test_every_view_is_legible_in_light_dark_and_narrow(tab, either, server):
    tab.set_viewport_size({"width": 360, "height": 700})
    views = ["overview", "clusters", "changes", *[f"search?id={STORY}", f"page?id={LONER}"] * (either == server)]
    for view in views:
        visit(tab, f"{either}#{view}")
        expect(tab.locator(f"#{view.partition('?')[0]}-view .name").first).to_be_visible()
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
        assert tab.locator(".scroll").evaluate_all("all => all.every((at) => at.scrollWidth <= at.clientWidth)"), view
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            luminance, contrast = tab.evaluate(CONTRAST)
            assert (luminance > 0.5) == (scheme == "light")
            assert contrast >= 4.5, (view, scheme)


def test_changes(tab, either):
    visit(tab, f"{either}#changes")
    expect(tab.get_by_role("row").filter(has_text="2025-03-01")).to_contain_text(f"{LONER}A pagecontent")
    expect(tab.get_by_role("row").filter(has_text="2025-03-01").locator("del, ins")).to_have_text(["before", "after"])
    expect(tab.locator("#changes-view table").first).to_contain_text("blog.example")


@pytest.mark.parametrize("kind", ["report", "server"])
def test_hostile_pages_stay_text(tab, hostile, trap, kind):
    def check():
        settle(tab)
        assert hostile["markup"] in tab.inner_text("main")
        assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 2)
        links.update(tab.locator("main a").evaluate_all("links => links.map((link) => link.getAttribute('href'))"))

    links = set()
    for view in ("overview", "changes", "clusters"):
        visit(tab, f"{hostile[kind]}#{view}")
        check()
    assert tab.title() == "<img src=x> · lshdedup"
    assert "\\u202e" in tab.inner_text("main") and "\u202e" not in tab.inner_text("main")
    assert choices(tab, "Duplicates").count() == 5
    for member in choices(tab, "Duplicates").all():
        member.click()
        check()
    if kind == "server":
        for link in [link for link in links if link.startswith("#page")]:
            visit(tab, hostile[kind] + link)
            check()
        visit(tab, f"{hostile[kind]}#search")
        search(tab, f"{W('a', 0, 300)} {hostile['markup']}")
        check()
    assert {link for link in links if not link.startswith("#")} == {f"{trap[0]}?{hostile['markup']}"}
    assert not trap[1]()


def test_the_policy_stops_what_escaping_might_miss(chromium, either, trap):
    with chromium.new_page() as tab:
        tab.goto(either)
        outcomes = tab.evaluate(
            """async (url) => {
              const refused = (attempt) => Promise.try(attempt).then(() => false, () => true);
              const style = Object.assign(document.createElement("style"), { textContent: "body { display: none }" });
              document.head.append(style);
              return [
                style.sheet === null,
                await refused(() => (document.body.innerHTML = "<b>markup</b>")),
                await refused(() => (document.createElement("script").text = "1")),
                await refused(() => fetch(url, { signal: AbortSignal.timeout(3000) })),
                await refused(() => Object.assign(new Image(), { src: url }).decode()),
              ];
            }""",
            trap[0],
        )
    assert outcomes == [True] * 5
    assert not trap[1]()


def test_search_by_text_html_id_and_file(tab, server):
    visit(tab, server)
    search(tab, MAINS[STORY].replace("a50", "typed"))
    expect(choices(tab, "Similar pages")).to_have_count(3)
    expect(tab.locator("del").first).to_have_text("typed")
    search(tab, html_page(MAINS[POST], footer="Printed in 2026"))
    expect(choices(tab, "Similar pages").first).to_have_text(f"{POST}A page1.000")
    tab.get_by_role("button", name="footer").click()
    expect(tab.locator("del, ins")).to_have_text(["2026", "2025"])
    search(tab, STORY)
    expect(choices(tab, "Similar pages")).to_contain_text([PRINT, COPY])
    search(tab, "https://blog.example/unknown")
    expect(tab.get_by_role("alert")).to_contain_text("no current page")

    file = {"name": "saved.html", "mimeType": "text/html", "buffer": html_page(MAINS[POST]).encode("utf-16")}
    tab.set_input_files("#query-file", file)
    expect(choices(tab, "Similar pages").first).to_have_text(f"{POST}A page1.000")
    drop = """(text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "dropped.txt"));
      dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    tab.evaluate(drop, MAINS[STORY])
    expect(tab.locator("#search-results")).to_contain_text("3 pages at least 0.80 like dropped.txt")
    tab.evaluate(drop, "a" * 2_000_000)
    expect(tab.get_by_role("alert")).to_contain_text("larger than the page limit")


def test_a_page_is_coloured_by_region(tab, server):
    visit(tab, f"{server}#clusters")
    tab.locator(".canonical a").click()
    expect(tab.locator(".region .prose")).to_have_text(["The Daily Example", MAINS[STORY], "Printed in 2025"])
    assert len(set(tab.locator(".region").evaluate_all("all => all.map((at) => getComputedStyle(at).background)"))) == 3
    tab.get_by_role("link", name="Similar pages").click()
    expect(choices(tab, "Similar pages")).to_have_count(2)


def test_a_browser_gives_the_token_as_a_password(chromium, guarded):
    with chromium.new_page(http_credentials={"username": "", "password": "sésame"}) as tab:
        tab.goto(f"{guarded}#search?id={STORY}")
        expect(choices(tab, "Similar pages")).to_have_count(2)


def test_a_wrong_token_gets_a_page(chromium, guarded):
    with chromium.new_page(http_credentials={"username": "", "password": "barley"}) as tab:
        assert tab.goto(guarded).status == 401
        expect(tab.get_by_role("heading")).to_have_text("This server needs its token")


def test_a_report_says_what_it_lacks(tab, tmp_path, monkeypatch):
    monkeypatch.setattr("lshdedup.web.report.PAIRS", 10)
    index = Index(tmp_path / "index")
    index.add(Page(f"{number}{copy}", text=W(f"w{number}x", 0, 20)) for number in range(60) for copy in "ab")
    index.report(tmp_path / "report.html", workers=1)
    visit(tab, f"{(tmp_path / 'report.html').as_uri()}#clusters")
    expect(tab.locator(".diff").last).to_contain_text("its text was not kept (--keep-text)")
    expect(tab.locator("#left-out")).to_contain_text("50 of 60 comparisons")
    tab.get_by_role("button", name="Show more").click()
    expect(choices(tab, "Clusters")).to_have_count(60)
    choices(tab, "Clusters").last.click()
    expect(tab.locator(".diff").last).to_contain_text("This comparison was left out")
