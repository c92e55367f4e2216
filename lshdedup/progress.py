"""How bulk work tells its caller where it stands."""

from collections.abc import Callable

# Called with the stage's name, how much of it is done, and its total if that is known, in any one unit.
Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress callback that shows nothing."""
