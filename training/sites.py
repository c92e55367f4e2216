"""Which fold each site belongs to. A held-out model has seen no page of its fold."""

import zlib
from urllib.parse import urlsplit

from benchmarks import corpora

FOLDS = 5

# Sites of one generator share a fold, so that a held-out site's markup is new to the model too.
# Each fold lists its Debian packages, and then the names that the same manuals have on the web.
_SPHINX = [name for name, selectors in corpora.SITES.items() if selectors == corpora.SPHINX]
_MANUALS = [
    [*_SPHINX, "python-django-doc", "python", "kernel", "llvm", "djangoproject", "readthedocs"],
    ["postgresql-doc-15", "debian-handbook", "libglib2.0-doc", "postgresql", "debian"],
    ["apache2-doc", "maxima-doc", "cargo-doc", "apache", "rust-lang"],
    ["openjdk-17-doc", "git-doc", "cppreference-doc-en-html", "oracle", "git-scm", "cppreference"],
    ["sqlite3-doc", "libeigen3-doc", "nodejs-doc", "libghc-aeson-doc", "sqlite", "nodejs"],
]
_FIXED = {name: fold for fold, names in enumerate(_MANUALS) for name in names}


def fold_of_package(package: str) -> int:
    return _FIXED[package]


def fold_of_url(url: str) -> int:
    """By the registered name alone, so that shop.example.com and example.co.uk are one site."""
    labels = (urlsplit(url).hostname or "").split(".")[:-1]
    name = next((label for label in reversed(labels) if label not in ("co", "com", "org", "ac", "gov", "edu")), "")
    return _FIXED.get(name, zlib.crc32(name.encode()) % FOLDS)
