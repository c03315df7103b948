//! The mouse: reports to a program that wants them, or else selection, links and the scrollbar.

use gloo_timers::callback::Timeout;
use overpane_shared::keys::Mods;
use overpane_shared::modes::MouseMode;
use overpane_shared::mouse::{Button, Gesture, encode};
use overpane_shared::pane::PaneId;
use wasm_bindgen::JsCast;
use web_sys::{MouseEvent, Node};

use crate::dom;
use crate::model::terminal::links::Link;
use crate::model::terminal::local;
use crate::model::terminal::selection::{Selection, Unit};
use crate::terminal::Report;
use crate::terminal::state::State;

const EDGE_SCROLL_MS: u32 = 40;

pub(super) enum Drag {
    /// The timer scrolls on while the pointer rests beyond an edge.
    Selecting {
        place: (f64, f64),
        timer: Option<Timeout>,
    },
    Reporting(Button),
    /// Holding the scrollbar's thumb this many CSS pixels from its top.
    Thumb(f64),
}

fn mods(event: &MouseEvent) -> Mods {
    super::mods(event.shift_key(), event.alt_key(), event.ctrl_key(), event.meta_key())
}

impl State {
    /// Where the pointer is, in columns and rows from the pane's first cell.
    pub(super) fn place(&self, id: PaneId, event: &MouseEvent) -> Option<(f64, f64)> {
        self.locate(id, (event.client_x().into(), event.client_y().into()))
    }

    pub(super) fn locate(&self, id: PaneId, (x, y): (f64, f64)) -> Option<(f64, f64)> {
        let ratio = self.display.viewport.ratio;
        let placement = self.panes.get(&id)?.placement(self.display.metrics, ratio)?;
        Some(placement.locate(x * ratio, y * ratio))
    }

    /// Shift keeps the mouse for the person. So does a scrolled view, whose rows are not the program's.
    pub(super) fn program_has_mouse(&self, id: PaneId, event: &MouseEvent) -> bool {
        let wants = self
            .panes
            .get(&id)
            .is_some_and(|pane| pane.modes().mouse != MouseMode::Off && !pane.view.is_scrolled());
        wants && !event.shift_key()
    }

    pub(super) fn report_mouse(&mut self, id: PaneId, gesture: Gesture, event: &MouseEvent) -> Option<()> {
        let (place, pane) = (self.place(id, event)?, self.panes.get_mut(&id)?);
        let (cell, head) = (pane.view.spot(place).cell, pane.view.buffer.head());
        let (col, row) = (cell.col.min(head.size.cols() - 1), cell.line.since(head.top).max(0) as u16);
        let moved = self.input.reported_cell.replace((col, row)) != Some((col, row));
        if moved || !matches!(gesture, Gesture::Drag(_) | Gesture::Move) {
            let bytes = encode(gesture, col, row, mods(event), &pane.modes());
            self.send_report(id, bytes);
        }
        Some(())
    }

    pub(super) fn pressed(&mut self, id: PaneId, event: &MouseEvent) {
        // The browser would take the focus from the hidden input.
        event.prevent_default();
        // A finger's press comes here only from a button, which is to call up no keyboard.
        if dom::is_touch() && super::touch::is_on_button(event) {
            return;
        }
        self.input.touch.settle();
        self.focus(id);
        self.input.key_has_pasted = None;
        let button = match event.button() {
            0 => Button::Left,
            1 => Button::Middle,
            2 => Button::Right,
            _ => return,
        };
        if self.input.drag.is_none() || button == Button::Left {
            self.input.drag = self.begin_drag(id, button, event).map(|drag| (id, drag));
        }
    }

    fn begin_drag(&mut self, id: PaneId, button: Button, event: &MouseEvent) -> Option<Drag> {
        let (place, pane) = (self.place(id, event)?, self.panes.get(&id)?);
        let (overlay, spot) = (&pane.mount.as_ref()?.overlay, pane.view.spot(place));
        let target = event.target().map(JsCast::unchecked_into::<Node>);
        if overlay.to_bottom.contains(target.as_ref()) {
            return None;
        }
        if button == Button::Left && overlay.track.contains(target.as_ref()) {
            let thumb = overlay.thumb.get_bounding_client_rect();
            let grip = Some(f64::from(event.client_y()) - thumb.top())
                .filter(|grip| (0.0..thumb.height()).contains(grip));
            let grip = grip.unwrap_or(thumb.height() / 2.0);
            self.move_thumb(id, grip, event);
            return Some(Drag::Thumb(grip));
        }
        let opens =
            button == Button::Left && if self.input.is_mac() { event.meta_key() } else { event.ctrl_key() };
        if let Some(link) = Link::at(spot.cell, &pane.view.buffer).filter(|link| opens && link.may_open()) {
            self.open_link(id, link);
            return None;
        }
        if self.program_has_mouse(id, event) {
            self.change_view(id, |view| view.selection = None);
            self.report_mouse(id, Gesture::Press(button), event);
            return Some(Drag::Reporting(button));
        }
        if button != Button::Left {
            self.offer_input(id, event);
            return None;
        }
        let extends = event.shift_key() && event.detail() < 2 && pane.modes().mouse == MouseMode::Off;
        let unit = match event.detail() {
            2 => Unit::Word,
            3.. => Unit::Line,
            _ if event.alt_key() && pane.view.window.is_none() => Unit::Block,
            _ => Unit::Character,
        };
        self.change_view(id, |view| {
            view.selecting = true;
            view.forget_unseen_guesses();
            match view.selection.as_mut().filter(|_| extends) {
                Some(selection) => selection.extend(spot, &view.buffer),
                None => view.selection = Some(Selection::begin(unit, spot, &view.buffer)),
            }
        });
        Some(Drag::Selecting { place, timer: None })
    }

