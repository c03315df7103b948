//! Adds up tokens. Prices are applied at each reading, so one that is added later counts for the past too.

use std::collections::BTreeMap;

use overpane_shared::pane::PaneId;
use overpane_shared::usage::{Grouping, Usage, UsageRow};
use rusqlite::{Params, Row};
use serde::{Deserialize, Serialize};

use super::{Index, Result, SUMS, counts, json, signed, to_json};
use crate::Prices;

/// What a pane's totals are listed under. It is stored, so a field that is added needs a default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub name: String,
    /// With its project's name before it.
    pub task: String,
    pub project: String,
    /// Its own and its project's, by which a grant reaches it.
    pub folders: Vec<String>,
}

impl Index {
    pub fn set_facts(&self, pane: PaneId, facts: &Facts) -> Result<()> {
        let sql = "INSERT INTO panes (pane, facts) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET facts = ?2 WHERE facts != ?2";
        self.run(sql, (pane.0, to_json(facts)?)).map(drop)
    }

    /// `None` if it has made no request.
    pub fn total(&self, pane: PaneId, prices: &Prices) -> Result<Option<Usage>> {
        self.sum("SELECT * FROM totals WHERE pane = ?", [pane.0], prices)
    }

    /// The same between two times, in Unix milliseconds.
    pub fn total_between(&self, pane: PaneId, from: u64, to: u64, prices: &Prices) -> Result<Option<Usage>> {
        let sql = format!(
            "SELECT pane, model, {SUMS} FROM usage WHERE pane = ? AND at BETWEEN ? AND ? GROUP BY model"
        );
        self.sum(&sql, (pane.0, signed(from), signed(to)), prices)
    }

    /// Each row has a pane, a model and the counts.
    fn sum(&self, sql: &str, values: impl Params, prices: &Prices) -> Result<Option<Usage>> {
        let priced = |row: &Row<'_>| Ok(prices.usage(row.get_ref(1)?.as_str()?, counts(row, 2)?));
        Ok(self.all(sql, values, priced)?.into_iter().reduce(|mut sum, next| {
            sum += next;
            sum
        }))
    }

    /// In no order. `since` is in Unix milliseconds.
    pub fn usage(
        &self,
        by: Grouping,
        since: u64,
        prices: &Prices,
        is_in_reach: &dyn Fn(PaneId, &Facts) -> bool,
    ) -> Result<Vec<UsageRow>> {
        let facts =
            self.all("SELECT facts, pane FROM panes", [], |row| Ok((PaneId(row.get(1)?), json(row)?)))?;
        let facts: BTreeMap<PaneId, Facts> =
            facts.into_iter().filter(|(pane, facts)| is_in_reach(*pane, facts)).collect();
        let day = if by == Grouping::Day { "date(at / 1000, 'unixepoch', 'localtime')" } else { "''" };
        let from =
            if since == 0 && by != Grouping::Day { "totals WHERE ? = 0" } else { "usage WHERE at >= ?" };
        let sql = format!("SELECT pane, model, {day}, {SUMS} FROM {from} GROUP BY 1, 2, 3");
        let mut sums: BTreeMap<(Option<PaneId>, String), Usage> = BTreeMap::new();
        self.all(&sql, [signed(since)], |row| {
            let (pane, model): (_, String) = (PaneId(row.get(0)?), row.get(1)?);
            let Some(facts) = facts.get(&pane) else { return Ok(()) };
            let name = match by {
                Grouping::Pane => facts.name.clone(),
                Grouping::Task => facts.task.clone(),
                Grouping::Project => facts.project.clone(),
                Grouping::Model => model.clone(),
                Grouping::Day => row.get::<_, Option<String>>(2)?.unwrap_or_default(),
            };
            *sums.entry(((by == Grouping::Pane).then_some(pane), name)).or_default() +=
                prices.usage(&model, counts(row, 3)?);
            Ok(())
        })?;
        Ok(sums.into_iter().map(|((pane, name), usage)| UsageRow { name, pane, usage }).collect())
    }
}
