"""Inputs with something for every stage, spread over many files."""

import random
from pathlib import Path

from tests.matching.test_guarantees import family_texts
from tests.sources.dumps import digest, http, jsonl, page, response, revisit, samples, save
from tests.texts import W


def crowd(count):
    """Texts that share most of their words, with twins among them."""
    texts = [f"{W('frame', 0, 60)} {W(f'own{number}x', 0, 14)}" for number in range(count)]
    return texts + [f"{text} more" for text in texts[::7]]


def write_texts(folder, texts, files, seed=0):
    """Shuffled, with ids that repeat and times that tie."""
    draw = random.Random(seed)
    rows = [
        {"id": f"p{draw.randrange(len(texts))}", "at": f"202{draw.randrange(3)}-01-01", "text": text}
        for text in draw.sample(texts, len(texts))
    ]
    for number in range(files):
        save(folder / f"texts-{number:02}.jsonl", jsonl(rows[number::files]))
    return folder


def write_mixture(folder):
    write_texts(folder, family_texts(1, 300) + crowd(700) + [W("hot", 0, 30)] * 200, files=8)
    for name, content in samples().items():
        save(folder / "dumps" / name, content)
    for path in sorted(Path(__file__).parents[2].glob("data/sample/*/*")):
        save(folder / "site" / path.name, path.read_bytes())
    # The first capture is a duplicate, which only a revisit in another shard keeps in the output.
    save(folder / "a.warc", response("https://b.test/long-name", page("z")) + response("https://b.test/", page("z")))
    save(folder / "z.warc", revisit("https://b.test/r", block=http(b"", status=404), Payload_Digest=digest(page("z"))))
    save(folder / "y.warc", revisit("https://b.test/again", Payload_Digest=digest(page("z"))))
    save(folder / "broken.jsonl", jsonl([{"text": "fine"}]) + b"{not json\n")
    save(folder / "site/logo.png", b"\x89PNG")
    return folder


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
