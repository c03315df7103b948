//! Each person's viewed marks and comments in a task.

use std::collections::HashMap;

use overpane_shared::review::Comment;
use overpane_shared::workspace::TaskId;

use super::{Store, StoreError, json, to_json};

/// Of each person in each task.
const SENT_KEPT: u32 = 200;

impl Store {
    /// The digest that each file had, by path.
    pub async fn viewed(&self, task: TaskId, person: String) -> Result<HashMap<String, String>, StoreError> {
        self.read(move |db| {
            let mut query = db.prepare("SELECT path, digest FROM viewed WHERE task = ? AND person = ?")?;
            query.query_map((task.0, person), |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
        })
        .await
    }

    pub async fn set_viewed(
        &self,
        task: TaskId,
        person: String,
        path: String,
        digest: Option<String>,
    ) -> Result<(), StoreError> {
        self.write(move |db| {
            match digest {
                Some(digest) => db.execute(
                    "INSERT OR REPLACE INTO viewed VALUES (?, ?, ?, ?)",
                    (task.0, person, path, digest),
                ),
                None => db.execute(
                    "DELETE FROM viewed WHERE task = ? AND person = ? AND path = ?",
                    (task.0, person, path),
                ),
            }
            .map(drop)
        })
        .await
    }

    /// Those that were sent, or those that wait, by file and line.
    pub async fn comments(
        &self,
        task: TaskId,
        person: String,
        are_sent: bool,
    ) -> Result<Vec<Comment>, StoreError> {
        self.read(move |db| {
            let mut query = db.prepare("SELECT id, comment FROM comments WHERE task = ? AND person = ?")?;
            let rows = query.query_map((task.0, person), |row| {
                Ok(Comment { id: row.get(0)?, ..json(row, "comment")? })
            })?;
            let mut comments: Vec<Comment> = rows.collect::<Result<_, _>>()?;
            comments.retain(|comment| comment.is_sent == are_sent);
            comments.sort_by(|one, other| {
                (&one.path, one.line, one.id).cmp(&(&other.path, other.line, other.id))
            });
            Ok(comments)
        })
        .await
    }

    /// One that was sent while it was being edited becomes a new one.
    pub async fn save_comment(
        &self,
        task: TaskId,
        person: String,
        comment: Comment,
    ) -> Result<(), StoreError> {
        self.write(move |db| {
            let text = to_json(&Comment { is_sent: false, ..comment.clone() })?;
            let update = "UPDATE comments SET comment = ?
                WHERE id = ? AND task = ? AND person = ? AND comment ->> 'is_sent' IS NULL";
            if db.execute(update, (&text, comment.id, task.0, &person))? == 0 {
                db.execute(
                    "INSERT INTO comments (task, person, comment) VALUES (?, ?, ?)",
                    (task.0, person, text),
                )?;
            }
            Ok(())
        })
        .await
    }

    /// Each is kept with the words that were sent. One that was edited meanwhile goes on waiting.
    pub async fn mark_comments_sent(
        &self,
        task: TaskId,
        person: String,
        sent: Vec<Comment>,
    ) -> Result<(), StoreError> {
        self.write(move |db| {
            let mut mark = db.prepare(
                "UPDATE comments SET comment = json_set(comment, '$.is_sent', json('true'))
                WHERE id = ? AND task = ? AND person = ? AND comment ->> 'text' = ?",
            )?;
            sent.iter().try_for_each(|it| mark.execute((it.id, task.0, &person, &it.text)).map(drop))?;
            let oldest = "DELETE FROM comments WHERE id IN (SELECT id FROM comments
                WHERE task = ? AND person = ? AND comment ->> 'is_sent' ORDER BY id DESC LIMIT -1 OFFSET ?)";
            db.execute(oldest, (task.0, &person, SENT_KEPT)).map(drop)
        })
        .await
    }

    pub async fn remove_comments(
        &self,
        task: TaskId,
        person: String,
        ids: Vec<u32>,
    ) -> Result<(), StoreError> {
        self.write(move |db| {
            let mut delete = db.prepare("DELETE FROM comments WHERE id = ? AND task = ? AND person = ?")?;
            ids.into_iter().try_for_each(|id| delete.execute((id, task.0, &person)).map(drop))
        })
        .await
    }
}
