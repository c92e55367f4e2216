"""The part of an address that says which file it is, and that stays when a site only rewrites its paths.

Names tell a watcher what changed. Hashes tell two pages apart, and stay the same on a mirror and for a picture in
another size. Indexes store both, so each keeps its own list of endings.
"""

from libc.stdint cimport uint32_t, uint64_t

from lshdedup.spans cimport Bytes, byte_at, find_byte, part_of

import re
from array import array
from urllib.parse import unquote, urljoin

DOCUMENTS = (
    "pdf docx? xlsx? xlsm pptx? ppsx? od[tsp] rtf txt csv tsv epub mobi ics gpx km[lz] dwg "
    "zip 7z rar tar(?:\\.\\w+)? t?gz bz2 xz zst exe msi dmg pkg deb rpm apk appimage iso jar whl mp[34] m4a"
)
MEDIA = "a?png jpe?g jxl gif webp avif svg bmp tiff? heic mp[34] m4[av] mov webm og[gv] opus wav flac"
DOCUMENT, MEDIUM = [
    re.compile(rf"\.(?:{endings.replace(' ', '|')})(?=[?#&;/]|\.(?:webp|avif)\b|\s*$)", re.IGNORECASE)
    for endings in (DOCUMENTS, MEDIA)
]
BEFORE_A_NAME = re.compile(r"[/=?]")
NUMBERED_FOLDER = re.compile(r"v?\d[\d._-]*")
# What build tools and publishing systems add to a picture's name: a hash, then a size.
ADDITIONS = re.compile(r"(?:[._-](?=\d*[a-f])[0-9a-f]{8,}|\.[0-9a-f]{6,})?(?:[-_]\d+x\d+|@\dx|-scaled)?$")
LONGEST = 2048  # a longer address holds its data, or a token

HASHED_FILES = b".pdf .doc .docx .xls .xlsx .ppt .pptx .csv .epub .zip .rar .7z .apk .exe .dmg .iso .torrent .mp3 .mp4"
HASHED_PICTURES = b".jpg .jpeg .png .gif .webp .avif"
RENDITION_KEYS = b"v ver version w h width height q quality fit crop resize auto format fm dpr ssl"

# Those words, of up to 8 bytes, each as one number.
cdef uint64_t[::1] hashed_files = array("Q", map(int.from_bytes, HASHED_FILES.split()))
cdef uint64_t[::1] hashed_pictures = array("Q", map(int.from_bytes, HASHED_PICTURES.split()))
cdef uint64_t[::1] rendition_keys = array("Q", map(int.from_bytes, RENDITION_KEYS.split()))


def resolved(link, base):
    try:
        return urljoin(base, link) if base and link else link
    except ValueError:
        return link


def document_name(link, base):
    """Such as `2026/03/menu.pdf`: the file with the numbered folders just above it. "" for a link to a page."""
    if len(link) > LONGEST or not DOCUMENT.search(link):
        return ""
    parts, ending = _split(resolved(link, base), DOCUMENT)
    if not parts:
        return ""
    first = len(parts) - 1
    while first and NUMBERED_FOLDER.fullmatch(parts[first - 1]):
        first -= 1
    return "/".join(parts[first:]) + ending


def picture_name(source):
    """Such as `harbour` for `/img/harbour.3f9a1c2b-640x480.webp?v=2`. "" if it names no picture, film or sound."""
    parts, _ = _split(source, MEDIUM) if len(source) <= LONGEST else ([], "")
    return ADDITIONS.sub("", parts.pop()) if parts else ""


def _split(address, endings):
    """The folders and the stem of the first such file in the path or the query, and its ending."""
    path = re.sub(r"^(?:\w+:)?//[^/?]*|^(?:data|mailto):.*|#.*", "", address.strip(), flags=re.DOTALL)
    path = unquote(path)
    found = endings.search(path)
    return (BEFORE_A_NAME.split(path[: found.start()]), found[0]) if found else ([], "")


cdef uint32_t hash_address(Bytes address) noexcept nogil:
    """Without its scheme and host. A picture also loses its format, size and version.

    A file keeps its query, which may be what chooses it.
    """
    cdef Bytes path = _without_host(address)
    cdef Py_ssize_t dot
    if _is_among(_path_ending(path, &dot), hashed_pictures) and _is_rendition(part_of(path, dot, path.size)):
        path = _without_size(part_of(path, 0, dot))
    return hash_bytes(path, 0)


cdef uint32_t hash_host(Bytes address) noexcept nogil:
    """With its scheme. 0 if it has none."""
    return hash_bytes(part_of(address, 0, address.size - _without_host(address).size), 0)


cdef uint32_t hash_bytes(Bytes text, uint32_t hashed) noexcept nogil:
    """Go on from `hashed`."""
    for at in range(text.size):
        hashed = (hashed ^ text.data[at]) * 0x01000193U + 1
    return hashed


cdef bint is_file(Bytes address) noexcept nogil:
    """Whether a link offers a file, which is the page's content as a picture is."""
    cdef Py_ssize_t dot
    return _is_among(_path_ending(address, &dot), hashed_files)


cdef Bytes _without_host(Bytes address) noexcept nogil:
    """The address of a home page is its host, so that stays whole."""
    cdef Py_ssize_t path, slash = find_byte(address, c'/', 0, 8)
    cdef bint has_scheme = slash == 0 or byte_at(address, slash - 1) == c':'
    if has_scheme and byte_at(address, slash) == c'/' and byte_at(address, slash + 1) == c'/':
        path = find_byte(address, c'/', slash + 2, address.size)
        if path + 1 < address.size:
            return part_of(address, path, address.size)
    return address


cdef uint64_t _path_ending(Bytes address, Py_ssize_t* dot) noexcept nogil:
    """The last bytes of the path from its last dot, packed and in lower case. `dot` gets the place of that dot."""
    cdef uint64_t ending = 0
    dot[0] = 0
    for at in range(address.size):
        if address.data[at] in b"?#":
            break
        if address.data[at] == c'.':
            ending, dot[0] = 0, at
        ending = ending << 8 | address.data[at] | 0x20
    return ending


cdef bint _is_rendition(Bytes query) noexcept nogil:
    """Whether a query only gives a version or a size. Any other key may choose the picture, as `?id=7` does."""
    cdef uint64_t key = 0
    for at in range(query.size):
        byte = query.data[at]
        if byte == c'=' and not _is_among(key, rendition_keys):
            return False
        key = 0 if byte in b"?;" else key << 8 | byte  # `&` is still written `&amp;`
    return True


cdef Bytes _without_size(Bytes name) noexcept nogil:
    """Without the like of `-640x480` at its end."""
    cdef Py_ssize_t at = name.size, crosses = 0
    while byte_at(name, at - 1) in b"0123456789x":
        at -= 1
        crosses += name.data[at] == c'x'
    cdef bint is_size = crosses == 1 and name.size - at >= 7 and byte_at(name, at - 1) in b"-_"
    return part_of(name, 0, at - 1) if is_size else name


cdef bint _is_among(uint64_t word, uint64_t[::1] words) noexcept nogil:
    for at in range(words.shape[0]):
        if words[at] == word:
            return True
    return False
