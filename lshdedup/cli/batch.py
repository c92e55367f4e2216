"""The commands that need no index."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from lshdedup.cli import options
from lshdedup.cli.output import counted, print_json, print_rows, progress_bar, say, warn
from lshdedup.cli.summary import name_failures, print_summary, warn_unreadable
from lshdedup.settings import DEFAULT_THRESHOLD, EXCLUDED_WORDS

if TYPE_CHECKING:
    from lshdedup.api.fingerprint import Fingerprint

commands = typer.Typer()


@commands.command()
def dedup(
    inputs: options.Inputs,
    threshold: options.Threshold = DEFAULT_THRESHOLD,
    estimate: Annotated[bool, Option("--estimate", help="Trust the signatures; do not confirm each drop.")] = False,
    page_only: Annotated[
        bool, Option("--page-only", help="Compare main as it is; learn no template from a site's other pages.")
    ] = False,
    keep: options.Keep = "best",
    prefer: options.Prefer = None,
    rank: Annotated[str | None, Option(metavar="COLUMN", help="Keep the page with the higher number here.")] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="INPUT", help="Also drop pages that hold a passage of these texts. May be repeated."),
    ] = None,
    exclude_field: Annotated[
        list[str] | None, Option(metavar="NAME", help="The column that holds those texts. Repeat it to join several.")
    ] = None,
    passage: Annotated[int, Option(metavar="N", help="The words in a row that exclude a page.")] = EXCLUDED_WORDS,
    config: options.Config = None,
    out: Annotated[str | None, Option(metavar="DIR", help="Write the input here, without its duplicates.")] = None,
    decisions: Annotated[
        str | None, Option(metavar="FILE", help="Write the rows to this .parquet, .csv or .jsonl, and not into --out.")
    ] = None,
    main_text: Annotated[bool, Option("--main-text", help="With --out, write main text as Parquet instead.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="With --main-text, write it as Markdown.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier result in --out.")] = False,
    index: Annotated[
        str | None, Option(metavar="DIR", help="Also add the pages to this index, and record which were kept.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="INDEX", help="Also drop pages that match one that this index keeps.")
    ] = None,
    report: Annotated[str | None, Option(metavar="FILE", help="Write an HTML report that explains the drops.")] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on a Ray cluster: an address, auto or local.")
    ] = None,
    scratch: Annotated[
        str | None, Option(metavar="DIR", help="Where working files go. With --ray, a shared folder or an S3 URL.")
    ] = None,
    base_url: options.BaseUrl = None,
    html_field: options.HtmlField = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    page_bytes: options.PageBytes = options.PAGE_BYTES,
    page_seconds: options.PageSeconds = options.PAGE_SECONDS,
    page_memory: options.PageMemory = options.PAGE_MEMORY,
    json: options.Json = False,
) -> None:
    """Find near-duplicate pages, and keep one of each cluster."""
    import lshdedup
    from lshdedup.api.delivery import delivering

    started = time.perf_counter()
    with delivering():
        with progress_bar() as progress:
            rows = lshdedup.dedup(
                inputs,
                threshold=threshold,
                estimate=estimate,
                page_only=page_only,
                keep=keep,
                prefer=prefer,
                rank=rank,
                exclude=exclude or None,
                exclude_field=exclude_field,
                passage=passage,
                config=config,
                out=out,
                decisions=decisions,
                main_text=main_text,
                markdown=markdown,
                overwrite=overwrite,
                index=index,
                against=against,
                report=report,
                ray=ray,
                scratch=scratch,
                base_url=base_url,
                html_field=html_field,
                text_field=text_field,
                id_field=id_field,
                workers=workers,
                memory=memory,
                limits=options.limits(page_bytes, page_seconds, page_memory),
                progress=progress,
            )
        failed = name_failures(rows)
        if json:
            print_rows(rows)
            sys.stdout.flush()
    if not json:
        print_summary(rows, time.perf_counter() - started)
        places = {"Output": out, "Decisions": decisions, "Index": index, "Report": report}
        written = [f"{what}: {path}" for what, path in places.items() if path]
        if out and main_text and not decisions:
            texts = f"{out.rstrip('/')}/{'pages-*' if ray else 'pages'}.parquet"
            written.append(f"Load {texts} for the text. With --decisions FILE, the folder holds nothing else.")
        say()
        for line in written or ["No file was changed. --out DIR writes the kept pages, and --report FILE shows why."]:
            say(line)
    raise typer.Exit(1 if failed else 0)


@commands.command()
def fingerprint(
    inputs: options.Inputs,
    text: Annotated[bool, Option("--text", help="Show the text that went into each region.")] = False,
    markdown: Annotated[bool, Option("--markdown", help="Show main as Markdown.")] = False,
    config: options.Config = None,
    base_url: options.BaseUrl = None,
    html_field: options.HtmlField = None,
    text_field: options.TextField = None,
    id_field: options.IdField = None,
    workers: options.Workers = None,
    memory: options.Memory = None,
    page_bytes: options.PageBytes = options.PAGE_BYTES,
    page_seconds: options.PageSeconds = options.PAGE_SECONDS,
    page_memory: options.PageMemory = options.PAGE_MEMORY,
    json: options.Json = False,
) -> None:
    """Show each page's hashes and regions."""
    import lshdedup

    with progress_bar() as progress:
        pages = lshdedup.fingerprint(
            inputs,
            text=text,
            markdown=markdown,
            config=config,
            base_url=base_url,
            html_field=html_field,
            text_field=text_field,
            id_field=id_field,
            workers=workers,
            memory=memory,
            limits=options.limits(page_bytes, page_seconds, page_memory),
            progress=progress,
        )
    failed = False
    if not (json or text or markdown):
        say(f"{'fingerprint':40}  {'main words':>10}  id")
    for page in pages:
        if page.error:
            failed = True
            warn_unreadable(page.id, page.source, page.record, page.error)
        if json:
            print_json([_fingerprint_row(page, text, markdown)])
        elif (text or markdown) and not page.error:
            _show_text(page)
        elif not page.error:
            say(f"{page.fingerprint}  {page.regions['main'].words:10,}  {page.id}")
    if not pages:
        warn("the input holds no pages.")
    raise typer.Exit(1 if failed else 0)


def _fingerprint_row(page: "Fingerprint", text: bool, markdown: bool) -> dict[str, Any]:
    shown = ("words", "digest", "text") if text else ("words", "digest")
    regions = {name: {key: getattr(region, key) for key in shown} for name, region in page.regions.items()}
    names = [name for name in page.__slots__ if markdown or name != "markdown"]
    return {name: getattr(page, name) for name in names} | {"regions": regions}


def _show_text(page: "Fingerprint") -> None:
    say(f"{page.id}  {page.fingerprint}")
    for name, region in page.regions.items():
        if region.text:
            say(f"  [{name}] {counted(region.words, 'word')}")
            for line in region.text.expandtabs(4).split("\n"):
                say(f"    {line}".rstrip())
    if page.markdown:
        for line in ["", *page.markdown.expandtabs(4).split("\n")]:
            say(line)
    say()
