//! Finds words in prompts, answers and tools' main arguments. Tools' output is not searched, since viewers may search.

use overpane_agents::request::one_line;
use overpane_base::clock;
use overpane_shared::conversation::Hit;
use overpane_shared::pane::PaneId;
use rusqlite::Row;

use super::{Index, Result, number, to_json, variant};

/// How many characters before a match are shown.
const LEAD: usize = 60;

/// With more matches than these it is quicker to go back from the newest entry than to sort them all.
const COMMON: u32 = 5000;

impl Index {
    /// Newest first, among these panes.
    pub fn search(&self, text: &str, panes: &[PaneId], limit: usize) -> Result<Vec<Hit>> {
        let words: Vec<&str> = text.split_whitespace().collect();
        let panes = to_json(&panes.iter().map(|pane| pane.0).collect::<Vec<_>>())?;
        // The index has no words for signs, or for scripts that are written with no spaces.
        let is_indexed = |word: &&str| {
            word.chars().any(char::is_alphanumeric)
                && word.chars().all(|it| it < '\u{e00}' || ('\u{1e00}'..'\u{2e80}').contains(&it))
        };
        let (indexed, others): (Vec<&str>, Vec<&str>) = words.iter().copied().partition(is_indexed);
        let phrases: Vec<String> =
            indexed.iter().map(|word| format!("\"{}\"*", word.replace('"', "\"\""))).collect();
        let (phrases, nth) = (phrases.join(" "), "SELECT 1 FROM words WHERE words MATCH ? LIMIT 1 OFFSET ?");
        let from = match indexed.is_empty() {
            true => "entries INDEXED BY entries_by_time WHERE ?1 = ''",
            false if self.one(nth, (&phrases, COMMON), |_| Ok(()))?.is_some() => {
                "entries INDEXED BY entries_by_time WHERE +id IN (SELECT rowid FROM words WHERE words MATCH ?1)"
            }
            false => "words CROSS JOIN entries ON entries.id = words.rowid WHERE words MATCH ?1",
        };
        let holds_others = match others.is_empty() {
            true => "?3 = '[]'",
            false => {
                "NOT EXISTS (SELECT 1 FROM json_each(?3) WHERE instr(lower(entries.text), lower(value)) = 0)"
            }
        };
        let sql = format!(
            "SELECT * FROM entries WHERE id IN (
                 SELECT entries.id FROM {from} AND +pane IN (SELECT value FROM json_each(?2)) AND {holds_others}
                 AND NOT is_rewound AND role != 'note' ORDER BY at DESC, entries.id DESC LIMIT ?4
             ) ORDER BY at DESC, id DESC"
        );
        self.all(&sql, (phrases, panes, to_json(&others)?, limit as i64), |row| self.hit(row, &words))
    }

    fn hit(&self, row: &Row<'_>, words: &[&str]) -> Result<Hit> {
        let (pane, thread): (u32, String) = (row.get("pane")?, row.get("thread")?);
        let sql = "SELECT id FROM entries WHERE pane = ? AND subagent = ?";
        let call = self.one(sql, (pane, thread), |row| number(row, 0))?;
        Ok(Hit {
            pane: PaneId(pane),
            turn: row.get("turn")?,
            entry: call.unwrap_or(number(row, "id")?),
            at: clock::text(number(row, "at")?),
            role: variant(row, "role")?,
            text: excerpt(row.get_ref("text")?.as_str()?, words),
        })
    }
}

fn excerpt(text: &str, words: &[&str]) -> String {
    // Only ASCII is folded, so that the places stay the same.
    let folded = text.to_ascii_lowercase();
    let found = words.iter().filter_map(|word| folded.find(&word.to_ascii_lowercase())).min().unwrap_or(0);
    match text[..found].char_indices().nth_back(LEAD) {
        Some((start, _)) => {
            let start = text[start..found].find(' ').map_or(start, |space| start + space);
            format!("…{}", one_line(&text[start..]))
        }
        None => one_line(text),
    }
}
