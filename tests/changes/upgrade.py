"""Pages that model 5 split or wrote otherwise. Run under release a90b638, this file writes model-5.zip."""

import shutil
import tempfile
from pathlib import Path

from lshdedup import Index, Page, dedup
from tests.changes.site import html, prose

ARCHIVE = Path(__file__).with_name("model-5.zip")
STORED = ("text", "evidence")
CODE = {
    1: "/* The timetable says when the first train of the morning leaves the town tomorrow.",
    2: "* It is read from the file that the council puts out at the start of each winter. */",
    40: "int first_train(struct timetable *winter, const char *station, int day_of_the_week);",
}
# Each holds the word "tomorrow", which the tests edit.
EXTRAS = {
    "listing": '<figure class="highlight"><table><tr><td class="gutter"><pre>1<br>2<br>3<br></pre></td>'
    '<td class="code"><pre>1 + tomorrow<br>return 3<br>2</pre></td></tr></table></figure>',
    "jumps": '<div class="fragment">'
    + "".join(f'<div class="line"><span class="lineno">{line}</span> {CODE[line]}</div>' for line in CODE)
    + "</div>",
    "figures": "<p>These buses go from the market to the harbour tomorrow:</p><p>1 2 3 4</p>",
    "cents": "<p>From tomorrow the ticket for the evening train costs $549<sup>00</sup> in all the town.</p>",
    "cells": "<table><tr><th>Sizes tomorrow</th><td><ul><li>2</li><li>125</li><li>250</li></ul></td></tr>"
    "<tr><th>Colour</th><td>Green</td></tr></table>",
    "panel": '<h3>Is the library open tomorrow?</h3><div class="accordion-body" hidden><p>Yes, from nine.</p></div>',
    "robots": '<meta name="googlebot" content="noarchive"><p>The market opens tomorrow, as the council said.</p>',
    "link": '<p>The market opens tomorrow, as <a href="/plan.pdf">the plan</a> of the council says.</p>',
}


def pages(stored, edit=str):
    """Those of which the index has only their text, or only their evidence."""
    return [
        Page(name := f"{stored}/{kind}", html=edit(html(body=prose(name), extra=extra)))
        for kind, extra in EXTRAS.items()
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        Index(folder).add(pages("text"), keep_text=True)
        dedup(pages("evidence"), index=folder)
        shutil.rmtree(Path(folder) / "search")
        shutil.make_archive(str(ARCHIVE.with_suffix("")), "zip", folder)
