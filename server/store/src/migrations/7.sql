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
    expires_at TEXT NOT NULL,
    person TEXT NOT NULL DEFAULT 'owner'
) STRICT;

CREATE TABLE people (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    rights TEXT NOT NULL,
    layout TEXT,
    muted INTEGER NOT NULL DEFAULT 0
) STRICT;

INSERT INTO people (name, rights) VALUES ('owner', '{"role":"owner"}');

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

-- Browsers that sign in through a proxy share a device, so one may have several.
CREATE TABLE pushes (
    endpoint TEXT PRIMARY KEY,
    device TEXT NOT NULL,
    subscription TEXT NOT NULL,
    failure TEXT
) STRICT;

CREATE TRIGGER end_pushes AFTER DELETE ON devices BEGIN DELETE FROM pushes WHERE device = old.id; END;

CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    person TEXT NOT NULL,
    webhook TEXT NOT NULL,
    failure TEXT
) STRICT;

CREATE TRIGGER end_webhooks AFTER DELETE ON people BEGIN DELETE FROM webhooks WHERE person = old.name; END;

CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL
) STRICT;

CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    record TEXT NOT NULL
) STRICT;

CREATE TABLE task_history (
    task INTEGER NOT NULL,
    at TEXT NOT NULL,
    person TEXT NOT NULL,
    text TEXT NOT NULL
) STRICT;

CREATE INDEX history_of_task ON task_history (task);

-- AUTOINCREMENT keeps a removed host's number, which is part of its panes' ids, from another.
CREATE TABLE hosts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    way TEXT NOT NULL,
    known TEXT NOT NULL DEFAULT '{}'
) STRICT;

CREATE TABLE scratch_notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task INTEGER NOT NULL,
    version INTEGER NOT NULL DEFAULT 0,
    text TEXT NOT NULL
) STRICT;

CREATE TRIGGER end_scratch_notes AFTER DELETE ON tasks BEGIN DELETE FROM scratch_notes WHERE task = old.id; END;

CREATE TABLE viewed (
    task INTEGER NOT NULL,
    person TEXT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (task, person, path)
) STRICT;

-- Those that have yet to be sent.
CREATE TABLE comments (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task INTEGER NOT NULL,
    person TEXT NOT NULL,
    comment TEXT NOT NULL
) STRICT;

CREATE TRIGGER end_reviews AFTER DELETE ON people BEGIN
    DELETE FROM viewed WHERE person = old.name;
    DELETE FROM comments WHERE person = old.name;
END;
