"""A listing's line numbers are no text, and numbers that are content stay."""

import pytest

from tests.regions.pages import shown

LINES = ["total = 0", "for n in rows:", "add(n)", "done()"]


def each(pattern, first=1):
    return "".join(pattern.format(n=number, line=line) for number, line in enumerate(LINES, first))


CODE = "<pre>" + each("{line}\n") + "</pre>"
NUMBERED = {
    "a named column": "<table><tr><td class=gutter><pre>" + each("<span class=line>{n}</span><br>") + f"<td>{CODE}",
    "a bare column": "<table><tr><td><pre>" + each("{n}\n") + f"</pre><td>{CODE}",
    "a listing beside the code": "<div><pre>" + each("{n}\n") + f"</pre></div><div>{CODE}</div>",
    "a list after the code": CODE + "<ul class=pre-numbering>" + each("<li>{n}") + "</ul>",
    "a row for each line": "<table>" + each("<tr><td class=blob-num>{n}<td class=blob-code>{line}"),
    "padded, before each line": "<pre>" + each("<span class=x>{n:03}</span> {line}\n"),
    "from the middle of a file": "<pre>" + each("<a href=#{n}>{n}</a> {line}\n", first=98),
    "in a block for each line": each("<div class=line><span class=lineno> {n}</span> {line}</div>"),
}
CONTENT = {
    "a ranking": "<table><tr><th>Rank<th>Call" + each("<tr><td>{n}<td><code>{line}</code>"),
    "a data file": "<pre>" + each("<span class=x>{n}</span>,{line}\n"),
    "highlighted numbers": "<pre>" + each("<span class=hljs-number>{n}</span> {line}\n"),
    "a program's output": "<pre>" + each("{n} {line}\n"),
    "output under its program": "<pre>count(4)</pre><pre>" + each("{n}\n"),
    "steps": each("<div><span class=step>{n}</span> {line}</div>"),
    "steps in a listing with a column of its own": "<table><tr><td class=gutter><pre>"
    + each("{n}\n", first=5)
    + "</pre><td><pre>"
    + each("<span class=number>{n}.</span>{line}\n"),
    "a pager": each("<li><a href=?page={n}>{n}</a>"),
}


@pytest.mark.parametrize("name", NUMBERED)
def test_line_numbers_are_left_out(name):
    assert shown(NUMBERED[name]).split() == " ".join(LINES).split()


@pytest.mark.parametrize("name", CONTENT)
def test_other_numbers_stay(name):
    assert set("1234") <= set(shown(CONTENT[name]))
