"""The user's selectors, and the file that holds them."""

import pickle

import pytest

from lshdedup import LshdedupError
from lshdedup.regions.rules import Rules
from tests.regions.pages import split, texts

PAGE = (
    '<header>top</header><main><p>story <i class="time">noon</i> told</p><div class="more">more</div></main>'
    '<footer class="own">end <img class="time" src="clock.png"></footer>'
)


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "rules.toml").write_bytes(text.encode(encoding))
    return Rules.load(tmp_path / "rules.toml")


def test_a_main_selector_decides_all_of_main():
    found = texts(PAGE, main=".own")
    assert (found["main"], found["header"], found["footer"]) == ("end", "top", "")
    assert not split(PAGE, main=".own").guess


def test_other_selectors_take_their_part_and_leave_the_rest_to_the_model():
    found = texts(PAGE, nav=".more", aside=[".time", "header"], main=".absent")
    assert found == {"header": "", "nav": "more", "main": "story told", "aside": "top noon", "footer": "end"}


def test_the_innermost_match_wins_and_ignore_beats_all():
    assert texts(PAGE, main="body", footer="p")["main"] == "top more end"
    assert texts(PAGE, main="p,.more", footer="p")["main"] == "story noon told more"
    assert texts(PAGE, main=".time,.own", ignore="main")["main"] == "end"


def test_ignored_parts_are_nowhere():
    found = split("<title>At noon</title>" + PAGE, ignore=[".time", "title"])
    assert found.texts == (b"top", b"", b"story told\0more", b"", b"end")
    assert (found.title, len(found.layout.targets)) == ("", 0)


@pytest.mark.parametrize("mark", ["\x005", "&#0;5", "5", "\x002", "&#x0;2"])
def test_a_page_cannot_forge_a_selectors_mark(mark):
    forged = PAGE.replace("<p>", f'<p lshdedup="{mark}">').replace("<footer", f'<footer lshdedup="{mark}"')
    assert texts(forged) == texts(PAGE)
    assert texts(forged, nav=".more") == texts(PAGE, nav=".more")


@pytest.mark.parametrize(
    ("site", "main"),
    [("a.example", "story told"), ("WWW.A.example", "story told"), ("b.example", "top"), ("other", "more")],
)
def test_a_sites_selectors_replace_regions_and_add_to_ignore(site, main):
    sites = {"a.example": {"main": "p,img", "ignore": "i"}, "*.example": {"main": "header"}}
    assert texts(PAGE, site, main=".more", ignore="img", sites=sites)["main"] == main
    assert split(PAGE, site, main=".more", ignore="img", sites=sites).layout.targets.size == 0


def test_only_the_sites_that_a_change_touches_get_a_new_version(tmp_path):
    rules = load(tmp_path, '[sites."a.example"]\nmain = "p"\n[sites."./mirror/"]\nnav = "p"')
    assert rules.version("b.example") == Rules().version("b.example")
    assert len({rules.version(site) for site in ("a.example", "b.example", "mirror")}) == 3


def test_rules_survive_storage_and_a_windows_editor(tmp_path):
    rules = load(tmp_path, 'Main = "p"\r\nignore = [".a", ".b"]\r\n[sites."é.example"]\r\nnav = "ul"\r\n', "utf-8-sig")
    assert rules.selectors("é.example") == ((), ("ul",), ("p",), (), (), (".a", ".b"), (), ())
    assert Rules.from_json(rules.to_json()) == pickle.loads(pickle.dumps(rules)) == rules
    assert Rules.load(None) == load(tmp_path, "") == Rules()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('main = "div >> p["', "not a CSS selector"),
        ('[sites."a"]\nignore = [""]', "not a CSS selector"),
        ('content = "p"', "'content' is not a known key"),
        ('[sites.example.com]\nmain = "p"', "quoted name"),
        ("main = 3", "in quotes"),
        ('sites = "a"', "one table for each site"),
        ("watch = '['", "for watch is not a CSS selector"),
        ("ignore_text = '(a'", r"'\(a' for ignore_text is not a regular expression"),
        ("[sites.a]\nignore_text = '[[:digit:]]'", "not a regular expression"),
        ("ignore_text = 3", "regular expression in quotes"),
        ('ignore_text = "\\d+"', "patterns in single quotes"),
        ("main = #content", "not valid TOML"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, cause):
    with pytest.raises(LshdedupError, match=f"rules.toml.*{cause}"):
        load(tmp_path, text)


def test_an_unreadable_file_is_named(tmp_path):
    with pytest.raises(LshdedupError, match=r"absent\.toml"):
        Rules.load(tmp_path / "absent.toml")
    with pytest.raises(LshdedupError, match="not UTF-8"):
        load(tmp_path, 'main = "p"', "utf-16")
