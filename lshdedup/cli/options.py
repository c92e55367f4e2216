"""Arguments and options that several commands share.

An option has the name of the Python API's argument, so a command passes on those that it does not read itself.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from lshdedup.settings import DEFAULT_MEMORY, DEFAULT_SHINGLE, DEFAULT_THRESHOLD, Limits, parse_size

Command = Callable[..., int | None]  # returns its exit status, if that can be other than 0
Decorator = Callable[[Command], Command]


def command(name: str | None = None) -> Callable[[Command], click.Command]:
    """Every command has `--json`, as its last option."""
    return lambda function: flag("--json", "Print JSON Lines and nothing else.")(click.command(name)(function))


def argument(name: str, metavar: str, help: str, **settings: Any) -> Decorator:
    return click.argument(name, metavar=metavar, help=help, **settings)


def option(name: str, metavar: str, help: str, **settings: Any) -> Decorator:
    """An option with a value. That has the type of its default, and is a string if there is none."""
    return click.option(name, metavar=metavar, help=help, show_default=True, **settings)


def flag(name: str, help: str) -> Callable[[Any], Any]:
    return click.option(name, is_flag=True, help=help)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _as_limits(command: Command) -> Command:
    """Hand the three options that limit a page to the command as one argument, `limits`."""

    @wraps(command)
    def run(page_bytes: str, page_seconds: float, page_memory: str, **arguments: Any) -> int | None:
        return command(limits=Limits(parse_size(page_bytes), page_seconds, parse_size(page_memory)), **arguments)

    return run


inputs = argument(
    "inputs", "INPUT...", "Files, folders, or - for JSON Lines on standard input.", nargs=-1, required=True
)
index = argument("index", "INDEX", "The index folder.")
threshold = option("--threshold", "T", "The least similarity that counts, from 0.3 to 1.", default=DEFAULT_THRESHOLD)
shingle = option("--shingle", "N", "The words in a shingle, from 1 to 13.", default=DEFAULT_SHINGLE)
page_only = flag("--page-only", "Compare main as it is; learn no template from a site's other pages.")
words_only = flag("--words-only", "Let similarity alone decide, so that no rule keeps a pair apart.")
config = option("--config", "FILE", "TOML file of selectors for regions, and of what to ignore or to watch.")
query = together(
    argument("inputs", "[INPUT...]", "Texts or pages to search for.", nargs=-1),
    option("--id", "ID", "Search for this page of the index instead."),
    option("--top", "K", "Show the best K for each query.  [default: all]", type=int),
)
keeping = together(
    option("--keep", "RULE", "Which page of a cluster stays: best, first, oldest, newest or longest.", default="best"),
    option(
        "--prefer", "GLOB", "Keep pages whose id matches, before others. Repeat it, strongest first.", multiple=True
    ),
)
clustering = together(threshold, keeping)
resources = together(
    option("--workers", "N", "Worker processes.  [default: one for each core at hand]", type=int),
    option("--memory", "SIZE", f"Memory to use before spilling to disk.  [default: {DEFAULT_MEMORY}]"),
)
limits = together(
    option("--page-bytes", "SIZE", "The largest page, after decompression.", default=f"{Limits.page_bytes >> 20}MB"),
    option("--page-seconds", "S", "The processor time that one page may take.", default=Limits.page_seconds),
    option("--page-memory", "SIZE", "The memory that one page may take.", default=f"{Limits.page_memory >> 20}MB"),
    _as_limits,
)
reading = together(
    option("--base-url", "URL", "Name each file by this URL and its path below INPUT."),
    option("--html-field", "NAME", "The column of a table that holds HTML."),
    option("--text-field", "NAME", "The column of text, or a field as in doc.body. Repeat it to join.", multiple=True),
    option("--id-field", "NAME", "The column of a table that names each page."),
    resources,
    limits,
)
