"""The guide's commands, code and queries run."""

import re
import shlex
from pathlib import Path

from tests.index.pages import sql

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "index.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def test_the_guide(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(ROOT / "data")
    for step in "".join(blocks("console")).split("$ lshdedup ")[1:]:
        command, _, shown = step.partition("\n")
        run = cli(*shlex.split(command))
        assert (run.status, run.err) == (0, "") and run.out.startswith(shown), command
    for code in blocks("python"):
        exec(code, {})
    queries = re.findall(r"SELECT.*?;", "".join(blocks("sql")), re.DOTALL)
    clusters, *_ = [sql(query, "pages") for query in queries]
    assert [count for _, count, _ in clusters] == [2]


def test_the_guide_names_every_column_of_the_views(index):
    index.add([])
    for view in ("versions", "duplicates"):
        [line] = re.findall(rf"^\| `{view}` \|.*", GUIDE, re.MULTILINE)
        columns = sql(f"SELECT column_name FROM duckdb_columns() WHERE (schema_name, table_name) = ('main', '{view}')")
        assert set(re.findall(r"`(\w+)`", line)) == {view, *(name for (name,) in columns)}
