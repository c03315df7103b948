-- `paths` is all that the checkpoint's action removed or overwrote. It is apart, since it can be long.
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    task INTEGER NOT NULL,
    record TEXT NOT NULL,
    paths TEXT NOT NULL
) STRICT;

CREATE INDEX checkpoints_of_task ON checkpoints (task);

CREATE TABLE task_turns (
    task INTEGER NOT NULL,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (task, number)
) STRICT;

CREATE TRIGGER end_checkpoints AFTER DELETE ON tasks BEGIN
    DELETE FROM checkpoints WHERE task = old.id;
    DELETE FROM task_turns WHERE task = old.id;
END;

-- Alerts that are held back, or due for another attempt. `target` is a subscription's endpoint or a webhook's id.
CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    target TEXT NOT NULL,
    record TEXT NOT NULL
) STRICT;

-- A team's webhook outlasts whoever added it.
DROP TRIGGER end_webhooks;
CREATE TRIGGER end_webhooks AFTER DELETE ON people BEGIN
    UPDATE webhooks SET person = 'owner' WHERE person = old.name AND webhook ->> 'team';
    DELETE FROM webhooks WHERE person = old.name;
END;
