CREATE VIRTUAL TABLE words USING fts5(text, content = entries, content_rowid = id, tokenize = 'unicode61 remove_diacritics 2');

CREATE TRIGGER index_entry AFTER INSERT ON entries BEGIN
    INSERT INTO words (rowid, text) VALUES (new.id, new.text);
END;

CREATE TRIGGER index_entry_again AFTER UPDATE OF text ON entries WHEN old.text != new.text BEGIN
    INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text);
    INSERT INTO words (rowid, text) VALUES (new.id, new.text);
END;

CREATE TRIGGER forget_entry AFTER DELETE ON entries BEGIN
    INSERT INTO words (words, rowid, text) VALUES ('delete', old.id, old.text);
    DELETE FROM details WHERE entry = old.id;
    DELETE FROM pictures WHERE entry = old.id;
END;
