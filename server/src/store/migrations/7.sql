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
