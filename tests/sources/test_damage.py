"""Whatever is done to a file, reading gives records or a named error, and rewriting agrees with reading."""

import random

import pytest

from lshdedup.errors import LshdedupError
from lshdedup.outputs import Rewrite, rewrite
from lshdedup.sources import Inputs, ReadOptions
from tests.sources.dumps import kinds, read, samples, save

SAMPLES = samples()
ROUNDS = 120


def mutate(content, chance):
    content = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        stop = start + chance.choice([0, 1, 1, 8, 200])
        other = chance.randrange(len(content) + 1)
        noise = chance.randbytes(stop - start)
        content[start:stop] = chance.choice(
            [b"", noise, noise, b'"', b"\n", b"\r", b"9" * 12, content[other : other + 90]]
        )
    return bytes(content[: chance.randrange(len(content) + 1)] if chance.random() < 0.3 else content)


def pages(records):
    return [record for record in records if record.kind in ("html", "text")]


def contents(records):
    """Only their ASCII: a CSV file's encoding is judged from its bytes, and the dropped row may have swayed that."""
    return [
        record.content if isinstance(record.content, bytes) else record.content.encode("ascii", "ignore")
        for record in records
    ]


@pytest.mark.parametrize("name", SAMPLES)
def test_the_samples_are_sound(tmp_path, name):
    assert [kind for kind in kinds(read(save(tmp_path / name, SAMPLES[name]))) if kind != "skipped"] == ["html"] * 5


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_files(tmp_path, name):
    chance = random.Random(name)
    for _ in range(ROUNDS):
        try:
            inputs = Inputs(save(tmp_path / name, mutate(SAMPLES[name], chance)))
        except LshdedupError as error:
            assert name in str(error)
            continue
        records = list(inputs.records())
        numbers = [record.record for record in records]
        assert numbers == sorted(set(numbers))
        for record in records:
            assert f"{record.id}{record.url}{record.site}{record.error}".encode()
            assert bool(record.error) == (record.kind == "error")
        if len(found := pages(records)) < 3:
            continue
        dropped = found[1]
        if any(original == (dropped.source, dropped.record) for _, original in inputs.originals.references()):
            continue
        rewrite(Rewrite(inputs.sources[0], [dropped.record], str(tmp_path / "out" / name)), ReadOptions())
        expected = contents(found)
        del expected[1]
        assert contents(pages(Inputs(tmp_path / "out" / name).records())) == expected
