//! The agents' tokens and their estimated cost, on all hosts.

use overpane_shared::usage::{Grouping, Usage, UsageReport, UsageRow, short_count};
use yew::prelude::*;

use super::Modal;
use crate::connection::conversations;
use crate::dom;
use crate::model::conversation::spending::{Bar, chart};
use crate::views::answer::{answered, use_answer};
use crate::views::app::Msg;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{choice, failure};

const DAY: u64 = 24 * 3600;
const SPANS: [(&str, Option<u64>); 4] =
    [("24 hours", Some(DAY)), ("7 days", Some(7 * DAY)), ("30 days", Some(30 * DAY)), ("All", None)];

#[component]
pub fn SpendingView() -> Html {
    let (desk, send) = (use_desk(), use_send());
    let (by, seconds) = (use_state(Grouping::default), use_state(|| SPANS[1].1));
    // It follows the end of each turn, not each request.
    let turns: u64 =
        desk.panes().iter().filter_map(|pane| pane.agent.as_ref()).map(|agent| agent.revision).sum();
    let (grouping, span) = (*by, *seconds);
    let (reports, again) = use_answer((grouping, span, turns), async move || {
        Ok((
            conversations::usage(Grouping::Day, span).await?,
            grouping,
            conversations::usage(grouping, span).await?,
        ))
    });
    let spans = SPANS.map(|(label, own)| {
        let seconds = seconds.setter();
        choice(label, own == span, Callback::from(move |_| seconds.set(own)))
    });
    let groupings = Grouping::ALL.map(|own| {
        let by = by.setter();
        choice(&format!("By {}", own.as_str()), own == grouping, Callback::from(move |_| by.set(own)))
    });
    let name = |row: &UsageRow, by: Grouping| match row.pane {
        Some(id) if desk.pane(id).is_some() => html! {
            <button type="button" class="name" onclick={send.reform(move |_| Msg::Show(id))}>{&row.name}</button>
        },
        Some(_) => html! { <>{&row.name}<span class="aside">{" (removed)"}</span></> },
        None if row.name.is_empty() => html! { <span class="aside">{format!("No {}", by.as_str())}</span> },
        None => row.name.clone().into(),
    };
    html! {
        <Modal key="spending" class="spending" label="Tokens and cost">
            <nav class="choices">{for spans}</nav>
            {answered(&reports, &again, |(days, by, report)| html! {
                <>
                    {for report.gaps.iter().map(|gap| failure(Some(gap)))}
                    if report.rows.is_empty() {
                        <p class="aside">{"No agent has made a request in this time."}</p>
                    } else {
                        <p class="total">{report.total().describe()}</p>
                        {by_day(days)}
                        <div class="choices">{for groupings}</div>
                        <table>
                            <tr><th>{"Name"}</th><th>{"Input"}</th><th>{"Output"}</th><th>{"Cache read"}</th><th>{"Cache write"}</th><th>{"Cost"}</th></tr>
                            {for report.rows.iter().map(|row| line(name(row, *by), row.usage))}
                        </table>
                    }
                    <p class="aside">{format!("Costs are estimates at the API's prices of {}. A subscription is billed otherwise.", report.prices_of)}</p>
                </>
            })}
        </Modal>
    }
}

fn line(name: Html, usage: Usage) -> Html {
    let counts = usage
        .by_kind()
        .map(|(_, tokens)| html! { <td title={tokens.to_string()}>{short_count(tokens)}</td> });
    html! { <tr><td>{name}</td>{for counts}<td>{usage.cost()}</td></tr> }
}

fn by_day(days: &UsageReport) -> Html {
    let Some(chart) = chart(&days.rows, |day| dom::parse_time(day) / (DAY * 1000)) else {
        return Html::default();
    };
    let words = |row: &UsageRow| format!("{}: {}", row.name, row.usage.describe());
    let bar = |Bar { place, height, row }: &Bar| {
        let height = (height * 100.0).max(1.0);
        html! {
            <rect x={format!("{place}.1")} width="0.8" y={(100.0 - height).to_string()} height={height.to_string()}>
                <title>{words(row)}</title>
            </rect>
        }
    };
    let highest = chart
        .bars
        .iter()
        .find(|bar| bar.height >= 1.0)
        .map(|bar| format!(". The most was on {}", words(bar.row)));
    let last = days.rows.last().map_or("", |row| &row.name);
    let caption = format!(
        "{} by day, for {} days to {last}",
        if chart.is_cost { "Cost" } else { "Tokens" },
        chart.days
    );
    html! {
        <figure>
            <svg role="img" aria-label={caption.clone()} viewBox={format!("0 0 {} 100", chart.days)} preserveAspectRatio="none">
                {for chart.bars.iter().map(bar)}
            </svg>
            <figcaption class="aside">{caption}{highest}{"."}</figcaption>
        </figure>
    }
}
