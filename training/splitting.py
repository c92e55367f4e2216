"""Split a single HTML page by any model. The package itself splits batches, in sketches/reading.py."""

from lshdedup.html.parsing import parse_html
from lshdedup.regions.layout import Split
from lshdedup.regions.model import Model, shipped_model
from lshdedup.regions.patterns import Patterns
from lshdedup.regions.rules import Rules
from lshdedup.regions.splitter import split_markups


def split_html(
    content: bytes | str, content_type: str | None, url: str | None, site: str, rules: Rules, model: Model | None = None
) -> Split:
    return split_markup(parse_html(content, content_type, url, rules.selectors(site)), model, rules.patterns(site))


def split_markup(markup: bytes, model: Model | None = None, ignored: Patterns = ()) -> Split:
    [split] = split_markups([markup], [ignored], model or shipped_model(), True, lambda place: None)
    if split is None:
        raise MemoryError
    return split