    pub(super) fn open_link(&mut self, id: PaneId, link: Link) {
        match link.file {
            Some(file) => self.report(Report::File(id, file)),
            None if local::parts(&link.target).is_some() => {
                self.report(Report::LocalAddress(id, link.target))
            }
            None => self.later(move |_| crate::dom::open_tab(&link.target)),
        }
    }

    /// Readies the browser's own menu, and its paste on a middle click. Copy is offered only for selected text.
    fn offer_input(&mut self, id: PaneId, event: &MouseEvent) -> Option<()> {
        self.empty_box(id);
        let pane = self.panes.get_mut(&id)?;
        let mount = pane.mount.as_mut()?;
        mount.overlay.offer_input_at(event.client_x().into(), event.client_y().into());
        let input = mount.overlay.input.clone();
        let text = if pane.view.selection.is_some() && event.button() != 1 { " " } else { "" };
        // A new value may end a composition, whose event comes back here.
        self.later(move |_| {
            input.set_value(text);
            let _ = input.set_selection_range(0, 1);
        });
        Some(())
    }

    pub(super) fn menu_asked(&mut self, id: PaneId, event: &MouseEvent) {
        if self.program_has_mouse(id, event) || self.is_touched() {
            event.prevent_default();
        } else {
            // Where the menu waits for the release, the input may have gone back to the cursor.
            self.offer_input(id, event);
        }
    }

    pub(super) fn hovered(&mut self, id: PaneId, event: &MouseEvent) {
        if self.input.drag.is_some() {
            return self.point_at(id, None);
        }
        if self.program_has_mouse(id, event) {
            self.report_mouse(id, Gesture::Move, event);
        }
        let size = self.panes.get(&id).map(|pane| pane.view.buffer.head().size).unwrap_or_default();
        let on_grid = |(x, y): &(f64, f64)| {
            (0.0..size.cols().into()).contains(x) && (0.0..size.rows().into()).contains(y)
        };
        self.point_at(id, self.place(id, event).filter(on_grid));
    }

    pub(super) fn point_at(&mut self, id: PaneId, place: Option<(f64, f64)>) {
        let Some(pane) = self.panes.get_mut(&id) else { return };
        let Some(mount) = &mut pane.mount else { return };
        let entered = std::mem::replace(&mut mount.pointer, place).is_none() && place.is_some();
        let link = place.and_then(|place| Link::at(pane.view.spot(place).cell, &pane.view.buffer));
        if link != mount.link {
            self.redraw(id);
        } else if entered {
            self.unsettle(id);
        }
    }

    pub(super) fn dragged(&mut self, event: &MouseEvent) {
        match self.input.drag {
            None => {}
            // The release went to another window.
            Some(_) if event.buttons() == 0 => self.end_drag(event),
            Some((id, Drag::Reporting(button))) => _ = self.report_mouse(id, Gesture::Drag(button), event),
            Some((id, Drag::Thumb(grip))) => _ = self.move_thumb(id, grip, event),
            Some((id, Drag::Selecting { .. })) => {
                self.place(id, event).into_iter().for_each(|place| self.select_to(id, place))
            }
        }
    }

    pub(super) fn select_to(&mut self, id: PaneId, place: (f64, f64)) {
        self.change_view(id, |view| {
            let spot = view.spot(place);
            view.selection.iter_mut().for_each(|selection| selection.extend(spot, &view.buffer));
        });
        if let Some((_, Drag::Selecting { place: latest, timer })) = &mut self.input.drag {
            *latest = place;
            timer.get_or_insert_with(|| self.handle.after(EDGE_SCROLL_MS, Self::scroll_at_edge));
        }
    }

    /// The further beyond the edge, the faster.
    fn scroll_at_edge(&mut self) {
        let Some((id, Drag::Selecting { place, timer })) = &mut self.input.drag else { return };
        *timer = None;
        let (id, place) = (*id, *place);
        let height = self.panes.get(&id).map_or(f64::INFINITY, |pane| pane.view.height());
        let beyond = place.1.min(0.0).floor() + (place.1 - height).max(0.0).ceil();
        if beyond != 0.0 {
            self.change_view(id, |view| _ = view.scroll_by(beyond));
            self.select_to(id, place);
        }
    }

    fn move_thumb(&mut self, id: PaneId, grip: f64, event: &MouseEvent) -> Option<()> {
        let overlay = &self.mount_of(id)?.overlay;
        let track = overlay.track.get_bounding_client_rect();
        let travel = (track.height() - overlay.thumb.get_bounding_client_rect().height()).max(1.0);
        self.change_view(id, |view| {
            view.scroll_to((f64::from(event.client_y()) - grip - track.top()) / travel)
        });
        Some(())
    }

    pub(super) fn released(&mut self, event: &MouseEvent) {
        if event.buttons() == 0 {
            self.end_drag(event);
        }
    }

    fn end_drag(&mut self, event: &MouseEvent) {
        match self.input.drag.take() {
            Some((id, Drag::Reporting(button))) => {
                // On Linux, the middle button's release would paste as well.
                event.prevent_default();
                self.report_mouse(id, Gesture::Release(button), event);
            }
            Some((id, Drag::Selecting { .. })) => self.change_view(id, |view| {
                view.selecting = false;
                view.selection.take_if(|selection| selection.is_empty());
            }),
            _ => {}
        }
    }
}
