//! Tokens and their estimated cost, as the API shows them.

use std::fmt;
use std::num::NonZero;
use std::ops::AddAssign;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::ids::PaneId;

/// It counts billionths, so that sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(from = "f64", into = "f64")]
pub struct Dollars(u64);

impl From<f64> for Dollars {
    fn from(dollars: f64) -> Self {
        Self((dollars * 1e9).round() as u64)
    }
}

/// To the cent.
impl fmt::Display for Dollars {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.saturating_add(5_000_000) / 10_000_000, self.0) {
            (0, 1..) => out.write_str("<$0.01"),
            (cents, _) => write!(out, "${}.{:02}", cents / 100, cents % 100),
        }
    }
}

impl From<Dollars> for f64 {
    fn from(dollars: Dollars) -> Self {
        dollars.0 as f64 / 1e9
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "TokenUsage"))]
pub struct Usage {
    /// Without those of the cache.
    pub input_tokens: u64,
    /// With those of reasoning.
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// Null if a price is unknown.
    pub cost_usd: Option<Dollars>,
    /// The part of the cost whose prices are known.
    pub known_cost_usd: Dollars,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            input_tokens: 0,
            output_tokens: 0,
            cache_read_tokens: 0,
            cache_write_tokens: 0,
            cost_usd: Some(Dollars(0)),
            known_cost_usd: Dollars(0),
        }
    }
}

impl Usage {
    pub fn tokens(&self) -> u64 {
        self.by_kind().into_iter().map(|(_, tokens)| tokens).fold(0, u64::saturating_add)
    }

    pub fn by_kind(&self) -> [(&'static str, u64); 4] {
        [
            ("input", self.input_tokens),
            ("output", self.output_tokens),
            ("cache_read", self.cache_read_tokens),
            ("cache_write", self.cache_write_tokens),
        ]
    }

    /// Such as `38k tokens · $0.21`.
    pub fn describe(&self) -> String {
        let cost = self.cost().replace("unknown", "unknown cost");
        format!("{} tokens · {cost}", short_count(self.tokens()))
    }

    /// Such as `$0.21`, `$6.40 + unknown` or `unknown`.
    pub fn cost(&self) -> String {
        let known = self.known_cost_usd.to_string();
        match (self.cost_usd, self.known_cost_usd.0) {
            (Some(_), _) => known,
            (None, 0) => "unknown".to_owned(),
            (None, _) => format!("{known} + unknown"),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cache_read_tokens = self.cache_read_tokens.saturating_add(other.cache_read_tokens);
        self.cache_write_tokens = self.cache_write_tokens.saturating_add(other.cache_write_tokens);
        self.known_cost_usd = Dollars(self.known_cost_usd.0.saturating_add(other.known_cost_usd.0));
        self.cost_usd = self.cost_usd.and(other.cost_usd).map(|_| self.known_cost_usd);
    }
}

/// The most that a pane or a task may spend in all. `PUT /panes/ID/budget` and `PUT /tasks/ID/budget` replace it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Of every kind together.
    pub tokens: Option<NonZero<u64>>,
    pub usd: Option<Dollars>,
}

impl Budget {
    /// Such as `500000`, `500k` or `1.5M`.
    pub fn parse_tokens(text: &str) -> Result<NonZero<u64>, &'static str> {
        let text = text.trim();
        let scaled = |(letters, scale): ([char; 2], f64)| Some((text.strip_suffix(letters)?, scale));
        let (number, scale) =
            [(['k', 'K'], 1e3), (['m', 'M'], 1e6)].into_iter().find_map(scaled).unwrap_or((text, 1.0));
        let count = number.parse::<f64>().ok().filter(|count| count.is_finite());
        count
            .and_then(|count| NonZero::new((count * scale) as u64))
            .ok_or("give a number of tokens, such as 500k or 2M")
    }

    pub fn parse_dollars(text: &str) -> Result<Dollars, &'static str> {
        let amount =
            text.trim().trim_start_matches('$').parse::<f64>().ok().filter(|amount| amount.is_finite());
        amount
            .map(Dollars::from)
            .filter(|amount| amount.0 > 0)
            .ok_or("give an amount of dollars, such as 5 or 0.50")
    }

    pub fn is_set(self) -> bool {
        self != Self::default()
    }

    /// Each part is the lower of the two.
    pub fn within(self, most: Self) -> Self {
        Self {
            tokens: self.tokens.into_iter().chain(most.tokens).min(),
            usd: self.usd.into_iter().chain(most.usd).min(),
        }
    }

    pub fn check(self) -> Result<(), &'static str> {
        match self.usd {
            Some(Dollars(0)) => Err("a budget in dollars must be above zero"),
            _ => Ok(()),
        }
    }

    /// Why this much is too much. A cost that cannot be known is, since nothing else would stop it.
    pub fn overrun(self, spent: &Usage) -> Option<String> {
        let is_reached = self.tokens.is_some_and(|most| spent.tokens() >= most.get())
            || self.usd.is_some_and(|most| spent.known_cost_usd >= most);
        if is_reached {
            return Some(format!("has used {}, and its budget is {self}", spent.describe()));
        }
        let why =
            "has a budget in dollars, and a model with no price. Add that to `[prices]`, or budget in tokens";
        (self.usd.is_some() && spent.cost_usd.is_none()).then(|| why.to_owned())
    }

    /// Each part that is used up gets as much again, on top of what is spent. One that cannot be measured goes.
    pub fn raised(self, spent: &Usage) -> Self {
        let raise = |most: u64, spent: u64| if spent < most { most } else { most.saturating_add(spent) };
        Self {
            tokens: self.tokens.and_then(|most| NonZero::new(raise(most.get(), spent.tokens()))),
            usd: self.usd.zip(spent.cost_usd).map(|(most, spent)| Dollars(raise(most.0, spent.0))),
        }
    }
}

