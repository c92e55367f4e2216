"""The part of an address that says which file it is, and that stays when a site only rewrites its paths."""

import re
from urllib.parse import unquote, urljoin

DOCUMENTS = (
    "pdf docx? xlsx? xlsm pptx? ppsx? od[tsp] rtf txt csv tsv epub mobi ics gpx km[lz] dwg "
    "zip 7z rar tar(?:\\.\\w+)? t?gz bz2 xz zst exe msi dmg pkg deb rpm apk appimage iso jar whl mp[34] m4a"
)
MEDIA = "a?png jpe?g jxl gif webp avif svg bmp tiff? heic mp[34] m4[av] mov webm og[gv] opus wav flac"
DOCUMENT, MEDIUM = (
    re.compile(rf"\.(?:{endings.replace(' ', '|')})(?=[?#&;/]|\.(?:webp|avif)\b|\s*$)", re.IGNORECASE)
    for endings in (DOCUMENTS, MEDIA)
)
BEFORE_A_NAME = re.compile(r"[/=?]")
NUMBERED_FOLDER = re.compile(r"v?\d[\d._-]*")
# What build tools and publishing systems add to a picture's name: a hash, then a size.
ADDITIONS = re.compile(r"(?:[._-](?=\d*[a-f])[0-9a-f]{8,}|\.[0-9a-f]{6,})?(?:[-_]\d+x\d+|@\dx|-scaled)?$")
LONGEST = 2048  # a longer address holds its data, or a token


def resolved(link: str, base: str | None) -> str:
    try:
        return urljoin(base, link) if base and link else link
    except ValueError:
        return link


def document_name(link: str, base: str | None) -> str:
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


def picture_name(source: str) -> str:
    """Such as `harbour` for `/img/harbour.3f9a1c2b-640x480.webp?v=2`. "" if it names no picture, film or sound."""
    parts, _ = _split(source, MEDIUM) if len(source) <= LONGEST else ([], "")
    return ADDITIONS.sub("", parts[-1]) if parts else ""


def _split(address: str, endings: re.Pattern[str]) -> tuple[list[str], str]:
    """The folders and the stem of the first such file in the path or the query, and its ending."""
    path = re.sub(r"^(?:\w+:)?//[^/?]*|^(?:data|mailto):.*|#.*", "", address.strip(), flags=re.DOTALL)
    found = endings.search(path := unquote(path))
    return (BEFORE_A_NAME.split(path[: found.start()]), found[0]) if found else ([], "")
