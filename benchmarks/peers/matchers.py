"""From (id, text) to (id, canonical or None), on word 5-grams at threshold 0.8.

The libraries leave clustering to their users. Here each gets lshdedup's rule, which does not chain: a page is a
duplicate of the most similar page already kept whose estimate reaches the threshold.
"""

import string
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from benchmarks.peers.readers import Texts

Matches = Iterator[tuple[str, str | None]]

THRESHOLD = 0.8
SHINGLE = 5
BANDS, ROWS = 16, 8  # datasketch's own choice, 9 by 13, misses 7% of the pairs at 0.9
PUNCTUATION = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


def shingles(text: str) -> list[bytes]:
    """Splitting bytes is four times as fast as a regular expression, and every loop here runs in C."""
    words = text.lower().encode().translate(PUNCTUATION).split()
    if len(words) < SHINGLE:
        return [b" ".join(words)] if words else []
    return list(map(b" ".join, zip(*(words[start:] for start in range(SHINGLE)), strict=False)))


def keep_first(
    texts: Texts,
    sketch: Callable[[list[bytes]], Any],
    query: Callable[[Any], Iterable[int]],
    insert: Callable[[int, Any], object],
    jaccard: Callable[[Any, Any], float],
) -> Matches:
    kept: list[tuple[str, Any]] = []
    for name, text in texts:
        if not (found := shingles(text)):
            yield name, None
            continue
        signature = sketch(found)
        scored = ((jaccard(signature, kept[other][1]), other) for other in query(signature))
        similarity, best = max(scored, default=(0, 0))
        if similarity >= THRESHOLD:
            yield name, kept[best][0]
        else:
            insert(len(kept), signature)
            kept.append((name, signature))
            yield name, None


def datasketch(texts: Texts) -> Matches:
    from datasketch import MinHash, MinHashLSH

    blank = MinHash(BANDS * ROWS, hashfunc=zlib.crc32)  # the default, SHA-1, more than doubles the time

    def sketch(found: list[bytes]) -> MinHash:
        signature = blank.copy()
        signature.update_batch(found)
        return signature

    index = MinHashLSH(num_perm=BANDS * ROWS, params=(BANDS, ROWS))
    return keep_first(texts, sketch, index.query, index.insert, MinHash.jaccard)


def rensa(texts: Texts) -> Matches:
    from rensa import RMinHash, RMinHashLSH

    def sketch(found: list[bytes]) -> RMinHash:
        signature = RMinHash(BANDS * ROWS, 1)
        signature.update(found)
        return signature

    index = RMinHashLSH(THRESHOLD, BANDS * ROWS, BANDS)
    return keep_first(texts, sketch, index.query, index.insert, RMinHash.jaccard)


def gaoya(texts: Texts) -> Matches:
    """Tokens and shingles are made in Rust. Its index takes no signatures, so a kept text is hashed twice."""
    from gaoya.minhash import MinHashStringIndex

    index = MinHashStringIndex(32, THRESHOLD, BANDS, ROWS, None, "word", True, (SHINGLE, SHINGLE), "smallvec")
    kept: list[str] = []
    for name, text in texts:
        if len(text.split(None, SHINGLE)) < SHINGLE:  # all such texts would get one signature, and match
            yield name, None
        elif found := index.query(text, return_similarity=True):
            yield name, kept[max(found, key=lambda match: match[1])[0]]
        else:
            index.insert_document(len(kept), text)
            kept.append(name)
            yield name, None


def fastsketchlsh(texts: Texts) -> Matches:
    """Its index numbers the rows itself, and its batch call spares making a Python list of each signature."""
    from FastSketchLSH import LSH, FastSimilaritySketch, estimate_jaccard

    sketcher, index = FastSimilaritySketch(BANDS * ROWS), LSH(BANDS * ROWS, BANDS, num_threads=1)
    return keep_first(
        texts,
        sketch=lambda found: sketcher.batch([found], num_threads=1)[0],
        query=index.query,
        insert=lambda number, signature: index.insert(signature[None]),
        jaccard=estimate_jaccard,
    )


def datatrove(texts: Texts) -> Matches:
    """Its four stages, called in this process. They verify nothing and cluster by connected components."""
    from datatrove.data import Document
    from datatrove.pipeline.dedup import minhash
    from datatrove.utils.text import TextNormConfig
    from datatrove.utils.word_tokenizers import WhitespaceTokenizer
    from loguru import logger

    class Split(WhitespaceTokenizer):
        """In place of spaCy, which is far slower and has no punctuation left to split at."""

        def word_tokenize(self, text: str) -> list[str]:
            return text.split()

    names: list[str] = []

    def documents() -> Iterable[Document]:
        for name, text in texts:
            names.append(name)
            yield Document(text, name)

    logger.remove()
    # Longer bands than its 14 by 8, which drop a fifth of the pairs at 0.6; numbers stay apart, as in the truth.
    normalise = TextNormConfig(norm_numbers=False, norm_unicode_diacritics=False)
    config = minhash.MinhashConfig(SHINGLE, num_buckets=12, hashes_per_bucket=10, norm_config=normalise)
    with tempfile.TemporaryDirectory() as folder:
        signatures, pairs, clusters = (f"{folder}/{stage}" for stage in ("signatures", "pairs", "clusters"))
        minhash.MinhashDedupSignature(signatures, config, language=Split()).run(documents())
        buckets = minhash.MinhashDedupBuckets(signatures, pairs, config=config, lines_to_buffer=-1)
        for bucket in range(config.num_buckets):
            buckets.run(None, bucket, config.num_buckets)
        minhash.MinhashDedupCluster(pairs, clusters, config, save_cluster_id=True, lines_to_buffer=-1).run()
        pages = [Document("", name) for name in names]
        kept = list(minhash.MinhashDedupFilter(clusters, load_cluster_ids=True).run(pages))
    keepers = {page.metadata.get("minhash_cluster_id"): page.id for page in kept}
    kept_names = {page.id for page in kept}
    for page in pages:
        yield page.id, None if page.id in kept_names else keepers[page.metadata["minhash_cluster_id"]]


MATCHERS = {matcher.__name__: matcher for matcher in (datasketch, rensa, gaoya, fastsketchlsh, datatrove)}
