-- What format 2 adds to format 1. A new index and an upgraded one both run it, so they cannot differ.
-- Never take a column away here: a format-1 index that is only read shows them as empty, or with their defaults.

-- The hashes by which `passages` finds a main text.
CREATE TABLE store.passages (
    region INTEGER NOT NULL,
    hashes BLOB NOT NULL USING COMPRESSION uncompressed,
    backfilled BIGINT  -- the generation in which they were stored, if that was later than the region
);

-- What a page shows besides its text, such as links and prices: a line `kind<tab>value` for each.
CREATE TABLE store.details (key UBIGINT NOT NULL, lines VARCHAR NOT NULL);

ALTER TABLE store.versions ADD COLUMN details UBIGINT;  -- their key; 0 if it has none, NULL if they were never read
ALTER TABLE store.versions ADD COLUMN location VARCHAR;  -- where a page that moved has gone
ALTER TABLE store.versions ADD COLUMN arrival BIGINT;  -- its place in the order of cursors; if NULL, its serial number

ALTER TABLE store.failures ADD COLUMN source VARCHAR;
ALTER TABLE store.failures ADD COLUMN record BIGINT;

-- Each unbroken run of visits on which a page was unreachable. `ended` is the first visit that reached it again.
CREATE TABLE store.outages (
    arrival BIGINT NOT NULL,
    id VARCHAR NOT NULL,
    site VARCHAR NOT NULL,
    title VARCHAR,  -- of the page; with a status from 300 to 399, where the redirect leads
    status INTEGER NOT NULL,
    first_seen TIMESTAMP NOT NULL,
    last_seen TIMESTAMP NOT NULL,
    ended TIMESTAMP
);

-- The first arrival that each cursor has not passed: among the changes that are always listed, and among the others.
CREATE TABLE store.cursors (name VARCHAR NOT NULL, notable BIGINT NOT NULL, minor BIGINT NOT NULL);

-- Where each version's evidence lies: in the bundle at this place of the file that `meta` names.
CREATE TABLE store.evidence (
    serial INTEGER NOT NULL,
    place BIGINT NOT NULL,
    bytes INTEGER NOT NULL,
    checksum UINTEGER NOT NULL
);

-- The versions that `dedup` or an offer has taken in hand. Those count as kept only by the next table.
CREATE TABLE store.judged (generation BIGINT NOT NULL, serial INTEGER NOT NULL);

-- Each page that a completed run kept, under the names that it had in that run.
CREATE TABLE store.kept (
    number INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    serial INTEGER NOT NULL,
    id VARCHAR NOT NULL,
    url VARCHAR,
    source VARCHAR NOT NULL,
    record BIGINT NOT NULL,
    path VARCHAR,  -- of its source, unless the run wrote a copy of the page to an output
    content UBIGINT NOT NULL,  -- the first 8 bytes of its SHA-256
    main INTEGER NOT NULL,
    guard UBIGINT NOT NULL,  -- this and the label are as in matching/mains.pxd
    doubt UBIGINT NOT NULL,  -- the guard of its version
    label UBIGINT NOT NULL
);
CREATE TABLE store.withdrawn (generation BIGINT NOT NULL, number INTEGER NOT NULL);

-- Each completed run of `dedup --index`, with what tells whether a later run repeats it.
CREATE TABLE store.shards (
    turn INTEGER NOT NULL,
    digest BLOB NOT NULL,  -- of its pages' ids and bytes
    names BLOB NOT NULL,  -- a hash of its inputs as they were typed
    rules BLOB NOT NULL,  -- a hash of the model and selectors that read them
    out VARCHAR,
    file VARCHAR,  -- its first source, with the time of that file's last change
    modified BIGINT,
    seen_turns INTEGER,  -- the turns, versions and judged versions that the index had when the run searched it, if it did
    seen_serials INTEGER,
    seen_judged INTEGER
);

-- The ledger, with a constraint that lets a cancelled entry give up its body. DuckDB cannot alter a constraint.
CREATE TEMPORARY TABLE entries AS FROM ledger_entries;
DROP TABLE ledger_entries;
CREATE TABLE ledger_entries (
    id VARCHAR PRIMARY KEY,
    owner VARCHAR NOT NULL,
    state VARCHAR NOT NULL,
    title VARCHAR,
    body_sha256 VARCHAR NOT NULL,
    normalization INTEGER NOT NULL,
    tags VARCHAR[] NOT NULL,
    author VARCHAR,
    "date" VARCHAR,
    claimed_at TIMESTAMPTZ NOT NULL,
    updated_at TIMESTAMPTZ NOT NULL,
    body VARCHAR NOT NULL,
    signature BLOB NOT NULL,
    freed_by VARCHAR NOT NULL DEFAULT '',  -- its own id, once it is cancelled
    UNIQUE (body_sha256, freed_by)
);
INSERT INTO ledger_entries BY NAME FROM entries;
DROP TABLE entries;

-- The signature of what a reader sees of each entry, by which HTML is compared. `text` is not used.
CREATE TABLE store.ledger_texts (id VARCHAR NOT NULL, html BOOLEAN NOT NULL, text VARCHAR, signature BLOB NOT NULL);
