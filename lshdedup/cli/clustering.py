"""The commands that cluster pages, and what a person reads afterwards."""

import shlex
import time
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import click

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import flag, option
from lshdedup.cli.output import answer, counted, print_counts, print_table, say, warn, with_progress
from lshdedup.matching.verdict.names import EXPLANATIONS
from lshdedup.settings import EXCLUDED_WORDS, format_size

if TYPE_CHECKING:
    from lshdedup.api.evaluate import Score, Scores
    from lshdedup.matching.rows import Decisions, Summary

WRITTEN = {"out": "Output", "decisions": "Decisions", "index": "Index", "report": "Report"}  # titles, by option
NOT_FOR_DEDUP = ("labels", "label_field", "threshold", "shingle")


@options.command()
@options.inputs
@options.clustering
@options.shingle
@flag("--estimate", "Trust the signatures; do not confirm each drop.")
@options.page_only
@options.words_only
@option("--rank", "COLUMN", "Keep the page with the higher number here.")
@option("--exclude", "INPUT", "Also drop pages that hold a passage of these texts. May be repeated.", multiple=True)
@option("--exclude-field", "NAME", "The column that holds those texts. Repeat it to join several.", multiple=True)
@option("--passage", "N", "The words in a row that exclude a page.", default=EXCLUDED_WORDS)
@options.config
@option("--out", "DIR", "Write the input here, without its duplicates.")
@option("--decisions", "FILE", "Write the rows to this .parquet, .csv or .jsonl, and not into --out.")
@flag("--main-text", "With --out, write main text as Parquet instead.")
@flag("--markdown", "With --main-text, write it as Markdown.")
@flag("--overwrite", "Replace an earlier result in --out.")
@option("--index", "DIR", "Also add the pages to this index, and record which were kept.")
@option("--against", "INDEX", "Also drop pages that match one that this index keeps.")
@option("--report", "FILE", "Write an HTML report that explains the drops.")
@option("--ray", "ADDRESS", "Run on a Ray cluster: an address, auto or local.")
@option("--scratch", "DIR", "Where working files go. With --ray, a shared folder or an S3 URL.")
@options.reading
def dedup(exclude: tuple[str, ...], json: bool, **arguments: Any) -> int:
    """Find near-duplicate pages, and keep one of each cluster."""
    from lshdedup.api.dedup import run_dedup

    started = time.perf_counter()
    rows, record = with_progress(run_dedup, exclude=exclude or None, **arguments)
    status = _answer_decisions(json, rows, started)
    record()
    if json:
        return status
    say()
    written = [f"{title}: {arguments[name]}" for name, title in WRITTEN.items() if arguments[name]]
    if arguments["main_text"] and not arguments["decisions"]:
        texts = f"{arguments['out'].rstrip('/')}/{'pages-*' if arguments['ray'] else 'pages'}.parquet"
        written.append(f"Load {texts} for the text. With --decisions FILE, the folder holds nothing else.")
    for line in written or ["No file was changed. --out DIR writes the kept pages, and --report FILE shows why."]:
        say(line)
    return status


@options.command()
@options.index
@options.clustering
@options.words_only
@option("--out", "FILE", "Write the rows as .parquet, .csv or .jsonl.")
@options.resources
def clusters(index: str, out: str | None, json: bool, **arguments: Any) -> None:
    """Cluster an index's pages without reading them again."""
    started = time.perf_counter()
    decisions = with_progress(lshdedup.Index(index).clusters, out=out, **arguments)
    _answer_decisions(json, decisions, started)
    if out and not json:
        say()
        say(f"Output: {out}")


def _answer_decisions(json: bool, decisions: "Decisions", started: float) -> int:
    """Warn of all that the run could not do in full, and print the rows or their summary."""
    from lshdedup.matching.rows import advice_without_evidence, failures_of

    summary = decisions.summary
    if summary.partial:
        warn(
            f"{counted(summary.partial, 'kept page')} stood among very many lookalikes, and the search was cut short"
            " to the likeliest of them. A few twins may remain."
        )
    if summary.exclude_stock:
        warn(f"{summary.exclude_stock:,} of the excluded texts share a phrase, which by itself excluded no page.")
    if summary.without_evidence:
        warn(advice_without_evidence(summary.without_evidence))
    if summary.exclude_too_short:
        warn(f"--exclude passed over {counted(summary.exclude_too_short, 'text')} with too few words to use.")
    elif summary.exclude_texts == 0:
        warn("--exclude was given no texts, and excluded nothing.")
    return answer(
        json, decisions, lambda _: _print_summary(summary, time.perf_counter() - started), failures_of(decisions)
    )


