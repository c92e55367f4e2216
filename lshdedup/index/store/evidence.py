"""The evidence of versions, as sketches/evidence/shortening.pxd packs it.

It lies in a file beside the database that only grows, since DuckDB would write a table's last row group again at each
commit and hold the space twice. Pages that arrive together are compressed together, so a site's frame costs little.
"""

import os
import uuid
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from lshdedup import storage
from lshdedup.batching import batched
from lshdedup.index.store.bundles import bundle_of, damaged, read_bundles
from lshdedup.index.store.meta import read_meta, write_meta
from lshdedup.index.store.regions import read_regions
from lshdedup.index.store.versions import HAS_TEXT, LIVE, Numbers, Version, load_versions
from lshdedup.regions import roles as r
from lshdedup.regions.layout import Layout, laid_out_text, lay_out_document
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.packing import pack, restore_evidence
from lshdedup.sketches.evidence.page import HTML, LEAD_WORDS
from lshdedup.sql import Database, fetch_table, rows_among, run
from lshdedup.tokens import tokenise

PREFIX = "evidence-"
BUNDLE_BYTES = 2**15  # before compression; reading one page unpacks its whole bundle
BUNDLE_PAGES = 32
BUNDLES_AT_ONCE = 2**12
BUNDLES = "SELECT place, bytes, checksum, list(serial) FROM {} GROUP BY ALL ORDER BY place"
ZONES = (r.NAMED, r.EDGE, r.IN_MAIN, r.NAMED, r.EDGE)  # of each region; a header or an aside may be the content's own


def write_evidence(db: Database, packed: Mapping[int, bytes]) -> None:
    """By serial number, in the caller's transaction. A version that has evidence keeps it."""
    if packed:
        file, size = _file(db)
        file = file if size else _start_file(db, file.parent)
        known = {serial for (serial,) in rows_among(db, "serial", "store.evidence", "serial", packed)}
        _append(db, file, size, sorted(each for each in packed.items() if each[0] not in known))


def read_evidence(db: Database, serials: Numbers) -> dict[int, bytes]:
    """That of those of these versions that have any."""
    query, (file, size) = BUNDLES.format("store.evidence SEMI JOIN given USING (serial)"), _file(db)
    return dict(read_bundles(file, run(db, query, serial=pa.array(serials, pa.int32())))) if size else {}


def has_evidence(db: Database, among: str = "") -> str:
    """A condition on a row of store.versions. It fails for pages of earlier releases, and if the file is lost."""
    return f"(main IS NULL OR serial IN (SELECT serial FROM store.evidence {among if _file(db)[1] else 'LIMIT 0'}))"


def is_complete(db: Database, with_text: bool) -> str:
    """The same for a version in `given`, if reading its bytes again would add nothing to what is stored."""
    return f"({has_evidence(db, 'SEMI JOIN given USING (serial)')} AND {HAS_TEXT if with_text else 'true'})"


def cannot_be_compared(db: Database) -> str:
    """The condition that a version has neither evidence nor kept text to stand in for it."""
    return f"(NOT {has_evidence(db)} AND (guard <> 0 OR main NOT IN (SELECT region FROM store.texts)))"


def count_without_evidence(db: Database) -> int:
    """The live pages that are twins only of their copies, until they are read again."""
    return int(run(db, f"SELECT count(*) FROM store.versions WHERE {LIVE} AND {cannot_be_compared(db)}")[0][0])


def rewrite_evidence(db: Database) -> None:
    """Copy what is still in use to a new file. After the commit, `sweep_evidence` deletes the old one."""
    (old, old_size), bundles = _file(db), fetch_table(db, BUNDLES.format("store.evidence"))
    file, size = _start_file(db, old.parent), 0
    for batch in bundles.to_batches(BUNDLES_AT_ONCE) if old_size else ():
        size = _append(db, file, size, read_bundles(old, zip(*batch.to_pydict().values(), strict=True)))


def sweep_evidence(db: Database) -> None:
    file, _ = _file(db)
    for other in set(file.parent.glob(f"{PREFIX}*")) - {file}:
        other.unlink()


def _file(db: Database) -> tuple[Path, int]:
    """The file, and how much of it has been committed. One that is lost counts as empty."""
    [(database,)] = db.execute("SELECT path FROM duckdb_databases() WHERE database_name = 'lshdedup'").fetchall()
    file = Path(database).with_name(Path((meta := read_meta(db)).get("evidence", PREFIX)).name)
    return file, int(meta.get("evidence_bytes", 0)) if file.exists() else 0


def _start_file(db: Database, folder: Path) -> Path:
    db.execute("DELETE FROM store.evidence")
    write_meta(db, evidence=(name := PREFIX + uuid.uuid4().hex[:12]), evidence_bytes=0)
    return folder / name


def _append(db: Database, file: Path, size: int, pages: Iterable[tuple[int, bytes]]) -> int:
    rows, is_new = [], size == 0
    with open(file, "ab") as out:
        if out.tell() < size:
            raise damaged(file)
        out.truncate(size)  # the rest was never committed
        for bundle in map(dict, batched(pages, lambda page: len(page[1]), BUNDLE_BYTES, BUNDLE_PAGES)):
            data = bundle_of(bundle)
            rows.append({"serials": list(bundle), "place": size, "bytes": len(data), "checksum": zlib.crc32(data)})
            size += out.write(data)
        out.flush()
        os.fsync(out.fileno())
    if is_new:
        storage.sync_folder(file.parent)
    if rows:
        run(db, "INSERT INTO store.evidence SELECT unnest(b.serials), b.place, b.bytes, b.checksum FROM given", b=rows)
        write_meta(db, evidence_bytes=size)
    return size


def evidence_of(db: Database, serials: Numbers) -> dict[int, Evidence]:
    """For those of these versions that can be compared exactly: as it was stored, or made from their kept text."""
    found = {serial: restore_evidence(packed) for serial, packed in read_evidence(db, serials).items()}
    lacking = np.setdiff1d(serials, list(found)).astype(np.int32)
    versions = load_versions(db, lacking) if len(lacking) and run(db, "FROM store.texts LIMIT 1") else []
    regions = read_regions(db, (number for each in versions for number in each.regions if number != NO_REGION))
    for page in versions:
        texts = [regions[number].text or "" if number in regions else "" for number in page.regions]
        if texts[MAIN] and not page.guard:  # text cannot replace a guard
            layout, flags = _layout(page, texts), np.array([HTML * (page.kind == "html")])
            text = laid_out_text(page.title or "", layout) if layout else texts[MAIN].encode()
            found[page.serial] = pack(tokenise([text]), np.zeros(1, np.int64), flags, [layout])[0]
    return found


def _layout(page: Version, texts: list[str]) -> Layout | None:
    """Text has lost its headings, links and pictures. A short first line of main is taken for its headline."""
    if page.kind != "html":
        return lay_out_document([page.title], texts[MAIN].encode()) if page.title else None
    blocks, roles = [], []
    for text, zone in zip(texts, ZONES, strict=True):
        lines = text.encode().replace(r.END, b" ").split(b"\n") if text else []
        opens = zone == r.IN_MAIN and len(lines) > 1 and len(lines[0].split()) < LEAD_WORDS
        blocks += lines
        roles += [zone | r.HEADING * (opens and number == 0) for number in range(len(lines))]
    return Layout(b"".join(block + r.END for block in blocks), np.array(roles, np.uint16), np.empty(0, np.int64))
