//! The chart of what each day has cost.

use overpane_shared::usage::UsageRow;

/// The chart is no narrower, so that a first day is not one wide slab, and reaches no further back.
const DAYS: std::ops::RangeInclusive<u64> = 7..=120;

#[derive(Debug, PartialEq)]
pub struct Chart<'a> {
    /// The bars are dollars. Where a price is unknown they are tokens, so that no day looks cheap.
    pub is_cost: bool,
    pub days: u64,
    pub bars: Vec<Bar<'a>>,
}

#[derive(Debug, PartialEq)]
pub struct Bar<'a> {
    /// From 0, at the left.
    pub place: u64,
    /// As a part of the highest.
    pub height: f64,
    pub row: &'a UsageRow,
}

/// `rows` are days, oldest first. `number` counts a day from any fixed one.
pub fn chart(rows: &[UsageRow], number: impl Fn(&str) -> u64) -> Option<Chart<'_>> {
    let (first, last) = (number(&rows.first()?.name), number(&rows.last()?.name));
    let days = (last.saturating_sub(first) + 1).clamp(*DAYS.start(), *DAYS.end());
    let placed = rows.iter().filter_map(|row| Some(((number(&row.name) + days).checked_sub(last + 1)?, row)));
    let placed: Vec<(u64, &UsageRow)> = placed.collect();
    let is_cost = placed.iter().all(|(_, row)| row.usage.cost_usd.is_some());
    let value =
        |row: &UsageRow| if is_cost { row.usage.known_cost_usd.into() } else { row.usage.tokens() as f64 };
    let most = placed.iter().map(|(_, row)| value(row)).fold(f64::MIN_POSITIVE, f64::max);
    let bars = placed.into_iter().map(|(place, row)| Bar { place, height: value(row) / most, row }).collect();
    Some(Chart { is_cost, days, bars })
}

#[cfg(test)]
mod tests {
    use overpane_shared::usage::Usage;

    use super::*;

    #[test]
    fn a_day_of_rest_is_a_gap_and_an_unknown_price_turns_the_bars_into_tokens() {
        let day = |name: &str, input_tokens, cost: Option<f64>| {
            let (cost_usd, known_cost_usd) = (cost.map(Into::into), cost.unwrap_or(0.0).into());
            UsageRow {
                name: name.to_owned(),
                pane: None,
                usage: Usage { input_tokens, cost_usd, known_cost_usd, ..Usage::default() },
            }
        };
        let bars = |rows: &[UsageRow]| {
            let chart = chart(rows, |name| name.parse().unwrap()).unwrap();
            (chart.is_cost, chart.bars.iter().map(|bar| (bar.place, bar.height)).collect::<Vec<_>>())
        };
        assert_eq!(
            bars(&[day("10", 1, Some(4.0)), day("12", 2, Some(1.0))]),
            (true, vec![(4, 1.0), (6, 0.25)])
        );
        assert_eq!(bars(&[day("10", 1, Some(4.0)), day("12", 2, None)]), (false, vec![(4, 0.5), (6, 1.0)]));
    }
}
