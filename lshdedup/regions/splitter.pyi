from collections.abc import Callable, Sequence

from lshdedup.regions.layout import Split
from lshdedup.regions.model import Model
from lshdedup.regions.patterns import Patterns

def split_markups(
    markups: Sequence[bytes],
    ignored: Sequence[Patterns],
    model: Model,
    with_outlines: bool,
    starting: Callable[[int], None],
    all_regions: bool = True,
) -> list[Split | None]:
    """None for a page that needs more memory than there is. `starting` is told each page's place before its turn."""
