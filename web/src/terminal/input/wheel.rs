//! The wheel: it scrolls history, or is handed to a program that fills the screen.

use overpane_shared::keys::{Key, KeyPress, Mods, encode};
use overpane_shared::modes::ModeFlags;
use overpane_shared::mouse::{Button, Gesture};
use overpane_shared::pane::PaneId;
use web_sys::{MouseEvent, WheelEvent};

use crate::terminal::state::State;

/// Programs scroll about this many lines for each report.
const LINES_PER_REPORT: f64 = 3.0;

impl State {
    pub(super) fn wheel(&mut self, id: PaneId, event: &WheelEvent) {
        // With Ctrl it zooms the page, and a pinch on a touchpad comes the same way.
        let Some((across, down)) = self.wheel_cells(id, event).filter(|_| !event.ctrl_key()) else { return };
        event.prevent_default();
        let rest = self.pan_by_wheel(id, (across, down)).unwrap_or((across, down));
        self.turn_wheel(id, rest, event);
    }

    /// Pans a screen that does not fit, and gives back what is left to scroll.
    fn pan_by_wheel(&mut self, id: PaneId, (across, down): (f64, f64)) -> Option<(f64, f64)> {
        let (metrics, ratio) = (self.display.metrics, self.display.viewport.ratio);
        let pane = self.panes.get_mut(&id)?;
        let row = f64::from(pane.placement(metrics, ratio)?.metrics.height);
        let rest = pane.pan((-across * row, -down * row), metrics, ratio)?;
        self.redraw(id);
        Some((0.0, -rest / row))
    }

    /// By columns and rows, at the event's place. Says whether that moved the view or went to the program.
    pub(super) fn turn_wheel(&mut self, id: PaneId, (across, down): (f64, f64), event: &MouseEvent) -> bool {
        let modes = self.modes(id);
        let reports = self.program_has_mouse(id, event);
        if !reports && !modes.flags.contains(ModeFlags::ALT_SCROLL) {
            // With Shift held, browsers turn the wheel sideways.
            let lines = if event.shift_key() && down == 0.0 { across } else { down };
            let mut moved = false;
            self.change_view(id, |view| moved = view.scroll_by(lines));
            return moved;
        }
        let (across, down) = if across.abs() > down.abs() { (across, 0.0) } else { (0.0, down) };
        let (across, down) = (self.input.wheel.0 + across, self.input.wheel.1 + down);
        self.input.wheel = (across.fract(), down.fract());
        if !reports {
            let arrow = KeyPress::new(if down < 0.0 { Key::Up } else { Key::Down }, Mods::empty());
            self.send_report(id, encode(&arrow, &modes).repeat(down.abs() as usize));
            return true;
        }
        let axes =
            [(across, Button::WheelLeft, Button::WheelRight), (down, Button::WheelUp, Button::WheelDown)];
        for (cells, back, forth) in axes {
            for _ in 0..(cells.trunc().abs() / LINES_PER_REPORT).ceil() as usize {
                self.report_mouse(id, Gesture::Press(if cells < 0.0 { back } else { forth }), event);
            }
        }
        true
    }

    /// How far it turned each way, in rows.
    fn wheel_cells(&self, id: PaneId, event: &WheelEvent) -> Option<(f64, f64)> {
        let (pane, ratio) = (self.panes.get(&id)?, self.display.viewport.ratio);
        // Read before the mode: Firefox then gives pixels.
        let (x, y) = (event.delta_x(), event.delta_y());
        let unit = match event.delta_mode() {
            WheelEvent::DOM_DELTA_LINE => 1.0,
            WheelEvent::DOM_DELTA_PAGE => pane.view.height(),
            _ => ratio / f64::from(pane.placement(self.display.metrics, ratio)?.metrics.height),
        };
        Some((x * unit, y * unit))
    }
}
