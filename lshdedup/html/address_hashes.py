"""Hashes of links and sources that stay the same on a mirror, and for a picture in another size."""

import numpy as np

from lshdedup.compiled import inlined, kernel
from lshdedup.html.vocabulary import Bytes

_SLASH, _COLON, _HASH, _QUERY, _DOT, _X, _EQUALS, _SEMICOLON = b"/:#?.x=;"
_SIZE_MARKS = tuple(b"-_")
_FILES = b".pdf .doc .docx .xls .xlsx .ppt .pptx .csv .epub .zip .rar .7z .apk .exe .dmg .iso .torrent .mp3 .mp4"
_PICTURES = b".jpg .jpeg .png .gif .webp .avif"
_KEYS = b"v ver version w h width height q quality fit crop resize auto format fm dpr ssl"
_FILE_ENDINGS, _PICTURE_ENDINGS, _RENDITION_KEYS = (
    np.array([int.from_bytes(word) for word in words.split()]) for words in (_FILES, _PICTURES, _KEYS)
)


@inlined
def hash_bytes(markup: Bytes, start: int, stop: int, hashed: int) -> int:
    """Go on from the 32 bits in `hashed`."""
    for place in range(start, stop):
        hashed = ((hashed ^ markup[place]) * 0x01000193 + 1) & 0xFFFFFFFF
    return hashed


@inlined
def is_file(markup: Bytes, start: int, stop: int) -> bool:
    """Whether a link offers a file, which is the page's content as a picture is."""
    return _path_ending(markup, start, stop)[0] in _FILE_ENDINGS


@kernel
def hash_address(markup: Bytes, start: int, stop: int) -> int:
    """32 bits for a URL without its scheme and host.

    A picture also loses its format, size and version. A file keeps its query, which may be what chooses it.
    """
    at = start
    while at < min(stop, start + 8) and markup[at] != _SLASH:
        at += 1
    if at + 1 < stop and markup[at] == markup[at + 1] == _SLASH and (at == start or markup[at - 1] == _COLON):
        at += 2
        while at < stop and markup[at] != _SLASH:
            at += 1
        start = at if at + 1 < stop else start  # the address of a home page is its host
    ending, dot = _path_ending(markup, start, stop)
    if ending in _PICTURE_ENDINGS and _names_nothing(markup, dot, stop):
        stop = _before_size(markup, start, dot)
    return hash_bytes(markup, start, stop, 0)


@kernel
def _path_ending(markup: Bytes, start: int, stop: int) -> tuple[int, int]:
    """The last bytes of the path from its last dot, in lower case, and where that dot is."""
    ending, dot = 0, start
    for at in range(start, stop):
        if markup[at] in (_QUERY, _HASH):
            break
        ending, dot = (_DOT, at) if markup[at] == _DOT else (ending << 8 | markup[at] | 0x20, dot)
    return ending, dot


@inlined
def _names_nothing(markup: Bytes, at: int, stop: int) -> bool:
    """Whether a query only gives a version or a size. Any other key may choose the picture, as `?id=7` does."""
    key, found = 0, True
    for letter in markup[at:stop]:
        found &= letter != _EQUALS or key in _RENDITION_KEYS
        key = 0 if letter in (_QUERY, _SEMICOLON) else key << 8 | letter  # `&` is still written `&amp;`
    return found


@inlined
def _before_size(markup: Bytes, start: int, stop: int) -> int:
    """Where a name ends without the like of `-640x480`."""
    at, crosses = stop, 0
    while at > start and (48 <= markup[at - 1] <= 57 or markup[at - 1] == _X):
        at, crosses = at - 1, crosses + (markup[at - 1] == _X)
    return at - 1 if crosses == 1 and stop - at >= 7 and at > start and markup[at - 1] in _SIZE_MARKS else stop
