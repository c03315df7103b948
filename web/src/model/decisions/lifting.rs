//! Decides when a card floats over the whole page, so that it can always be read and answered.

use overpane_shared::pane::PaneId;

use super::OpenDecisions;
use crate::model::desk::Desk;
use crate::model::desk::tree::Rect;

/// In CSS pixels. A card does not fit in a smaller pane, by itself or above a compose box.
const LEAST_WIDTH: f64 = 340.0;
const LEAST_HEIGHT: (f64, f64) = (260.0, 320.0);

/// The pane whose card floats over the whole page, since some pane is too small for its own. The others' are
/// folded meanwhile, and the focus chooses among them. The stage is measured only if a card shows.
pub fn lifted(
    desk: &Desk,
    decisions: &OpenDecisions,
    has_compose_box: impl Fn(PaneId) -> bool,
    measure_stage: impl FnOnce() -> Rect,
) -> Option<PaneId> {
    let asks = |pane: &PaneId| decisions.top(*pane).is_some_and(|(slot, _)| !slot.is_folded());
    let asking: Vec<PaneId> = desk.shown().into_iter().filter(asks).collect();
    let (stage, arrangement) = (asking.first().map(|_| measure_stage())?, desk.arrange());
    let is_cramped = |pane: &PaneId| {
        let least = if has_compose_box(*pane) { LEAST_HEIGHT.1 } else { LEAST_HEIGHT.0 };
        arrangement.rect(*pane).is_some_and(|rect| {
            rect.width < 1.0 && rect.width * stage.width < LEAST_WIDTH || rect.height * stage.height < least
        })
    };
    let since = |pane: &PaneId| decisions.top(*pane).map(|(slot, _)| slot.decision.since.clone());
    let chosen = desk.layout.focus().filter(asks).or(asking.iter().copied().min_by_key(since));
    chosen.filter(|_| asking.iter().any(is_cramped))
}
