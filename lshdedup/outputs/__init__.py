"""What a run writes: the corpus without its duplicates, its main text, and tables of results."""

from lshdedup.outputs.folder import Output
from lshdedup.outputs.rewriting import Rewrite, rewrite
from lshdedup.outputs.tables import check_table_path, write_decisions, write_table
from lshdedup.outputs.texts import text_batch, write_texts

__all__ = [
    "Output",
    "Rewrite",
    "check_table_path",
    "rewrite",
    "text_batch",
    "write_decisions",
    "write_table",
    "write_texts",
]
