//! Loads as words and as graphs.

use overpane_shared::activity::{PaneActivity, Port, Resources};
use overpane_shared::pane::PaneId;

/// A graph's box. Its samples fill the width, the newest at the right.
pub const GRAPH: (f32, f32) = (100.0, 20.0);

pub fn percent(cpu: f32) -> String {
    if cpu < 9.95 { format!("{cpu:.1}%") } else { format!("{cpu:.0}%") }
}

pub fn bytes(count: u64) -> String {
    match count as f64 / f64::from(1 << 20) {
        mebibytes if mebibytes < 999.5 => format!("{mebibytes:.0} MiB"),
        mebibytes => format!("{:.1} GiB", mebibytes / 1024.0),
    }
}

/// The `points` of a line. The box's top stands for `least_top`, or for the highest value if that is more.
pub fn line(values: &[f32], least_top: f32) -> String {
    let top = values.iter().copied().fold(least_top.max(f32::MIN_POSITIVE), f32::max);
    // One sample alone would draw nothing.
    let values = values.repeat(if values.len() == 1 { 2 } else { 1 });
    let step = GRAPH.0 / (values.len().max(2) - 1) as f32;
    let point =
        |(at, value): (usize, &f32)| format!("{:.1},{:.1}", at as f32 * step, GRAPH.1 * (1.0 - value / top));
    let points = values.iter().enumerate().map(point);
    points.collect::<Vec<_>>().join(" ")
}

/// Lists each port once, and whether another machine could reach it.
pub fn ports(listened: &[Port]) -> Vec<(u16, bool)> {
    let same = listened.chunk_by(|one, next| one.port == next.port);
    same.map(|same| (same[0].port, same.iter().any(|each| !each.address.is_loopback()))).collect()
}

/// The busiest first when the view opens. After that a row keeps its place, and a new one goes to the end.
pub fn in_order<'a>(activity: &'a Resources, order: &mut Vec<PaneId>) -> Vec<&'a PaneActivity> {
    let mut new: Vec<_> = activity.panes.iter().filter(|used| !order.contains(&used.pane)).collect();
    new.sort_by_key(|used| std::cmp::Reverse((used.usage.cpu as u32, used.usage.memory)));
    order.extend(new.iter().map(|used| used.pane));
    order.iter().filter_map(|pane| activity.panes.iter().find(|used| used.pane == *pane)).collect()
}

#[cfg(test)]
mod tests {
    use overpane_shared::activity::Usage;

    use super::*;

    #[test]
    fn figures_are_short() {
        assert_eq!([0.04, 9.96, 250.4].map(percent), ["0.0%", "10%", "250%"]);
        assert_eq!([3 << 20, 1000 << 20, 5 << 29].map(bytes), ["3 MiB", "1.0 GiB", "2.5 GiB"]);
    }

    #[test]
    fn a_graph_fills_its_box_and_stays_in_it() {
        assert_eq!(line(&[50.0], 100.0), "0.0,10.0 100.0,10.0");
        assert_eq!(line(&[0.0, 200.0, 100.0], 100.0), "0.0,20.0 50.0,0.0 100.0,10.0");
        assert_eq!(line(&[0.0, 0.0], 0.0), "0.0,20.0 100.0,20.0");
    }

    #[test]
    fn rows_do_not_move_under_the_pointer() {
        let mut order = Vec::new();
        let mut shown = |loads: &[f32]| {
            let used = |(cpu, id): (&f32, u32)| PaneActivity {
                pane: PaneId(id),
                usage: Usage { cpu: *cpu, ..Usage::default() },
                processes: Vec::new(),
            };
            let activity =
                Resources { panes: loads.iter().zip(1..).map(used).collect(), ..Resources::default() };
            in_order(&activity, &mut order).iter().map(|used| used.pane.0).collect::<Vec<_>>()
        };
        assert_eq!(shown(&[1.0, 90.0]), [2, 1]);
        assert_eq!(shown(&[90.0, 1.0, 99.0]), [2, 1, 3]);
    }
}
