"""Fuzz the HTML reader, the scanner and the region model by coverage. `make fuzz` builds for this and runs it."""

import sys
from pathlib import Path

import atheris

from lshdedup.html.one_pass import may_have_formula, write_directly
from lshdedup.html.parsing import parse_html
from lshdedup.markdown.pieces import markdown_pieces
from tests.html.soups import table_soup, tag_soup
from tests.html.test_mutants import assert_sound
from training.splitting import split_markup

MOST_BYTES = 4096


def read(data):
    """The bytes go to the reader as a page, and to the scanner both as the reader wrote them and as they are."""
    may_have_formula(data)
    assert_sound(data)
    split_markup(data)
    if written := write_directly(data.decode(errors="ignore").encode()):
        markup, _ = written
        markdown_pieces(markup, split_markup(markup).outline)


def sow(corpus):
    corpus.mkdir(exist_ok=True)
    for seed in range(100):
        for soup in (tag_soup, table_soup):
            (corpus / f"{soup.__name__}-{seed}").write_text(soup(seed))
            (corpus / f"{soup.__name__}-{seed}-regular").write_bytes(parse_html(soup(seed)))


if __name__ == "__main__":
    sow(Path(sys.argv[1]))
    atheris.Setup([*sys.argv, f"-max_len={MOST_BYTES}", "-timeout=10"], read)
    atheris.Fuzz()
