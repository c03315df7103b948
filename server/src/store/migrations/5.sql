-- AUTOINCREMENT keeps a removed host's number, which is part of its panes' ids, from another.
CREATE TABLE hosts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    way TEXT NOT NULL,
    known TEXT NOT NULL DEFAULT '{}'
) STRICT;