/// Such as `$5.00 or 2.0M tokens`.
impl fmt::Display for Budget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tokens = self.tokens.map(|most| format!("{} tokens", short_count(most.get())));
        let parts: Vec<String> = self.usd.map(|most| most.to_string()).into_iter().chain(tokens).collect();
        out.write_str(&if parts.is_empty() { "none".to_owned() } else { parts.join(" or ") })
    }
}

/// One of a subscription's limits, as of the agent's last request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Quota {
    pub used_percent: u8,
    pub window_minutes: Option<u32>,
    pub resets_at: Option<String>,
}

impl Quota {
    /// Such as `42% of 5 h used, resets 08:00`. `time` writes a time as its reader would.
    pub fn describe(&self, time: impl Fn(&str) -> String) -> String {
        let window = match self.window_minutes {
            None => String::new(),
            Some(minutes) if minutes % 1440 == 0 => format!(" of {} d", minutes / 1440),
            Some(minutes) if minutes % 60 == 0 => format!(" of {} h", minutes / 60),
            Some(minutes) => format!(" of {minutes} min"),
        };
        let reset = self.resets_at.as_deref().map(|at| format!(", resets {}", time(at))).unwrap_or_default();
        format!("{}%{window} used{reset}", self.used_percent)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "UsageGrouping"))]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    #[default]
    Pane,
    Task,
    Project,
    Model,
    /// In the time zone of each host.
    Day,
}

impl Grouping {
    pub const ALL: [Self; 5] = [Self::Pane, Self::Task, Self::Project, Self::Model, Self::Day];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pane => "pane",
            Self::Task => "task",
            Self::Project => "project",
            Self::Model => "model",
            Self::Day => "day",
        }
    }
}

impl FromStr for Grouping {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL.into_iter().find(|by| by.as_str() == text).ok_or("give pane, task, project, model or day")
    }
}

/// `GET /usage`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct UsageReport {
    /// Days are oldest first. Otherwise the most costly come first.
    pub rows: Vec<UsageRow>,
    /// The day on which the built-in prices were taken.
    pub prices_of: String,
    /// Why these may not be all.
    pub gaps: Vec<String>,
}

impl UsageReport {
    /// Adds to the row of the same name and pane.
    pub fn add(&mut self, row: UsageRow) {
        match self.rows.iter_mut().rfind(|own| (own.pane, &own.name) == (row.pane, &row.name)) {
            Some(own) => own.usage += row.usage,
            None => self.rows.push(row),
        }
    }

    pub fn total(&self) -> Usage {
        let mut total = Usage::default();
        self.rows.iter().for_each(|row| total += row.usage);
        total
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct UsageRow {
    /// Empty for what is in no task or project.
    pub name: String,
    /// Only by pane. It may have been removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pane: Option<PaneId>,
    #[serde(flatten)]
    pub usage: Usage,
}

/// Such as `950`, `38k` or `1.2M`.
pub fn short_count(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..9950 => format!("{}.{}k", (count + 50) / 1000, (count + 50) % 1000 / 100),
        9950..999_500 => format!("{}k", (count + 500) / 1000),
        _ => {
            let tenths = count.saturating_add(50_000) / 100_000;
            format!("{}.{}M", tenths / 10, tenths % 10)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_price_is_never_zero_and_spreads_to_every_sum() {
        let known = |dollars: f64| Usage {
            cost_usd: Some(dollars.into()),
            known_cost_usd: dollars.into(),
            ..Usage::default()
        };
        let (mut sum, unknown) = (known(6.396), Usage { cost_usd: None, ..Usage::default() });
        assert_eq!([sum, known(0.001), unknown].map(|usage| usage.cost()), ["$6.40", "<$0.01", "unknown"]);
        sum += unknown;
        sum += known(1.0);
        assert_eq!((sum.cost_usd, sum.cost().as_str()), (None, "$7.40 + unknown"));
    }

    #[test]
    fn counts_are_rounded_to_a_few_digits() {
        assert_eq!(
            [950, 1250, 9960, 38_400, 999_600].map(short_count),
            ["950", "1.3k", "10k", "38k", "1.0M"]
        );
    }
}
