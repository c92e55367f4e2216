from lshdedup.html.outline import Outline

def markdown_pieces(markup: bytes, scanned: Outline) -> bytes: ...
def __getattr__(name: str) -> int:
    """The constants of pieces.pyx."""
