"""URLs as people read and type them."""

import re
from urllib.parse import quote, unquote

# Spaces and letters outside ASCII. Other escapes stay, since `%2F` and `/` are not the same. As in elements.js.
ESCAPES = re.compile(r"(?:%20|%[89a-f][0-9a-f])+", re.IGNORECASE)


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
    forms += [form[:-1] if form.endswith("/") else f"{form}/" for form in forms]
    if "://" not in typed:
        forms += [f"{scheme}://{form}" for scheme in ("https", "http") for form in forms]
    return list(dict.fromkeys(forms))
