from typing import NamedTuple

from lshdedup.sketches.evidence import Evidence

class Verdict(NamedTuple):
    similarity: float
    cross_checked: bool
    rule: int  # see names.py

def judge(first: Evidence, second: Evidence, threshold: float, cross_check: bool) -> Verdict: ...
def overlap(first: Evidence, second: Evidence) -> tuple[float, float]: ...
