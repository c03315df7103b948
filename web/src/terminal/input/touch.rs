//! Fingers on a terminal: they tap, scroll, pan, pinch and select.

use gloo_events::EventListener;
use gloo_render::{AnimationFrame, request_animation_frame};
use gloo_timers::callback::Timeout;
use overpane_shared::mouse::{Button, Gesture};
use overpane_shared::pane::PaneId;
use wasm_bindgen::JsCast;
use web_sys::{Element, Event, PointerEvent};

use super::pointer::Drag;
use super::touch_menu::TouchMenu;
use crate::dom::steady_now;
use crate::model::terminal::magnifier::Magnifier;
use crate::model::terminal::selection::{Selection, Unit};
use crate::model::touch::fingers::{Finger, Fingers, HOLD_MS, Place, Step};
use crate::model::touch::momentum::Momentum;
use crate::terminal::Report;
use crate::terminal::state::{Handle, State};

#[derive(Default)]
pub struct Touch {
    fingers: Fingers,
    /// Where the gesture began. Fingers on other panes are ignored until it ends.
    pane: Option<PaneId>,
    hold: Option<Timeout>,
    momentum: Option<AnimationFrame>,
    /// The columns and rows between the fingers, and the scale, as the pinch began.
    pinch: Option<(Place, f64)>,
    pub(super) menu: Option<TouchMenu>,
}

impl Touch {
    /// Must be called when the person types, or the pane goes away.
    pub fn settle(&mut self) {
        (self.momentum, self.menu) = (None, None);
    }
}

pub fn listen(handle: &Handle, id: PaneId, root: &Element) -> Vec<EventListener> {
    let pointer = |name| handle.listen(root, name, move |state, event| state.touched(id, event));
    let mut listeners = Vec::from(["pointerdown", "pointermove", "pointerup", "pointercancel"].map(pointer));
    // Or the browser would make gestures of its own of them, and follow a tap with a mouse's events.
    // `touch-action` will not do: with it, Chromium follows a flick with an unseen one that swallows the next tap.
    listeners.extend(["touchstart", "touchmove", "touchend"].map(|name| {
        handle.listen(root, name, |_, event: &Event| {
            if event.cancelable() && !is_on_button(event) {
                event.prevent_default();
            }
        })
    }));
    listeners
}

pub fn is_on_button(event: &Event) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    target.is_some_and(|target| matches!(target.closest("button"), Ok(Some(_))))
}

impl State {
    /// Android asks for its own menu in the middle of a long press.
    pub(super) fn is_touched(&self) -> bool {
        self.input.touch.fingers.are_down()
    }

    fn touched(&mut self, id: PaneId, event: &PointerEvent) {
        if event.pointer_type() != "touch" || is_on_button(event) {
            return;
        }
        let (touch, kind) = (&mut self.input.touch, event.type_());
        // The first finger. Any before it was on a pane that has gone, and was never lifted.
        if kind == "pointerdown" && event.is_primary() {
            (touch.fingers, touch.pane, touch.pinch) = (Fingers::default(), Some(id), None);
        } else if touch.pane != Some(id) {
            return;
        }
        let place = (event.client_x().into(), event.client_y().into());
        let finger = Finger { id: event.pointer_id(), place, time: event.time_stamp() };
        let step = match kind.as_str() {
            "pointerdown" => {
                let event = event.clone();
                touch.hold = Some(self.handle.after(HOLD_MS, move |state| {
                    state.input.touch.fingers.wait().and_then(|step| state.take_step(id, step, &event));
                }));
                touch.fingers.press(finger, touch.momentum.take().is_some())
            }
            "pointermove" => touch.fingers.slide(finger),
            _ => touch.fingers.lift(finger, kind == "pointerup"),
        };
        step.and_then(|step| self.take_step(id, step, event));
    }

