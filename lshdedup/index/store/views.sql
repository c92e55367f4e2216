-- The views for users' own queries; see docs/index.md.
CREATE OR REPLACE VIEW versions AS
SELECT
    v.id, v.version, v.latest, v.first_seen, v.last_seen, v.change,
    list_where(
        ['header', 'nav', 'main', 'aside', 'footer'],
        [v.changed & 1 > 0, v.changed & 2 > 0, v.changed & 4 > 0, v.changed & 8 > 0, v.changed & 16 > 0]
    ) AS regions,
    v.main_similarity AS similarity,
    v.url, v.site, v.title, v.description, v.robots, v.canonical_url, v.size,
    coalesce(r.words, 0) AS words, lower(hex(v.sha256)) AS sha256, lower(hex(r.digest)) AS main_digest, t.text,
    v.rules, v.source, v.record, v.location
FROM store.versions v
LEFT JOIN store.regions r ON r.region = v.main
LEFT JOIN store.texts t ON t.region = v.main;

-- Only a page has rules: a file has none, and neither has what is gone or has moved.
CREATE OR REPLACE VIEW pages AS
SELECT * EXCLUDE (latest, location) FROM versions WHERE latest AND rules IS NOT NULL;

CREATE OR REPLACE VIEW duplicates AS
SELECT
    page.id, kept.id AS canonical, d.similarity, c.threshold, c.keep,
    c.generation <> (SELECT value::BIGINT FROM store.meta WHERE name = 'generation') AS stale
FROM store.duplicates d
JOIN store.versions page ON page.serial = d.serial
JOIN store.versions kept ON kept.serial = d.canonical
CROSS JOIN store.clustering c;
