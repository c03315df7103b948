-- What outlasts a pane: its names, its requests' counts, and how its conversations were confined.
CREATE TABLE panes (
    pane INTEGER PRIMARY KEY,
    facts TEXT NOT NULL DEFAULT '{}',
    progress TEXT NOT NULL DEFAULT '{}'
) STRICT;

-- A request is counted once, although several panes may hold its conversation.
CREATE TABLE usage (
    key TEXT PRIMARY KEY,
    pane INTEGER NOT NULL,
    at INTEGER NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL
) STRICT;

CREATE INDEX usage_by_time ON usage (at);

-- The same for all time, so that a pane's total needs no sum of its requests.
CREATE TABLE totals (
    pane INTEGER NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    PRIMARY KEY (pane, model)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER count_request AFTER INSERT ON usage BEGIN
    INSERT INTO totals VALUES (new.pane, new.model, new.input, new.output, new.cache_read, new.cache_write, new.cache_write_1h)
    ON CONFLICT DO UPDATE SET input = input + new.input, output = output + new.output, cache_read = cache_read + new.cache_read,
        cache_write = cache_write + new.cache_write, cache_write_1h = cache_write_1h + new.cache_write_1h;
END;

CREATE TRIGGER recount_request AFTER UPDATE ON usage BEGIN
    UPDATE totals SET input = input + new.input - old.input, output = output + new.output - old.output,
        cache_read = cache_read + new.cache_read - old.cache_read, cache_write = cache_write + new.cache_write - old.cache_write,
        cache_write_1h = cache_write_1h + new.cache_write_1h - old.cache_write_1h
    WHERE pane = new.pane AND model = new.model;
END;

CREATE TABLE terms (
    conversation TEXT PRIMARY KEY,
    terms TEXT NOT NULL
) STRICT;

-- All below goes with its pane.
CREATE TABLE conversations (
    pane INTEGER NOT NULL,
    id TEXT NOT NULL,
    root TEXT NOT NULL,
    is_closed INTEGER NOT NULL DEFAULT 0,
    problem TEXT,
    PRIMARY KEY (pane, id)
) STRICT;

CREATE TABLE places (
    pane INTEGER NOT NULL,
    record TEXT NOT NULL,
    place TEXT NOT NULL,
    PRIMARY KEY (pane, record)
) STRICT;

-- `thread` is empty, or a subagent's id.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    pane INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    thread TEXT NOT NULL,
    key TEXT NOT NULL,
    revision INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    at INTEGER NOT NULL,
    role TEXT NOT NULL,
    is_rewound INTEGER NOT NULL DEFAULT 0,
    anchor TEXT,
    pictures INTEGER NOT NULL DEFAULT 0,
    name TEXT,
    status TEXT NOT NULL DEFAULT 'open',
    is_second_best INTEGER NOT NULL DEFAULT 1,
    ended_at INTEGER,
    added INTEGER NOT NULL DEFAULT 0,
    removed INTEGER NOT NULL DEFAULT 0,
    subagent TEXT,
    plan TEXT,
    text TEXT NOT NULL,
    UNIQUE (pane, key)
) STRICT;

CREATE INDEX entries_of_thread ON entries (pane, thread);
CREATE INDEX entries_by_revision ON entries (pane, revision);
CREATE INDEX entries_by_time ON entries (at);
CREATE INDEX entries_by_anchor ON entries (pane, anchor) WHERE anchor IS NOT NULL;
CREATE INDEX entries_by_subagent ON entries (pane, subagent) WHERE subagent IS NOT NULL;

CREATE TABLE details (
    entry INTEGER PRIMARY KEY,
    input TEXT,
    output TEXT,
    diff TEXT
) STRICT;

CREATE TABLE pictures (
    entry INTEGER NOT NULL,
    url TEXT NOT NULL
) STRICT;

CREATE INDEX pictures_of_entry ON pictures (entry);

CREATE TABLE turns (
    pane INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    began_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    PRIMARY KEY (pane, turn)
) STRICT, WITHOUT ROWID;

-- A turn's requests, also those from before the pane had the conversation.
CREATE TABLE requests (
    pane INTEGER NOT NULL,
    key TEXT NOT NULL,
    turn INTEGER NOT NULL,
    model TEXT NOT NULL,
    input INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    cache_write_1h INTEGER NOT NULL,
    PRIMARY KEY (pane, key)
) STRICT, WITHOUT ROWID;

CREATE INDEX requests_of_turn ON requests (pane, turn);
