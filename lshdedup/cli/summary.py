"""What a person reads after clustering."""

import time
from typing import TYPE_CHECKING

from lshdedup.cli.output import answer, counted, print_counts, print_table, say, warn
from lshdedup.matching.verdict.names import EXPLANATIONS
from lshdedup.settings import format_size

if TYPE_CHECKING:
    from lshdedup.matching.rows import Decisions, Summary


def answer_decisions(json: bool, decisions: "Decisions", started: float) -> int:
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
