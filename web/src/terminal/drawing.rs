//! Decides when panes are drawn. Nothing runs while nothing changes.

use gloo_render::{AnimationFrame, request_animation_frame};
use gloo_timers::callback::Timeout;
use overpane_shared::pane::PaneId;
use overpane_shared::socket::Request;

use super::Report;
use super::pane::{Pane, Progress};
use super::replay::Replay;
use super::state::State;
use crate::dom::steady_now;
use crate::model::terminal::links::Link;
use crate::model::terminal::paint::Form;
use crate::model::terminal::scene::{Scene, Setting};

/// A covered window gets no animation frames, yet counts as visible.
const FRAME_PATIENCE_MS: u32 = 100;

/// How long the work that is kept off the path of a key's echo waits.
const SETTLE_MS: u32 = 200;

#[derive(Default)]
pub struct Schedule {
    frame: Option<(AnimationFrame, Timeout)>,
    settle: Option<Timeout>,
    boxes_may_have_moved: bool,
    /// Nothing that is on the page can be built on.
    start_over: bool,
    reported: &'static str,
}

impl State {
    pub fn redraw(&mut self, id: PaneId) {
        if let Some(mount) = self.mount_of(id) {
            mount.dirty = true;
            self.request_draw();
        }
    }

    pub fn draw_at_once(&mut self, id: PaneId) {
        if let Some(mount) = self.mount_of(id) {
            mount.dirty = true;
            self.draw();
        }
    }

    /// Draws every pane from nothing.
    pub fn repaint(&mut self) {
        self.display.schedule.start_over = true;
        self.request_draw();
    }

    pub fn relayout(&mut self) {
        self.display.schedule.boxes_may_have_moved = true;
        self.request_draw();
    }

    pub fn relayout_now(&mut self) {
        self.display.schedule.boxes_may_have_moved = true;
        self.draw();
    }

    pub fn request_draw(&mut self) {
        let handle = &self.handle;
        self.display.schedule.frame.get_or_insert_with(|| {
            let (timer, handle) = (handle.after(FRAME_PATIENCE_MS, Self::draw), handle.clone());
            (request_animation_frame(move |_| handle.with(Self::draw)), timer)
        });
    }

    pub fn draw(&mut self) {
        self.probe(false);
        if std::mem::take(&mut self.display.schedule.boxes_may_have_moved) {
            self.measure();
        }
        let display = &mut self.display;
        display.schedule.frame = None;
        if std::mem::take(&mut display.schedule.start_over) {
            let any_shown =
                self.panes.values().any(Pane::is_shown) || !self.tiles.is_empty() || self.replay.is_some();
            display.renderer.reset(display.viewport, any_shown.then_some(display.theme.background));
            for mount in self.panes.values_mut().filter_map(|pane| pane.mount.as_mut()) {
                (mount.drawn, mount.dirty) = (None, true);
                mount.overlay.text.clear_paint();
            }
            self.repaint_preview();
            self.tiles.start_over();
            self.replay.iter_mut().for_each(Replay::start_over);
        }
        self.replay.as_mut().and_then(|replay| replay.draw(&mut self.display));
        self.tiles.draw(&mut self.display);
        let is_dirty = |pane: &Pane| pane.mount.as_ref().is_some_and(|mount| mount.dirty);
        let dirty: Vec<_> = self.panes.iter().filter(|(_, pane)| is_dirty(pane)).map(|(id, _)| *id).collect();
        for id in dirty {
            self.draw_pane(id);
        }
        self.load_fonts();
        let name = self.display.renderer.name();
        if std::mem::replace(&mut self.display.schedule.reported, name) != name {
            self.report(Report::Renderer(name));
        }
    }

    fn draw_pane(&mut self, id: PaneId) -> Option<()> {
        let (pane, display) = (self.panes.get_mut(&id)?, &mut self.display);
        let placement = pane.frame_view(display.metrics, display.viewport.ratio);
        let (view, mount) = (&pane.view, pane.mount.as_mut()?);
        mount.dirty = false;
        let link = mount.pointer.and_then(|place| Link::at(view.spot(place).cell, &view.buffer));
        let setting = Setting {
            placement: placement?,
            theme: display.theme,
            running: !pane.stopped,
            focused: mount.focused,
            link: link.as_ref(),
        };
        let scene = Scene::new(view, &setting);
        display.renderer.draw(&scene, mount.drawn.as_ref(), &mut mount.overlay.text, display.viewport.ratio);
        mount.drawn = Some(scene);
        if pane.progress == Progress::Arrived {
            pane.progress = Progress::Drawn;
        }
        if mount.link != link {
            mount.overlay.show_link(link.as_ref(), self.input.link_key());
            mount.link = link;
        }
        if view.is_scrolled() || mount.overlay.shows_scrolled() {
            mount.overlay.show_scroll(view);
        }
        self.unsettle(id);
        Some(())
    }

    pub fn unsettle(&mut self, id: PaneId) {
        if let Some(mount) = self.mount_of(id) {
            mount.unsettled = true;
            self.display.schedule.settle.get_or_insert_with(|| self.handle.after(SETTLE_MS, Self::settle));
        }
    }

    fn settle(&mut self) {
        self.display.schedule.settle = None;
        for id in self.panes.keys().copied().collect::<Vec<_>>() {
            if self.mount_of(id).is_some_and(|mount| std::mem::take(&mut mount.unsettled)) {
                self.settle_pane(id);
            }
        }
    }

    fn settle_pane(&mut self, id: PaneId) -> Option<()> {
        self.refresh_search(id);
        let is_current = self.current == Some(id);
        if is_current && !self.input.composing {
            self.rest_input(id);
        }
        let pane = self.panes.get_mut(&id)?;
        let mount = pane.mount.as_mut()?;
        mount.overlay.show_scroll(&pane.view);
        if self.display.renderer.has_gpu() {
            match mount.drawn.as_ref().filter(|_| is_current) {
                Some(scene) => mount.overlay.text.show(scene, None),
                None => mount.overlay.text.clear(),
            }
        }
        // The rows just above are fetched for a pane that may be scrolled next, once its output pauses.
        if pane.watched && (is_current || mount.pointer.is_some()) {
            if steady_now() - pane.last_frame_at < f64::from(SETTLE_MS) {
                self.unsettle(id);
            } else if let Some(range) = pane.view.fetch(true, steady_now()) {
                self.send(Request::History { pane: id, range });
            }
        }
        Some(())
    }

    /// Brings the hidden input to the cursor.
    pub fn rest_input(&self, id: PaneId) -> Option<()> {
        let (pane, ratio) = (self.panes.get(&id)?, self.display.viewport.ratio);
        let placement = pane.placement(self.display.metrics, ratio)?;
        let font = self.display.renderer.font.css(Form::default(), placement.metrics.font_size() / ratio);
        pane.mount.as_ref()?.overlay.follow_cursor(&pane.view, placement, ratio, &font);
        Some(())
    }
}
