"""The database's formats: making the current one, upgrading format 1, and reading format 1 as it is."""

from pathlib import Path
from typing import TYPE_CHECKING

from lshdedup.index.store.meta import read_meta, write_meta

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

FORMAT = 2
READABLE = ("1", "2")


def create_tables(db: "Database") -> None:
    _run(db, "format-1.sql")
    upgrade(db)


def upgrade(db: "Database") -> None:
    """From format 1, in the caller's transaction. No row is rewritten, so it is quick in an index of any size."""
    _run(db, "format-2.sql")
    create_views(db)
    write_meta(db, format=FORMAT, passages="yes", next_arrival=read_meta(db).get("next_serial", 0))


def create_views(db: "Database") -> None:
    _run(db, "views.sql")


def show_upgraded(db: "Database", name: str) -> None:
    """Let queries see the attached format-1 database `name` as format 2, through views in memory."""
    db.execute("ATTACH ':memory:' AS upgraded; USE upgraded")
    create_tables(db)
    stored = _columns(db, name)
    for table, columns in _columns(db, "upgraded").items():
        if table in stored:
            added = "".join(f', {value} AS "{new}"' for new, value in columns.items() if new not in stored[table])
            db.execute(f"DROP TABLE {table}; CREATE VIEW {table} AS SELECT *{added} FROM {name}.{table}")


def _columns(db: "Database", name: str) -> dict[str, dict[str, str]]:
    """The columns of each table in a database, with their default values in SQL."""
    query = """
        SELECT schema_name || '.' || table_name, column_name, coalesce(column_default, 'NULL'), data_type
        FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (database_name, table_oid) WHERE database_name = ?
    """
    tables: dict[str, dict[str, str]] = {}
    for table, column, default, kind in db.execute(query, [name]).fetchall():
        tables.setdefault(table, {})[column] = f"CAST({default} AS {kind})"
    return tables


def _run(db: "Database", script: str) -> None:
    db.execute(Path(__file__).with_name(script).read_text("utf-8"))
