import random

from lshdedup.pages import Record
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.pages import sketch_records
from lshdedup.sketches.winnowing import list_picks, winnow_texts
from lshdedup.tokens import hash_words


def picked_by_each_window(words):
    windows = []
    for pick in list_picks(hash_words(" ".join(words))):
        place = len(windows) + pick["place"]
        windows += [(place, pick["hash"])] * pick["windows"]
    return windows


def test_a_window_picks_by_its_own_words_alone():
    draw = random.Random(1)
    for vocabulary in (1, 2, 5, 1000):
        words = [f"w{draw.randrange(vocabulary)}" for _ in range(200)]
        windows = picked_by_each_window(words)
        assert len(windows) == 181
        for start, (place, value) in enumerate(windows):
            [(alone, other)] = picked_by_each_window(words[start : start + 20])
            before, after = min(alone, 10), min(15 - alone, 10)
            assert start + alone == place
            assert (value ^ other) >> (20 - before) == 0 and ((value ^ other) & 1023) >> (10 - after) == 0


def test_two_shingles_in_seventeen_are_kept():
    text = " ".join(f"w{number}" for number in range(100_000))
    assert abs(len(winnow_texts([text.encode()])[0]) / 6 / 100_000 - 2 / 17) < 0.002
    assert [len(each) for each in winnow_texts([b"a " * 19, b"a " * 20, b""])] == [0, 6, 0]
    assert len(winnow_texts([b"a " * 10_000])[0]) < 100


def test_sketches_hold_the_hashes_of_each_main():
    texts = [" ".join(f"w{number}" for number in range(size)) for size in (50, 0, 5, 90)]
    records = [Record(str(place), "", place, "text", text) for place, text in enumerate(texts)]
    sketches = sketch_records(records, Plan(passages=True))
    found = [sketches.passages[slot] if slot >= 0 else b"" for slot in sketches.slots[:, MAIN]]
    assert found == winnow_texts([text.encode() for text in texts])
