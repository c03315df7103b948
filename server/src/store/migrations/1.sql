CREATE TABLE settings (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) STRICT;

-- Names this database in its cookie, since browsers share cookies among all ports of a host.
INSERT INTO settings VALUES ('instance', lower(hex(randomblob(4))));

-- AUTOINCREMENT remembers the highest id after its pane is removed.
CREATE TABLE panes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    record TEXT NOT NULL
) STRICT;

CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL,
    at TEXT NOT NULL,
    pane INTEGER,
    what TEXT NOT NULL
) STRICT;

CREATE TABLE recent_folders (
    path TEXT PRIMARY KEY,
    used_at TEXT NOT NULL
) STRICT;

CREATE TABLE links (
    secret_hash TEXT PRIMARY KEY,
    expires_at TEXT NOT NULL
) STRICT;

CREATE TABLE devices (
    key_hash TEXT PRIMARY KEY,
    cookie_hash TEXT NOT NULL,
    created_at TEXT NOT NULL
) STRICT;

CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pane INTEGER NOT NULL,
    entry INTEGER NOT NULL,
    kind TEXT NOT NULL,
    prompt TEXT,
    answer TEXT,
    began_at TEXT NOT NULL,
    ended_at TEXT
) STRICT;

CREATE INDEX turns_of_pane ON turns (pane, id);
