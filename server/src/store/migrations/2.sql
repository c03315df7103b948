CREATE TABLE people (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    rights TEXT NOT NULL,
    layout TEXT
) STRICT;

INSERT INTO people VALUES ('owner', '{"role":"owner"}', (SELECT value FROM settings WHERE key = 'layout'));
DELETE FROM settings WHERE key = 'layout';

ALTER TABLE links ADD COLUMN person TEXT NOT NULL DEFAULT 'owner';

ALTER TABLE devices RENAME TO old_devices;

-- A browser has both hashes, a bearer token only the first, and a sign-in through a proxy neither.
CREATE TABLE devices (
    id TEXT PRIMARY KEY DEFAULT ('d' || lower(hex(randomblob(6)))),
    person TEXT NOT NULL,
    label TEXT NOT NULL,
    key_hash TEXT UNIQUE,
    cookie_hash TEXT,
    created_at TEXT NOT NULL,
    used_at TEXT
) STRICT;

INSERT INTO devices (person, label, key_hash, cookie_hash, created_at)
SELECT 'owner', 'A browser', key_hash, cookie_hash, created_at FROM old_devices;
DROP TABLE old_devices;
