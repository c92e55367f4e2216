"""The ledger's tables, which the store creates with its own."""

SCHEMA = """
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
"""
