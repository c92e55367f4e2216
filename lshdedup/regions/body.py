"""The body of a text or Markdown page: decoded, without front matter, and normalised."""

import re
from dataclasses import dataclass
from typing import Any

from lshdedup.pages import UTF8_TEXT

FRONT_MATTER_LIMIT = 64 * 1024  # front matter of more characters counts as body, since YAML is slow to parse
FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)(?:[ \t]*\n)*", re.DOTALL)


@dataclass(slots=True)
class Body:
    text: str  # ends with exactly one LF
    front_matter: dict[str, Any]  # values are strings, or lists and dicts of them

    def field(self, name: str) -> str:
        """A plain value of the front matter, or ""."""
        value = self.front_matter.get(name)
        return value.encode("utf-8", "replace").decode() if isinstance(value, str) else ""


def read_body(content: bytes | str, content_type: str | None = None) -> Body:
    """Normalisation 1: drop a leading BOM, turn CRLF and CR into LF, and end with exactly one LF."""
    text = content.removeprefix("\ufeff") if isinstance(content, str) else decode_text(content, content_type)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    front_matter = None
    if (block := FRONT_MATTER.match(text)) and (front_matter := _mapping(block[1])) is not None:
        text = text[block.end() :]
    return Body(text.rstrip("\n") + "\n", front_matter or {})


def plain_body(content: bytes | str, content_type: str | None) -> bytes | None:
    """The text of `read_body` as UTF-8, if that needs no decoding: a row that has only its end to change."""
    if isinstance(content, bytes) and content_type == UTF8_TEXT and b"\r" not in content:
        start = content[:64].decode(errors="ignore")
        if start.strip() and not start.startswith(("\ufeff", "---")):
            return content.rstrip(b"\n") + b"\n"
    return None


def decode_text(content: bytes, content_type: str | None) -> str:
    if content_type == UTF8_TEXT:
        return content.decode("utf-8-sig")
    from frostwork.encoding import autodetect_encoding
    from w3lib.encoding import html_to_unicode, http_content_type_encoding

    # Naming a charset keeps the decoder from obeying a <meta charset> that the text merely quotes.
    charset = http_content_type_encoding(content_type) or autodetect_encoding(content)
    return html_to_unicode(f"text/plain; charset={charset}", content)[1]


def _mapping(block: str) -> dict[str, Any] | None:
    import yaml

    if len(block) > FRONT_MATTER_LIMIT:
        return None
    try:
        parsed = yaml.load(block, Loader=yaml.BaseLoader)  # builds only strings, lists and dicts
    except (yaml.YAMLError, RecursionError, OverflowError, ValueError):
        return None
    return parsed if isinstance(parsed, dict) else None
