from enum import IntEnum
from typing import NamedTuple

from lshdedup.sketches.evidence import Evidence

MOST_PICTURE_WORDS: int

class Rule(IntEnum):
    NONE = 0
    SYMBOLS = 1
    REDIRECT = 2
    HEADLINE = 3
    TITLE = 4
    OUTWEIGHED = 5
    DOUBT = 6
    OTHER_SITE = 7

class Verdict(NamedTuple):
    similarity: float
    cross_checked: bool
    rule: Rule

def judge(first: Evidence, second: Evidence, threshold: float, cross_check: bool) -> Verdict: ...
def overlap(first: Evidence, second: Evidence) -> tuple[float, float]: ...
def has_telling_symbols(evidence: Evidence) -> bool: ...
