"""A file that was sent to the server, read as the command line would read it."""

import re

from lshdedup.errors import LshdedupError, PageError
from lshdedup.pages import Page
from lshdedup.scratch import Scratch
from lshdedup.settings import Limits
from lshdedup.sources import Inputs, ReadOptions, load
from lshdedup.sources.compression import codec_of
from lshdedup.sources.files import begins_as_html
from lshdedup.sources.formats import DUMPS, format_of


def page_in(name: str, content: bytes, url: str | None, limits: Limits) -> Page:
    """Only the end of the name is used, to tell the format."""
    ending = re.sub(r"[^\w.?]", "_", name[-100:], flags=re.ASCII)
    if format_of(ending) in DUMPS:
        raise PageError(f"{name} is a table or an archive; search for its pages with `lshdedup similar`.")
    if format_of(ending) == "other" and not begins_as_html(content):
        codec = codec_of(content)
        cause = f"is compressed with {codec}; unpack it" if codec else "is not HTML, Markdown or plain text"
        raise PageError(f"{name} cannot be read: the file {cause}.")
    with Scratch() as scratch:
        file = scratch.path / f"sent-{ending}"
        file.write_bytes(content)
        try:
            record = next(Inputs(file, ReadOptions(limits=limits)).records())
            page = load(record, limits)
        except LshdedupError as error:
            raise PageError(f"{name} cannot be read: {str(error).replace(str(file), name).rstrip('.')}.") from error
    return Page("query", html=page, url=url) if record.kind == "html" else Page("query", text=page, url=url)
