"""Damaged evidence gives an error or a verdict, and never a read out of bounds. The sanitizers watch for the last."""

import random
from pathlib import Path

import numpy as np
import pytest

from lshdedup import LshdedupError, Page
from lshdedup.matching.corpus import Corpus, Part
from lshdedup.matching.templates import take_out_templates
from lshdedup.matching.verdict.pairs import judge
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.evidence.packing import restore_evidence, shorten_evidence
from lshdedup.sketches.pages import sketch_records
from lshdedup.sources.inputs import Inputs

SAMPLE = Path(__file__).parents[2] / "data" / "sample"
EXTREMES = [0, 1, -1, 2**31, 2**32 - 1, 2**32, 2**62, -(2**63)]


@pytest.fixture(scope="module")
def sketches():
    odd = [Page("signs", text="+5 C++ and $3"), Page("none", text="?")]
    return sketch_records(list(Inputs([SAMPLE, *odd]).records()), Plan(evidence=True))


def mutated(stored, draw):
    mutant = bytearray(stored)
    for _ in range(draw.choice([1, 1, 2, 8])):
        at = draw.randrange(min(len(mutant), draw.choice([4, 48, 400, 10**6])))
        new = draw.choice([draw.randbytes(1), draw.randbytes(1), draw.randbytes(3), b"\xff" * draw.randrange(1, 12)])
        mutant[at : at + draw.choice([0, 1, 1, 1, 2])] = new
    return bytes(mutant)


def test_mutants_of_stored_evidence(sketches):
    draw, outcomes = random.Random(0), set()
    stored = list(filter(None, shorten_evidence(sketches.evidence, sketches.spans)))
    for _ in range(4000):
        whole = draw.choice(stored)
        try:
            mutant = restore_evidence(mutated(whole, draw))
        except LshdedupError as error:
            outcomes.add("index is damaged" in str(error) and "refused")
            continue
        threshold = draw.choice([0.0, 0.8, 1.0])
        assert 0 <= judge(mutant, restore_evidence(whole), threshold, True).similarity <= 1
        assert judge(mutant, mutant, threshold, True).similarity in (0, 1)
        outcomes.add("judged")
    assert outcomes == {"refused", "judged"}


def test_evidence_that_is_cut_short_or_runs_on_is_refused(sketches):
    stored = shorten_evidence(sketches.evidence, sketches.spans)[0]
    for damaged in [stored + b"\0", *(stored[:size] for size in range(1, len(stored)))]:
        with pytest.raises(LshdedupError, match="index is damaged"):
            restore_evidence(damaged)


def test_mutants_of_journalled_evidence(sketches, tmp_path, monkeypatch):
    """A journal holds evidence as it is, which then goes into a corpus and into the index."""
    draw, whole, refused = random.Random(0), sketches.evidence, 0
    for _ in range(150):
        monkeypatch.setattr(sketches, "evidence", mutant := whole.copy())
        start, stop = draw.choice([span for span in sketches.spans.tolist() if span[1] > span[0]])
        at = draw.randrange(start, min(stop, start + draw.choice([7, 60])))
        mutant[at] = draw.choice([*EXTREMES, mutant[at] ^ np.int64(1) << draw.randrange(63)])
        try:
            part = Part.of_sketches(sketches)
        except LshdedupError:
            refused += 1
            with pytest.raises(LshdedupError, match="index is damaged"):
                shorten_evidence(mutant, sketches.spans)
            continue
        assert len(shorten_evidence(mutant, sketches.spans)) == len(sketches)
        corpus = Corpus(tmp_path, exact=True)
        corpus.append(part)
        take_out_templates(corpus, 2**30)
    assert 10 < refused < 140
