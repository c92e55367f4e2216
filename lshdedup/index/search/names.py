"""Finding a stored page by its id, or by its URL as people read and type it."""

import re
from urllib.parse import quote, unquote

from lshdedup.errors import UnknownPageError
from lshdedup.index.search.files import Tables
from lshdedup.index.store.database import Store
from lshdedup.sources.source import valid_text

# Spaces and letters outside ASCII. Other escapes stay, since `%2F` and `/` are not the same. As in elements.js.
ESCAPES = re.compile(r"(?:%20|%[89a-f][0-9a-f])+", re.IGNORECASE)
# Parameters that say how a visitor came. Any other may choose the page.
TRACKING = re.compile(r"(?:utm_\w+|mc_[ce]id|pk_\w+|mtm_\w+|_hs\w+|_ga|_gl|\w*clid|[gw]braid|igshid|srsltid)(?:=.*)?")
INDEX_FILES = ("index.html", "index.htm", "index.php")


def stored_id(store: Store, tables: Tables, typed: str) -> str:
    """The id of the current page that is meant. Only a URL that is no page's id opens the database."""
    typed = valid_text(typed)
    if tables.find_serial(typed) is not None:
        return typed
    from lshdedup.index.store.pages import id_with_url

    forms = spellings(typed.strip())
    found = next((form for form in forms if tables.find_serial(form) is not None), None)
    if found is None and ("/" in typed or "." in typed):
        found = id_with_url(store, forms)
    return found or tables.id_of(serial_of(tables, typed))


def serial_of(tables: Tables, id: str) -> int:
    if (serial := tables.find_serial(valid_text(id))) is None:
        raise UnknownPageError(f"The index has no current page with the id or URL {id[:200]!r}.")
    return serial


def readable(url: str) -> str:
    """The URL with its words decoded, where they are UTF-8."""

    def decoded(found: re.Match[str]) -> str:
        words = unquote(found[0])
        return found[0] if "\ufffd" in words else words

    return ESCAPES.sub(decoded, url)


def spellings(typed: str) -> list[str]:
    """The URLs that someone may mean, the likeliest first."""
    plain = readable(typed)
    escaped = re.sub(r"[^!-~]+", lambda found: quote(found[0]), plain)
    forms = [typed, plain, escaped, ESCAPES.sub(lambda found: found[0].lower(), escaped)]
    forms += [form.partition("#")[0] for form in forms]
    forms += [_untracked(form) for form in forms]
    forms += [other for form in forms for other in _same_folder(form)]
    if "://" not in typed:
        forms += [f"{scheme}://{form}" for scheme in ("https", "http") for form in forms]
    return list(dict.fromkeys(forms))


def _untracked(url: str) -> str:
    path, _, query = url.partition("#")[0].partition("?")
    kept = [parameter for parameter in query.split("&") if parameter and not TRACKING.fullmatch(parameter)]
    return f"{path}?{'&'.join(kept)}" if kept else path


def _same_folder(url: str) -> list[str]:
    """With and without the last slash, and the file that a server shows for a folder."""
    path, mark, query = url.partition("?")
    folder, _, file = path.rpartition("/")
    if file and file not in INDEX_FILES:
        folder = path
    return [f"{folder}{end}{mark}{query}" for end in ("", "/", *(f"/{name}" for name in INDEX_FILES))]
