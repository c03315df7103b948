ALTER TABLE people ADD COLUMN muted INTEGER NOT NULL DEFAULT 0;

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
