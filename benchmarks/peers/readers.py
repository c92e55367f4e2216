"""From files to (id, text). Each reader imports its library itself, so that a pipeline pays for no other."""

import os
from collections.abc import Callable, Iterable, Iterator

import orjson

Texts = Iterable[tuple[str, str]]


def list_pages(folder: str) -> list[str]:
    return sorted(os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names)


def extracted(paths: Iterable[str], extract: Callable[[bytes], str]) -> Iterator[tuple[str, str]]:
    for path in paths:
        with open(path, "rb") as file:
            yield path, extract(file.read())


def lexbor(paths: Iterable[str]) -> Texts:
    """Parse and take no text: the least that any tool which builds a tree must do."""
    from selectolax.lexbor import LexborHTMLParser

    def parse(page: bytes) -> str:
        LexborHTMLParser(page)
        return ""

    return extracted(paths, parse)


def whole(paths: Iterable[str]) -> Texts:
    from selectolax.lexbor import LexborHTMLParser

    def visible_text(page: bytes) -> str:
        tree = LexborHTMLParser(page)
        tree.strip_tags(["script", "style", "template", "noscript"], recursive=True)
        return tree.body.text(separator=" ") if tree.body else ""

    return extracted(paths, visible_text)


def resiliparse(paths: Iterable[str]) -> Texts:
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.html import HTMLTree

    def main_text(page: bytes) -> str:
        tree = HTMLTree.parse_from_bytes(page)  # as UTF-8: detection is slow, and few pages here need it
        return extract_plain_text(tree, main_content=True, alt_texts=False, list_bullets=False, comments=False)

    return extracted(paths, main_text)


def turbohtml(paths: Iterable[str]) -> Texts:
    from turbohtml import parse

    return extracted(paths, lambda page: parse(page, encoding="utf-8", positions=False).main_text())


def trafilatura(paths: Iterable[str]) -> Texts:
    from trafilatura import extract

    return extracted(paths, lambda page: extract(page, fast=True, include_comments=False) or "")


def jsonl(paths: Iterable[str]) -> Texts:
    for path in paths:
        with open(path, "rb") as lines:
            for row in map(orjson.loads, lines):
                yield row["id"], row["text"]


READERS = {reader.__name__: reader for reader in (lexbor, whole, resiliparse, turbohtml, trafilatura, jsonl)}
