"""The command that scores settings against labels."""

import shlex
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import click

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import option
from lshdedup.cli.output import answer, counted, print_table, say, warn, with_progress

if TYPE_CHECKING:
    from lshdedup.evaluation.scores import Score, Scores

NOT_FOR_DEDUP = ("labels", "label_field", "threshold", "shingle")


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
    return answer(json, scores, _show, scores.failures)


def _show(scores: "Scores") -> None:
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
