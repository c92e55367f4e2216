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
NUMBERED = re.compile(r"(?:([12]?\d|3[0-7])|([A-Z])(?=\.\d))\.(?:([1-5]?\d)\.)? ")  # those that fit 12 bits
NOT_LATIN = re.compile(r"[^\W\x00-\u036f\u1e00-\u1eff]")
HAS_NUMBER = re.compile(rb"[\d.]")
LONGEST = 500  # bytes of a headline that is searched for those


def hash_headlines(headlines: list[bytes]) -> tuple[int, int]:
    """32 bits for what they say, and the `section_number` of the first."""
    said = section = 0
    for place, headline in enumerate(headlines):
        if len(headline) <= LONGEST and HAS_NUMBER.search(headline):
            text = " ".join(headline.decode(errors="replace").split())
            section = section if place else section_number(text)
            headline = INCIDENTAL.sub("", text).encode()
        said = zlib.crc32(b"".join(headline.split()).strip(b"\0.,:()-"), said)
    return said or 1, section


def section_number(headline: str) -> int:
    """6 bits hold the 3 of "3.2." and 6 hold 2 + its 2. After a bare "3." they are 1 if the script is not Latin."""
    if not (number := NUMBERED.match(headline)):
        return 0
    chapter = int(number[1]) if number[1] else 38 + ord(number[2]) - ord("A")
    return chapter << 6 | (2 + int(number[3]) if number[3] else NOT_LATIN.search(headline) is not None)
