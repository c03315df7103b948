//! What terminals ask of the server, and what they do with its answers.

use gloo_utils::document;
use overpane_shared::pane::PaneId;
use overpane_shared::screen::Frame;
use overpane_shared::search::Search;
use overpane_shared::socket::{Driver, FASTEST_MS, Fit, Request, Rows};

use super::Report;
use super::pane::Progress;
use super::state::State;
use crate::dom::steady_now;
use crate::model::terminal::driving::GRACE;
use crate::model::terminal::matches::Matches;

impl State {
    pub fn set_online(&mut self, online: bool) {
        self.online = online;
        self.tiles.watches_ended();
        for pane in self.panes.values_mut() {
            (pane.watched, pane.previewed) = (false, false);
            pane.driving.connection_ended();
            pane.view.reconnected();
        }
        self.sync_all();
    }

    pub fn sync_all(&mut self) {
        self.sync_tiles();
        for id in self.panes.keys().copied().collect::<Vec<_>>() {
            self.sync(id);
        }
    }

    /// Sends whatever the pane's state calls for and has not been sent. It is safe to call at any time.
    pub fn sync(&mut self, id: PaneId) {
        let page_focused = self.has_focus();
        let Some(pane) = self.panes.get_mut(&id).filter(|_| self.online) else { return };
        let mut requests = Vec::new();
        let wanted = pane.is_shown() && !document().hidden();
        match (std::mem::replace(&mut pane.watched, wanted), wanted) {
            (false, true) => {
                pane.driving.watch_began();
                pane.progress = Progress::Asked;
                requests.push(watch(id));
            }
            (true, false) => {
                pane.driving.watch_ended();
                requests.push(Request::Unwatch { pane: id });
            }
            _ => {}
        }
        let (display, now) = (&self.display, steady_now());
        let mut offers_fit = false;
        if let Some(mount) = pane.mount.as_ref().filter(|_| wanted && !pane.stopped && display.font_is_ready)
            && let Some(size) = display.metrics.size_in(mount.outer.inside_margins(display.viewport.ratio))
        {
            let fit = Fit { size, cell: display.metrics.cell(), palette: display.theme };
            requests.extend(pane.driving.due(id, fit, page_focused, now));
            offers_fit = pane.driving.is_set_elsewhere() && size != pane.view.buffer.head().size;
        }
        let was_relocating = pane.view.is_relocating();
        requests.extend(pane.view.relocate(now).map(|locate| Request::Locate { pane: id, locate }));
        let has_relocated = was_relocating && !pane.view.is_relocating();
        if wanted {
            pane.frame_view(display.metrics, display.viewport.ratio);
            requests.extend(pane.view.fetch(false, now).map(|range| Request::History { pane: id, range }));
        }
        if std::mem::replace(&mut pane.offers_fit, offers_fit) != offers_fit {
            self.report(Report::MayFit(id, offers_fit));
        }
        if has_relocated {
            self.refresh_search(id);
            self.redraw(id);
        }
        requests.into_iter().for_each(|request| self.send(request));
        self.sync_preview(id);
        self.finish_copy(id);
    }

    /// WebKitGTK denies it in a window that no window manager has activated, even while keys arrive.
    fn has_focus(&self) -> bool {
        let current = self.current.and_then(|id| self.panes.get(&id)?.mount.as_ref());
        current.is_some_and(|mount| mount.focused) || document().has_focus() == Ok(true)
    }

    pub fn rows(&mut self, rows: Rows) {
        match rows {
            Rows::Frame { pane, frame } => {
                self.frame(pane, frame);
                self.send(Request::Ack);
            }
            Rows::History { pane, history } => self.change_view(pane, |view| view.history(history)),
            Rows::Located { pane, located } => self.change_view(pane, |view| view.located(located)),
            Rows::Found { pane: id, id: search, result } => {
                if self.panes.get_mut(&id).is_some_and(|pane| pane.view.found(search, result)) {
                    self.report_matches(id);
                }
                self.changed(id);
            }
        }
    }

    fn frame(&mut self, id: PaneId, frame: Frame) {
        if self.tiles.has(id) {
            return self.tile_frame(id, frame);
        }
        let Some(pane) = self.panes.get_mut(&id) else { return };
        let whole = frame.whole;
        match pane.view.frame(frame) {
            Ok(()) => pane.last_frame_at = steady_now(),
            Err(_) if !whole && pane.watched => return self.send(watch(id)),
            Err(error) => {
                return self.tell(format!("Pane {id} may be out of date: {error}. Reload the page."));
            }
        }
        if whole && pane.progress == Progress::Asked {
            pane.progress = Progress::Arrived;
        }
        if pane.previewed {
            self.draw_preview(id);
        } else if std::mem::take(&mut pane.awaits_echo) {
            self.draw_at_once(id);
            crate::typist::note_echo();
        } else {
            self.redraw(id);
        }
        self.sync(id);
    }

    pub fn driver(&mut self, id: PaneId, driver: Driver) {
        if let Some(pane) = self.panes.get_mut(&id).filter(|pane| pane.watched) {
            pane.driving.told(driver, steady_now());
            if driver == Driver::Nobody {
                self.handle.after(GRACE as u32 + 100, move |state| state.changed(id)).forget();
            }
            // The terminal is about to fit.
            pane.magnifier.take_if(|_| driver == Driver::You);
            self.changed(id);
        }
    }

    pub fn search(&mut self, id: PaneId, search: Option<Search>) {
        let search = search.filter(|search| !search.pattern.is_empty());
        self.change_view(id, |view| view.matches = search.map(Matches::new));
        if !self.refresh_search(id) {
            self.report_matches(id);
        }
    }

    /// Searches again if the text has changed. Returns whether it asked.
    pub fn refresh_search(&mut self, id: PaneId) -> bool {
        let matches = self.panes.get_mut(&id).filter(|pane| pane.watched && !pane.view.is_relocating());
        let matches = matches.and_then(|pane| pane.view.matches.as_mut());
        let Some(matches) = matches.filter(|matches| matches.stale && matches.asked.is_none()) else {
            return false;
        };
        self.searches = self.searches.wrapping_add(1);
        (matches.asked, matches.stale) = (Some(self.searches), false);
        let search = matches.search.clone();
        self.send(Request::Search { pane: id, id: self.searches, search });
        true
    }

    pub fn step_match(&mut self, id: PaneId, down: bool) {
        self.change_view(id, |view| {
            if let Some(found) = view.matches.as_mut().and_then(|matches| matches.step(down)) {
                view.reveal(found.start);
            }
        });
        self.report_matches(id);
    }

    fn report_matches(&mut self, pane: PaneId) {
        let matches = self.panes.get(&pane).and_then(|pane| pane.view.matches.as_ref());
        self.report(Report::Matches {
            pane,
            current: matches.and_then(Matches::index).map_or(0, |index| index + 1),
            total: matches.map_or(0, Matches::total),
            more: matches.is_some_and(|matches| matches.more),
            error: matches.and_then(|matches| matches.error.clone()),
        });
    }
}

fn watch(pane: PaneId) -> Request {
    Request::Watch { pane, interval_ms: FASTEST_MS }
}
