-- The tables of format 1, which is released: never change them here. See docs/index-format.md. Times are UTC.
-- The large tables have no keys, as DuckDB holds those in memory. Their `lookup` column, md5_number_lower() of the
-- id or digest, is quick to scan, and their serial numbers rise with the rows, so that min-max statistics find them.
CREATE SCHEMA store;

CREATE TABLE store.meta (name VARCHAR NOT NULL, value VARCHAR NOT NULL);

CREATE TABLE store.regions (
    region INTEGER NOT NULL,
    lookup UBIGINT NOT NULL,
    digest BLOB NOT NULL USING COMPRESSION uncompressed,  -- trying to compress hashes costs more than all the rest
    words UINTEGER NOT NULL,
    key UBIGINT NOT NULL,
    signature BLOB USING COMPRESSION uncompressed  -- NULL if a migration could not recompute it
);

CREATE TABLE store.texts (region INTEGER NOT NULL, text VARCHAR NOT NULL);

CREATE TABLE store.versions (
    serial INTEGER NOT NULL,
    lookup UBIGINT NOT NULL,
    id VARCHAR NOT NULL,
    version INTEGER NOT NULL,  -- from 1, in order of time
    latest BOOLEAN NOT NULL,
    first_seen TIMESTAMP NOT NULL,
    last_seen TIMESTAMP NOT NULL,

    -- Against the version before. Bit i of `changed` is set if the text of region i differs.
    change VARCHAR NOT NULL,
    changed UTINYINT NOT NULL,
    header_similarity DOUBLE,
    nav_similarity DOUBLE,
    main_similarity DOUBLE,
    aside_similarity DOUBLE,
    footer_similarity DOUBLE,

    -- What the page held. A region without text is NULL, and all of these are NULL if the page was gone.
    kind VARCHAR,
    size BIGINT,
    sha256 BLOB USING COMPRESSION uncompressed,
    body_sha256 BLOB USING COMPRESSION uncompressed,
    rules VARCHAR,
    header INTEGER,
    nav INTEGER,
    main INTEGER,
    aside INTEGER,
    footer INTEGER,
    guard UBIGINT,
    title VARCHAR,
    description VARCHAR,
    robots VARCHAR,
    canonical_url VARCHAR,

    -- Where it was read.
    url VARCHAR,
    site VARCHAR NOT NULL,
    source VARCHAR NOT NULL,
    path VARCHAR,
    record BIGINT NOT NULL,
    read_options VARCHAR NOT NULL
);

-- Versions that left the searches, by being replaced or removed.
CREATE TABLE store.retired (generation BIGINT NOT NULL, serial INTEGER NOT NULL);

-- Each page's most recent visit that could not be read.
CREATE TABLE store.failures (id VARCHAR NOT NULL, site VARCHAR NOT NULL, seen TIMESTAMP NOT NULL, reason VARCHAR NOT NULL);

CREATE TABLE store.clustering (generation BIGINT NOT NULL, threshold DOUBLE NOT NULL, keep VARCHAR NOT NULL);
CREATE TABLE store.duplicates (serial INTEGER NOT NULL, canonical INTEGER NOT NULL, similarity DOUBLE NOT NULL);

CREATE TABLE ledger_entries (
    id VARCHAR PRIMARY KEY,
    owner VARCHAR NOT NULL,
    state VARCHAR NOT NULL,
    title VARCHAR,
    body_sha256 VARCHAR NOT NULL UNIQUE,
    normalization INTEGER NOT NULL,
    tags VARCHAR[] NOT NULL,
    author VARCHAR,
    "date" VARCHAR,
    claimed_at TIMESTAMPTZ NOT NULL,
    updated_at TIMESTAMPTZ NOT NULL,
    body VARCHAR NOT NULL,
    signature BLOB NOT NULL
);

CREATE TABLE ledger_moves (
    id VARCHAR NOT NULL,
    step INTEGER NOT NULL,
    "at" TIMESTAMPTZ NOT NULL,
    from_state VARCHAR,
    state VARCHAR NOT NULL,
    body_sha256 VARCHAR NOT NULL
);
