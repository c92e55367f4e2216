"""Dump files, made and read back with other code than lshdedup's."""

import base64
import csv
import gzip
import hashlib
import io
import json
import uuid
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
from warcio.archiveiterator import ArchiveIterator

from lshdedup.pages import UTF8_TEXT
from lshdedup.settings import Limits
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions
from tests.texts import W

try:
    from compression import zstd
except ImportError:
    from backports import zstd

DATE = "2024-05-01T10:00:00Z"
SMALL = Limits(page_bytes=10_000)


def text_of(record):
    return record.content.decode() if record.content_type == UTF8_TEXT else record.content


def read(*paths, **options):
    return list(Inputs(paths, ReadOptions(**options)).records())


def kinds(records):
    return [record.kind for record in records]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def page(prefix):
    return f"<!doctype html><title>{prefix}</title><main><p>{W(prefix, 0, 40)}</p></main>".encode()


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def parquet(rows, **settings):
    out = io.BytesIO()
    pq.write_table(rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), out, **settings)
    return out.getvalue()


def arrow(rows, new=pa.ipc.new_file):
    out, table = io.BytesIO(), pa.Table.from_pylist(rows)
    with new(out, table.schema) as writer:
        writer.write_table(table, 2)
    return out.getvalue()


def zipped(files, compression=zipfile.ZIP_STORED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as package:
        for name, content in files.items():
            package.writestr(zipfile.ZipInfo(name), content, compression)
    return out.getvalue()


def record_id(name):
    return f"<urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, name)}>"


def digest(body):
    return "sha1:" + base64.b32encode(hashlib.sha1(body).digest()).decode()


def warc(kind, url, block, date=DATE, content_type="application/http; msgtype=response", **fields):
    header = {"WARC-Type": kind, "WARC-Record-ID": record_id(kind + url + date), "WARC-Date": date}
    header |= {"WARC-Target-URI": url} if url else {}
    header |= {f"WARC-{name.replace('_', '-')}": value for name, value in fields.items()}
    header |= {"Content-Type": content_type, "Content-Length": len(block)}
    lines = "".join(f"{name}: {value}\r\n" for name, value in header.items())
    return f"WARC/1.1\r\n{lines}\r\n".encode() + block + b"\r\n\r\n"


def http(body, *headers, status=200, content_type="text/html"):
    lines = [f"HTTP/1.1 {status} Whatever", *([f"Content-Type: {content_type}"] if content_type else []), *headers]
    return "\r\n".join([*lines, "", ""]).encode() + body


def response(url, body, *headers, date=DATE, **answer):
    return warc("response", url, http(body, *headers, **answer), date, Payload_Digest=digest(body))


def revisit(url, date="2024-06-01T10:00:00Z", block=None, **fields):
    return warc("revisit", url, http(b"") if block is None else block, date, **fields)


def request(url):
    return warc("request", url, b"GET / HTTP/1.1\r\n\r\n", content_type="application/http; msgtype=request")


def arc(pages):
    """The file's header and then its records."""
    about = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    blocks = [("filedesc://test.arc", "text/plain", about), *((url, "text/html", http(body)) for url, body in pages)]
    return [
        f"{url} 127.0.0.1 20240501100000 {kind} {len(block)}\n".encode() + block + b"\n" for url, kind, block in blocks
    ]


def members(records, pack=gzip.compress):
    return b"".join(map(pack, records))


def chunked(body, size=50):
    pieces = [body[start : start + size] for start in range(0, len(body), size)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def by_warcio(path):
    with path.open("rb") as file:
        return [(each.rec_type, each.rec_headers["WARC-Target-URI"]) for each in ArchiveIterator(file, arc2warc=True)]


def samples():
    """Five pages in each format, by file name."""
    pages = [(f"https://a.test/{name}", page(name)) for name in "abcde"]
    rows = [{"id": url[-1], "url": url, "html": body.decode() + '\n"é"'} for url, body in pages]
    records = [
        request(pages[0][0]),
        *(response(url, body) for url, body in pages[:2]),
        response(
            pages[2][0],
            chunked(gzip.compress(pages[2][1], mtime=0)),
            "Transfer-Encoding: chunked",
            "Content-Encoding: gzip",
        ),
        response(*pages[3]),
        revisit(pages[4][0], Payload_Digest=digest(pages[0][1])),
    ]
    return {
        "d.jsonl": jsonl(rows),
        "d.jsonl.gz": gzip.compress(jsonl(rows), mtime=0),
        "d.jsonl.zst": zstd.compress(jsonl(rows)),
        "d.csv": as_csv(rows),
        "d.csv.gz": gzip.compress(as_csv(rows), mtime=0),
        "utf16.csv": as_csv(rows).decode().encode("utf-16"),
        "d.parquet": parquet(rows, row_group_size=2),
        "d.arrow": arrow(rows),
        "stream.arrow": arrow(rows, pa.ipc.new_stream),
        "d.warc": b"".join(records),
        "d.warc.gz": members(records, lambda record: gzip.compress(record, mtime=0)),
        "d.warc.zst": members(records, zstd.compress),
        "d.arc": b"".join(arc(pages)),
        "d.arc.gz": members(arc(pages), lambda record: gzip.compress(record, mtime=0)),
    }
