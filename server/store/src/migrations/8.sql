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
