"""What headlines say, apart from their section numbers and dates of update."""

import re
import zlib

_LABEL = r"(?i:§|chapter|section|part|appendix|kapitel|abschnitt|chapitre|cap[ií]t[uo]lo|secci[oó]n|глава|раздел)"
_LEVELS = r"(?:\d{1,3}|[A-Z])(?:\.\d{1,3})+"
_UNIT = r"[a-z]|[A-Z]{1,2}z?\b|Inch|Lit(?:re|er)|Met(?:re|er)|Mega|Gallon|Quart|Carat|Ton\b|Watt|Volt|Mile|Acre|Bath"
_SECTIONS = (
    rf"{_LABEL} ?(?:{_LEVELS}|\d{{1,3}}|[A-Z]|[IVX]+)\b",  # "Section 3", "Appendix B"
    r"(?:\w+ )?\d{1,3}[.)] ",  # "3.", "Kapitola 3."
    rf"{_LEVELS}(?:\. | (?!{_UNIT}))",  # "3.2." and "3.2", but not "2.5 kg"
)
_UPDATED = r"(?i:updated?|revised|modified|reviewed|edited|as of|stand|aktualisiert|à jour|actualizad|обновл|更新)"
_DATE = rf"{_UPDATED}[^()|]{{0,30}}\b(?:19|20)\d\d[^()|]{{0,20}}|\((?:[\w.,/-]+ ){{1,3}}\d{{4}}\)|\(\d{{4}}[\d/.-]+\)"
INCIDENTAL = re.compile(rf"^\W*(?:{'|'.join(_SECTIONS)})(?=\W*\w)|{_DATE}")
SUBSECTION = re.compile(rf"{_LEVELS}\. ")
HAS_NUMBER = re.compile(rb"[\d.]")
LONGEST = 500  # bytes of a headline that is searched for those


def hash_headlines(headlines: list[bytes]) -> tuple[int, int]:
    """32 bits for what they say, and 12 for a number such as "3.2." before the first, or else 0."""
    said = section = 0
    for place, headline in enumerate(headlines):
        if len(headline) <= LONGEST and HAS_NUMBER.search(headline):
            text = " ".join(headline.decode(errors="replace").split())
            if place == 0 and (number := SUBSECTION.match(text)):
                section = 1 + zlib.crc32(number[0].encode()) % 4095
            headline = INCIDENTAL.sub("", text).encode()
        said = zlib.crc32(b"".join(headline.split()).strip(b"\0.,:()-"), said)
    return said or 1, section
