"""Print the ids of the texts in which datatrove's n-gram decontamination finds a question.

    python -m benchmarks.peers.decontaminate TEXTS.jsonl QUESTIONS.jsonl

Its indexer only runs with lighteval, so the same hashes are written here by its own functions. It gets its quickest
settings: words are split at spaces and not by spaCy, and numbers and accents are left as they are.
"""

import sys
import tempfile

import numpy as np
from datatrove.data import Document
from datatrove.pipeline.decont import NGramsDecontConfig, NGramsDecontFilter
from datatrove.utils.text import TextNormConfig, ngrams, simplify_text
from datatrove.utils.word_tokenizers import WhitespaceTokenizer
from loguru import logger

from benchmarks.peers.readers import jsonl


class Split(WhitespaceTokenizer):
    def word_tokenize(self, text: str) -> list[str]:
        return text.split()


def main(texts: str, questions: str) -> None:
    logger.remove()
    config = NGramsDecontConfig(13, norm_config=TextNormConfig(norm_numbers=False, norm_unicode_diacritics=False))
    with tempfile.TemporaryDirectory() as folder:
        step = NGramsDecontFilter(folder, config, language=Split())
        hashes: set[int] = set()
        for _, text in jsonl([questions]):
            words = simplify_text(text, config.norm_config).split()
            hashes.update(map(step.hash_func, map(" ".join, ngrams(words, config.n_grams))))
        np.array(list(hashes), config.hash_config.np_descr).tofile(f"{folder}/questions.index.hashes")
        for id, text in jsonl([texts]):
            if step.filter(Document(text, id)) is not True:
                print(id)


if __name__ == "__main__":
    main(*sys.argv[1:])
