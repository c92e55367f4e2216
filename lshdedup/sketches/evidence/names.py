"""What headlines say, apart from their section numbers and dates of update."""

import re
import zlib

_NUMBER = r"(?:\d{1,3}|[A-Z]|[IVX]+)(?:\.\d{1,3})*"
_LABEL = r"(?i:§|chapter|section|part|appendix|kapitel|abschnitt|chapitre|cap[ií]t[uo]lo|secci[oó]n|глава|раздел)"
# As in "3. Use", "3.2 Use", "Section 3 Use" and "Kapitola 3. Use". "2 bedrooms", "2.5 kg" and "Python 3.2" have none.
_SECTION = rf"^\W*(?:{_LABEL} ?{_NUMBER}\b|(?:\w+ (?=\d+\. ))?{_NUMBER}[.)] |\w{{1,2}}(?:\.\d+)+ (?![a-z]))(?=\W*\w)"
_UPDATED = r"(?i:updated?|revised|modified|reviewed|edited|as of|stand|aktualisiert|à jour|actualizad|обновл|更新)"
_DATE = rf"{_UPDATED}[^()|]{{0,30}}\b(?:19|20)\d\d[^()|]{{0,20}}|\((?:[\w.,/-]+ ){{1,3}}\d{{4}}\)|\(\d{{4}}[\d/.-]+\)"
INCIDENTAL = re.compile(f"{_SECTION}|{_DATE}")
HAS_NUMBER = re.compile(rb"[\d.]")
LONGEST = 500  # bytes of a headline that is searched for those


def hash_headlines(headlines: list[bytes]) -> int:
    """32 bits, and never 0."""
    hashed = 0
    for headline in headlines:
        if len(headline) <= LONGEST and HAS_NUMBER.search(headline):
            headline = INCIDENTAL.sub("", " ".join(headline.decode(errors="replace").split())).encode()
        hashed = zlib.crc32(b"".join(headline.split()).strip(b"\0.,:()-"), hashed)
    return hashed or 1