def _print_summary(summary: "Summary", seconds: float) -> None:
    rate = summary.pages / seconds
    speed = f"{rate:{'.2g' if 0 < rate < 1 else ',.0f'}} pages/s, {format_size(summary.bytes / seconds)}/s"
    say(f"Read {counted(summary.pages, 'page')} ({format_size(summary.bytes)}) in {seconds:.1f} s: {speed}.")
    duplicates = summary.dropped - summary.excluded
    where = [f"in {counted(summary.clusters, 'cluster')}"] if summary.clusters else []
    where += [f"{summary.in_index:,} already in the index"] if summary.in_index else []
    share = ", ".join([f"{duplicates / summary.pages:.1%}", *where]) if duplicates else ""
    counts = [
        ("kept", summary.kept, ""),
        ("dropped", duplicates, share),
        ("empty", summary.empty, "no words to compare; kept"),
        ("failed", summary.failed, "could not be read; kept"),
        ("skipped", summary.skipped, "not pages"),
    ]
    if summary.exclude_texts is not None:
        note = f"dropped for a passage of the {counted(summary.exclude_texts, 'excluded text')}"
        counts.insert(2, ("excluded", summary.excluded, note))
    print_counts(counts if summary.skipped else counts[:-1])
    if summary.partial:
        say(f"The search was cut short for {counted(summary.partial, 'kept page')} among very many lookalikes.")
    if summary.largest:
        largest = [(each.duplicates, each.canonical) for each in summary.largest]
        print_table(("dropped", "canonical"), largest, "Largest clusters")
    if summary.kept_apart:
        rows = [(count, name, EXPLANATIONS[name]) for name, count in summary.kept_apart.items()]
        print_table(("pairs", "rule", "meaning"), rows, "Alike enough, but kept apart")
    if summary.weakest:
        weakest = [(each.similarity, each.id, each.canonical) for each in summary.weakest]
        print_table(("similarity", "dropped", "canonical"), weakest, "Weakest matches that were dropped")


@options.command()
@options.inputs
@option("--labels", "FILE", "A table with the columns id and cluster, or of judged pairs with a, b and same.")
@option("--label-field", "NAME", "The column of the input that names each page's true cluster.")
@option("--threshold", "T", "A threshold to try. May be repeated.  [default: 0.5 to 0.9]", type=float, multiple=True)
@option("--shingle", "N", "A size of shingle to try. May be repeated.  [default: 5]", type=int, multiple=True)
@options.page_only
@options.words_only
@options.keeping
@options.config
@options.reading
def evaluate(json: bool, **arguments: Any) -> int:
    """Score thresholds and shingle sizes against your own labels."""
    scores = with_progress(lshdedup.evaluate, **arguments)
    if scores.partial:
        warn(f"At {counted(scores.partial, 'setting')}, the search was cut short among very many lookalikes.")
    return answer(json, scores, _show_scores, scores.failures)


def _show_scores(scores: "Scores") -> None:
    best = max(scores, key=lambda score: (score.f1, score.precision, score.threshold, score.shingle))
    say(f"Read {counted(scores.pages, 'page')}, and scored the {scores.labelled:,} that have labels.")
    rows = [(*astuple(score), "best" if score == best else "") for score in scores]
    print_table((*scores.to_arrow().column_names, ""), rows)
    print("\nA setting chosen on these labels will score a little lower on other pages. To use the best:")
    say(f"  {_dedup_command(best)}")


def _dedup_command(best: "Score") -> str:
    """With the inputs and options that were typed."""
    context = click.get_current_context()
    words = ["lshdedup", "dedup", *context.params["inputs"], "--shingle", best.shingle, "--threshold", best.threshold]
    for each in context.command.params:
        is_typed = context.get_parameter_source(each.name) == click.core.ParameterSource.COMMANDLINE
        if isinstance(each, click.Option) and is_typed and each.name not in NOT_FOR_DEDUP:
            given = context.params[each.name]
            for value in given if each.multiple else [given]:
                words += each.opts if each.is_flag else [*each.opts, value]
    return shlex.join(map(str, words))
