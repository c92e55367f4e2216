"""The rules that split a page: the model's version and the user's selectors."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    pass
