"""What a person reads after clustering."""

from typing import TYPE_CHECKING

from lshdedup.cli.output import counted, print_table, say, warn
from lshdedup.matching.verdict.names import EXPLANATIONS
from lshdedup.settings import format_size

if TYPE_CHECKING:
    from lshdedup.matching.rows import Decisions


def warn_unreadable(name: str, source: str, record: int, cause: str | None) -> None:
    place = name if name == source or not source else f"{source}, record {record}"
    warn(f"{place}{'' if place == name or name.startswith(source) else f' ({name})'}: {cause}")


def name_failures(decisions: "Decisions") -> int:
    """Name each unreadable page on standard error, say if a cap cut a search short, and return the failures' count."""
    import pyarrow.compute as pc

    from lshdedup.matching.rows import advice_without_evidence

    summary = decisions.summary
    if summary.failed:
        for batch in decisions.to_arrow().to_batches():
            for row in batch.filter(pc.equal(batch["status"], "error")).to_pylist():
                warn_unreadable(row["id"], row["source"], row["record"], row["reason"])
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
    return summary.failed


def print_summary(decisions: "Decisions", seconds: float) -> None:
    summary = decisions.summary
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
    width, names = max(len(f"{count:,}") for _, count, _ in counts), max(len(name) for name, _, _ in counts) + 1
    for name, count, note in counts if summary.skipped else counts[:-1]:
        say(f"  {name:{names}}{count:>{width},}  {note if count else ''}".rstrip())
    if summary.partial:
        say(f"The search was cut short for {counted(summary.partial, 'kept page')} among very many lookalikes.")
    if summary.largest:
        print_table(
            ("dropped", "canonical"),
            [(each.duplicates, each.canonical) for each in summary.largest],
            "Largest clusters",
        )
    if summary.kept_apart:
        rows = [(count, name, EXPLANATIONS[name]) for name, count in summary.kept_apart.items()]
        print_table(("pairs", "rule", "meaning"), rows, "Alike enough, but kept apart")
    if summary.weakest:
        weakest = [(each.similarity, each.id, each.canonical) for each in summary.weakest]
        print_table(("similarity", "dropped", "canonical"), weakest, "Weakest matches that were dropped")
