//! One pane on this page: its view, and its box while it has one.

use gloo_events::EventListener;
use overpane_shared::modes::Modes;
use overpane_shared::pane::PaneId;
use overpane_shared::socket::Request;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{HtmlElement, ResizeObserver};

use super::input;
use super::overlay::Overlay;
use super::state::State;
use crate::model::terminal::driving::Driving;
use crate::model::terminal::framing::Framing;
use crate::model::terminal::links::Link;
use crate::model::terminal::magnifier::{Magnifier, Subject};
use crate::model::terminal::metrics::{Metrics, Placement, Rect};
use crate::model::terminal::scene::Scene;
use crate::model::terminal::view::View;

#[derive(Default)]
pub struct Pane {
    pub view: View,
    pub driving: Driving,
    pub mount: Option<Mount>,
    pub magnifier: Option<Magnifier>,
    /// It has no process.
    pub stopped: bool,
    pub watched: bool,
    pub progress: Progress,
    /// It is watched at a preview's slower pace instead.
    pub previewed: bool,
    /// Input has gone out since the last frame, so the next is drawn without waiting.
    pub awaits_echo: bool,
    /// The selection is to be copied once all its rows are here.
    pub awaits_copy: bool,
    pub last_frame_at: f64,
    /// Whether the page was last told that the pane could be made to fit.
    pub offers_fit: bool,
}

/// How far the first frame of the present watch has come.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Progress {
    #[default]
    Asked,
    Arrived,
    Drawn,
}

pub struct Mount {
    pub overlay: Overlay,
    pub outer: Rect,
    pub focused: bool,
    /// What is on the page now.
    pub drawn: Option<Scene>,
    /// Its scene may differ from what was drawn.
    pub dirty: bool,
    /// It was drawn, and the work that can wait has yet to catch up.
    pub unsettled: bool,
    /// Where the pointer rests, in columns and rows, and the link there.
    pub pointer: Option<(f64, f64)>,
    pub link: Option<Link>,
    listeners: Vec<EventListener>,
    observer: Option<ResizeObserver>,
    _on_resize: Closure<dyn Fn()>,
}

impl Pane {
    /// A program that has ended asks for nothing, and one that the person only watches gets nothing.
    pub fn modes(&self) -> Modes {
        if self.stopped || self.driving.is_read_only {
            Modes::default()
        } else {
            self.view.buffer.head().modes
        }
    }

    pub fn is_shown(&self) -> bool {
        self.mount.as_ref().is_some_and(|mount| !mount.outer.is_empty())
    }

    pub fn subject(&self, metrics: Metrics, ratio: f64) -> Option<Subject> {
        let outer = self.mount.as_ref().filter(|_| self.is_shown() && self.view.buffer.has_frame())?.outer;
        Some(Subject::new(outer, ratio, metrics, self.view.buffer.head()))
    }

    /// Whether it has this page's size, or is about to.
    pub fn will_fit(&self) -> bool {
        !self.stopped && self.driving.expects_to_fit()
    }

    fn framing(&self, metrics: Metrics, ratio: f64) -> Option<Framing> {
        Some(Framing::of(self.subject(metrics, ratio)?, self.magnifier, self.will_fit()))
    }

    pub fn placement(&self, metrics: Metrics, ratio: f64) -> Option<Placement> {
        self.framing(metrics, ratio).map(Framing::placement)
    }

    /// Gives its view the window that its box leaves.
    pub fn frame_view(&mut self, metrics: Metrics, ratio: f64) -> Option<Placement> {
        let framing = self.framing(metrics, ratio)?;
        self.view.window = framing.window();
        Some(framing.placement())
    }

    /// Moves its magnifier by device pixels, if it is under one, and gives back how much of the way down is left.
    pub fn pan(&mut self, by: (f64, f64), metrics: Metrics, ratio: f64) -> Option<f64> {
        let Framing::Panned(_, magnifier) = self.framing(metrics, ratio)? else { return None };
        let subject = self.subject(metrics, ratio)?;
        Some(self.magnifier.insert(magnifier).pan(by, subject))
    }
}

impl Mount {
    /// Reads the page's layout. Returns whether the box has moved.
    pub fn measure(&mut self, ratio: f64) -> bool {
        let edges = self.overlay.root.get_bounding_client_rect();
        let outer = Rect::from_css([edges.left(), edges.top(), edges.right(), edges.bottom()], ratio);
        std::mem::replace(&mut self.outer, outer) != outer
    }
}

impl State {
    pub fn mount(&mut self, id: PaneId, body: &HtmlElement) {
        self.take_down(id);
        let overlay = Overlay::new(body);
        let handle = self.handle.clone();
        // This comes after layout and before the browser paints, so drawing now leaves no stale frame.
        let on_resize = Closure::<dyn Fn()>::new(move || handle.with(State::relayout_now));
        let observer = ResizeObserver::new(on_resize.as_ref().unchecked_ref()).ok();
        observer.iter().for_each(|observer| observer.observe(&overlay.root));
        let mut mount = Mount {
            listeners: input::listen(&self.handle, id, &overlay),
            overlay,
            outer: Rect::default(),
            focused: false,
            drawn: None,
            dirty: true,
            unsettled: false,
            pointer: None,
            link: None,
            observer,
            _on_resize: on_resize,
        };
        mount.measure(self.display.viewport.ratio);
        self.panes.entry(id).or_default().mount = Some(mount);
        self.repaint();
        self.sync(id);
        if self.awaits_focus == Some(id) {
            self.focus(id);
        }
    }

    pub fn unmount(&mut self, id: PaneId) {
        self.take_down(id);
        self.sync(id);
    }

    fn take_down(&mut self, id: PaneId) {
        self.focus_changed(id, false);
        let Some(mut mount) = self.panes.get_mut(&id).and_then(|pane| pane.mount.take()) else { return };
        mount.listeners.clear();
        self.input.touch.settle();
        mount.observer.iter().for_each(ResizeObserver::disconnect);
        self.later(move |_| mount.overlay.root.remove());
        self.repaint();
    }

    pub fn set_running(&mut self, id: PaneId, running: bool) {
        let pane = self.panes.entry(id).or_default();
        if std::mem::replace(&mut pane.stopped, !running) == running {
            pane.driving.restarted();
            pane.magnifier = None;
            self.changed(id);
        }
    }

    pub fn focus(&mut self, id: PaneId) {
        let input = self.mount_of(id).map(|mount| mount.overlay.input.clone());
        self.awaits_focus = input.is_none().then_some(id);
        self.make_current(id);
        self.later(|_| input.into_iter().for_each(|input| _ = input.focus()));
    }

    pub fn make_current(&mut self, id: PaneId) {
        if let Some(former) = self.current.replace(id) {
            self.redraw(former);
        }
        self.redraw(id);
    }

    pub fn mount_of(&mut self, id: PaneId) -> Option<&mut Mount> {
        self.panes.get_mut(&id)?.mount.as_mut()
    }

    /// Changes a pane's view, and then does all that follows from that.
    pub fn change_view(&mut self, id: PaneId, change: impl FnOnce(&mut View)) {
        if let Some(pane) = self.panes.get_mut(&id) {
            change(&mut pane.view);
            self.changed(id);
        }
    }

    pub fn changed(&mut self, id: PaneId) {
        self.sync(id);
        self.redraw(id);
    }

    /// Sends input that the person did not type, so that its loss needs no notice.
    pub fn send_report(&mut self, pane: PaneId, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.later(move |host| _ = (host.send)(Request::Input { pane, at: (host.clock)(), bytes }));
        }
    }
}