    fn take_step(&mut self, id: PaneId, step: Step, event: &PointerEvent) -> Option<()> {
        let had_menu = !matches!(step, Step::Drag(_) | Step::Flick(_) | Step::Hold(_))
            && self.input.touch.menu.take().is_some();
        if !matches!(step, Step::Select(_)) && self.input.drag.take().is_some() {
            self.change_view(id, |view| view.selecting = false);
        }
        match step {
            Step::Tap => {
                self.change_view(id, |view| view.selection = None);
                if !had_menu {
                    self.tap(id, event);
                }
            }
            Step::Hold(at) => {
                let place = self.locate(id, at)?;
                self.change_view(id, |view| {
                    view.selecting = true;
                    view.forget_unseen_guesses();
                    view.selection = Some(Selection::begin(Unit::Word, view.spot(place), &view.buffer));
                });
                self.input.drag = Some((id, Drag::Selecting { place, timer: None }));
            }
            Step::Select(at) => self.select_to(id, self.locate(id, at)?),
            Step::Selected => self.open_touch_menu(id, event)?,
            Step::Drag(by) => _ = self.slide(id, by, event),
            Step::Flick(momentum) => self.momentum(id, momentum, steady_now(), event.clone()),
            Step::Pinch(middle, factor) => self.pinch(id, middle, factor)?,
            Step::Pinched => self.end_pinch(id)?,
        }
        Some(())
    }

    fn tap(&mut self, id: PaneId, event: &PointerEvent) {
        self.focus(id);
        if self.program_has_mouse(id, event) {
            self.report_mouse(id, Gesture::Press(Button::Left), event);
            self.report_mouse(id, Gesture::Release(Button::Left), event);
        }
    }

    /// Pans a magnified terminal as far as it goes, and scrolls by the rest. Says whether more could move.
    fn slide(&mut self, id: PaneId, (x, y): Place, event: &PointerEvent) -> Option<bool> {
        let (metrics, ratio) = (self.display.metrics, self.display.viewport.ratio);
        let pane = self.panes.get_mut(&id)?;
        let (before, by) = (pane.placement(metrics, ratio)?, (x * ratio, y * ratio));
        let rest = pane.pan(by, metrics, ratio).unwrap_or(by.1);
        let panned = pane.placement(metrics, ratio) != Some(before);
        self.redraw(id);
        Some(self.turn_wheel(id, (0.0, -rest / f64::from(before.metrics.height)), event) || panned)
    }

    fn momentum(&mut self, id: PaneId, mut momentum: Momentum, since: f64, event: PointerEvent) {
        let handle = self.handle.clone();
        self.input.touch.momentum = Some(request_animation_frame(move |_| {
            handle.with(|state| {
                let time = steady_now().max(since + 1.0);
                state.input.touch.momentum = None;
                if momentum.step(time - since).and_then(|by| state.slide(id, by, &event)) == Some(true) {
                    state.momentum(id, momentum, time, event);
                }
            });
        }));
    }

    fn pinch(&mut self, id: PaneId, (x, y): Place, factor: f64) -> Option<()> {
        let (metrics, ratio) = (self.display.metrics, self.display.viewport.ratio);
        let (pane, at) = (self.panes.get_mut(&id)?, (x * ratio, y * ratio));
        let shown = pane.placement(metrics, ratio)?;
        let first = (shown.locate(at.0, at.1), f64::from(shown.metrics.width) / f64::from(metrics.width));
        let (place, scale) = *self.input.touch.pinch.get_or_insert(first);
        pane.magnifier = Some(Magnifier::holding(place, at, scale * factor, pane.subject(metrics, ratio)?));
        self.redraw(id);
        Some(())
    }

    /// A driver's font takes the new size. Anyone else keeps the magnifier, unless the whole terminal fits without.
    fn end_pinch(&mut self, id: PaneId) -> Option<()> {
        self.input.touch.pinch = None;
        self.redraw(id);
        let (metrics, ratio) = (self.display.metrics, self.display.viewport.ratio);
        let pane = self.panes.get_mut(&id)?;
        let (magnified, magnifier) = (pane.placement(metrics, ratio)?, pane.magnifier.take()?);
        if !pane.will_fit() && !pane.subject(metrics, ratio)?.fits_legibly() {
            pane.magnifier = Some(magnifier);
        } else if !pane.will_fit() {
            pane.magnifier = (magnified.metrics.width > pane.placement(metrics, ratio)?.metrics.width)
                .then_some(magnifier);
        } else {
            self.report(Report::FontSize(
                (f64::from(self.appearance.font_size) * magnifier.scale).round() as u8
            ));
        }
        Some(())
    }
}
