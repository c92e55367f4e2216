"""Write docs/commands.md from the command line's own definitions: `make reference`."""

from pathlib import Path
from textwrap import fill

from lshdedup.cli import app

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
INTRODUCTION = """# Commands

`make reference` writes this page from the commands' own help. `lshdedup --version` prints the version.

Without `--json`, a command prints for a person. With it, standard output is JSON Lines and nothing else. Progress and
warnings go to standard error. Sizes such as `2GB` are in powers of 1024.

| Exit status | Meaning |
|---|---|
| 0 | Done. |
| 1 | Done, but some input could not be read. Each such page is named on standard error. |
| 2 | It could not run. One line gives the cause. |
| 3 | The ledger refused a claim or a move. |
| 4 | `changes --exit-code` listed something. |
| 70 | A fault in lshdedup. The traceback is for a bug report. |
| 129, 130, 143 | Stopped by SIGHUP, Ctrl-C or SIGTERM. |
| 141 | The reader of the output, such as `head`, has gone. |
"""


def commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def options(command):
    context = command.context_class(command)
    records = (each.get_help_record(context) for each in command.params if each.param_type_name == "option")
    return [(name, " ".join(text.split())) for name, text in records]


def listing(rows):
    width = max(len(name) for name, _ in rows)
    return "".join(f"    {name:{width}}  {text}\n" for name, text in rows)


def reference():
    named = dict(commands(app))
    every = [option for command in named.values() for option in options(command)]
    shared = [option for option in dict.fromkeys(every) if every.count(option) > 1]
    parts = [INTRODUCTION, "## Options of several commands\n", listing(shared)]
    for name, command in named.items():
        words = [each.metavar for each in command.params if each.param_type_name == "argument"]
        words += [f"[{option[0].split()[0]}]" for option in options(command) if option in shared]
        usage = fill(
            " ".join(["lshdedup", name, *words]),
            120,
            initial_indent="    ",
            subsequent_indent="        ",
            break_on_hyphens=False,
        )
        parts += [f"## {name}\n", " ".join(command.help.split()) + "\n", usage + "\n"]
        if own := [option for option in options(command) if option not in shared]:
            parts.append(listing(own))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
