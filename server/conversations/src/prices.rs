//! What tokens cost: a built-in table with a date, and what the configuration adds to it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use overpane_base::bounded::Within;
use overpane_shared::usage::{Dollars, Usage};
use serde::Deserialize;

use crate::event::Counts;

#[derive(Deserialize)]
struct Table {
    date: String,
    models: BTreeMap<String, Price>,
}

static BUILT_IN: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("../prices.toml")).expect("the built-in prices are valid"));

/// The configuration's `[prices]`, by model.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Prices(BTreeMap<String, Price>);

/// Tokens of the cache cost as much as other input, unless they have a price of their own.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Price {
    input: Rate,
    output: Rate,
    cache_read: Option<Rate>,
    cache_write: Option<Rate>,
    cache_write_1h: Option<Rate>,
    /// In tokens.
    context: Option<Within<1, 1_000_000_000>>,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
struct Rate(f64);

impl TryFrom<f64> for Rate {
    type Error = String;

    fn try_from(dollars: f64) -> Result<Self, String> {
        let is_valid = (0.0..=100_000.0).contains(&dollars);
        is_valid
            .then_some(Self(dollars))
            .ok_or_else(|| format!("{dollars} is not between 0 and 100000 dollars for a million tokens"))
    }
}

impl Prices {
    pub fn date() -> &'static str {
        &BUILT_IN.date
    }

    pub(crate) fn usage(&self, model: &str, counts: Counts) -> Usage {
        let cost = self.find(model).map(|price| {
            let written = price.cache_write.unwrap_or(price.input);
            let for_an_hour = counts.cache_write_1h.min(counts.cache_write);
            let parts = [
                (counts.input, price.input),
                (counts.output, price.output),
                (counts.cache_read, price.cache_read.unwrap_or(price.input)),
                (counts.cache_write - for_an_hour, written),
                (for_an_hour, price.cache_write_1h.unwrap_or(written)),
            ];
            Dollars::from(parts.iter().map(|(tokens, Rate(rate))| *tokens as f64 * rate / 1e6).sum::<f64>())
        });
        Usage {
            input_tokens: counts.input,
            output_tokens: counts.output,
            cache_read_tokens: counts.cache_read,
            cache_write_tokens: counts.cache_write,
            cost_usd: cost,
            known_cost_usd: cost.unwrap_or_default(),
        }
    }

    pub(crate) fn context(&self, model: &str) -> Option<u64> {
        Some(self.find(model)?.context?.0.into())
    }

    /// By its whole name, or else without its provider and its date. A newer model never gets an older one's price.
    fn find(&self, model: &str) -> Option<&Price> {
        let bare = model.rsplit('/').next().unwrap_or(model);
        let is_date = |end: &str| {
            end.starts_with("-20") && end.bytes().skip(1).all(|byte| byte.is_ascii_digit() || byte == b'-')
        };
        let undated = ["-20250101".len(), "-2025-01-01".len()].into_iter().find_map(|length| {
            let (name, end) = bare.split_at_checked(bare.len().checked_sub(length)?)?;
            is_date(end).then_some(name)
        });
        let names = [model, bare, undated.unwrap_or(bare)];
        [&self.0, &BUILT_IN.models]
            .into_iter()
            .find_map(|table| names.iter().find_map(|name| table.get(*name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNTS: Counts =
        Counts { input: 1851, output: 89, cache_read: 453, cache_write: 73, cache_write_1h: 0 };

    #[test]
    fn a_model_is_found_with_a_provider_or_a_date_and_never_by_a_likeness() {
        let cost = |model| Prices::default().usage(model, COUNTS).cost_usd;
        assert_eq!(cost("claude-opus-5-6"), Some(0.0096396.into()));
        assert_eq!(
            [cost("anthropic/claude-opus-5-6-20261101"), cost("claude-opus-5-6-2026-11-01")],
            [cost("claude-opus-5-6"); 2]
        );
        assert_eq!([cost("claude-opus-5-7"), cost("gpt-5-next"), cost("")], [None; 3]);
    }

    #[test]
    fn the_configuration_adds_prices_and_replaces_them() {
        let own: Prices =
            toml::from_str("local = { input = 0, output = 0 }\ngpt-5 = { input = 1000, output = 0 }")
                .unwrap();
        assert_eq!(["local", "gpt-5"].map(|model| own.usage(model, COUNTS).cost()), ["$0.00", "$2.38"]);
        assert!(toml::from_str::<Prices>("a = { input = -1, output = nan }").is_err());
    }
}
