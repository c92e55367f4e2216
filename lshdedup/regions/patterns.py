"""The regular expressions of `ignore_text`. Each is tried on each line of text, in whatever order they are given."""

import re
from functools import lru_cache

Patterns = tuple[re.Pattern[str], ...]

GONE = "\udfff"  # half of a surrogate pair, which no valid text holds
LINE = re.compile(r"([^\0\n]*)([\0\n])")
SPARE_SPACES = re.compile(f"(?<![^ ]){GONE}[{GONE} ]*")  # after a match that starts the line or follows a space


@lru_cache(maxsize=1024)
def compiled(patterns: tuple[str, ...]) -> Patterns:
    return tuple(map(re.compile, patterns))


def without_matches(text: str, patterns: Patterns) -> str:
    return struck_out(f"{text}\n", patterns).replace(GONE, "")[:-1] if patterns else text


def struck_out(lines: str, patterns: Patterns) -> str:
    """With GONE for each character that matches, for spaces left doubled or outside, and for an emptied line's end."""

    def strike(line: re.Match[str]) -> str:
        if not (spans := [found.span() for pattern in patterns for found in pattern.finditer(line[1]) if found[0]]):
            return line[0]
        characters = list(line[1])
        for start, stop in spans:
            characters[start:stop] = GONE * (stop - start)
        left = SPARE_SPACES.sub(lambda found: GONE * len(found[0]), "".join(characters)).rstrip(f"{GONE} ")
        return left.ljust(len(characters), GONE) + (line[2] if left else GONE)

    return LINE.sub(strike, lines)
