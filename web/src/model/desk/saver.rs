//! Decides when the layout is sent to the server, one request at a time.

use super::layout::Layout;

#[derive(Debug, Default)]
pub struct Saver {
    /// What was last sent, or found on the server.
    sent: Layout,
    /// The last that the server is known to have taken.
    base: Layout,
    busy: bool,
    /// The last request failed. The next change or the next connection tries again.
    failed: bool,
    retry: bool,
}

impl Saver {
    /// Starts from the server's copy. Nothing is sent before the first [`Self::finish`].
    pub fn start(&mut self, saved: Layout) {
        (self.base, self.sent, self.busy) = (saved.clone(), saved, true);
    }

    /// A request that is still out was made before the break, and may yet fail.
    pub fn reconnected(&mut self) {
        self.retry = self.failed || self.busy;
    }

    /// If the layout is to be sent now, gives the one that its changes are counted from.
    pub fn begin(&mut self, layout: &Layout) -> Option<Layout> {
        if self.busy || *layout == self.sent && !(self.failed && self.retry) {
            return None;
        }
        (self.sent, self.busy, self.failed, self.retry) = (layout.clone(), true, false, false);
        Some(self.base.clone())
    }

    pub fn finish(&mut self, is_saved: bool) {
        (self.busy, self.failed) = (false, !is_saved);
        if is_saved {
            self.base = self.sent.clone();
        }
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::pane::PaneId;

    use super::*;

    #[test]
    fn a_failed_save_is_tried_again_only_on_the_next_connection() {
        let (mut saver, mut layout) = (Saver::default(), Layout::default());
        layout.show(PaneId(1));
        assert_eq!([saver.begin(&layout), saver.begin(&layout)], [Some(Layout::default()), None]);
        saver.finish(false);
        assert_eq!(saver.begin(&layout), None);
        saver.reconnected();
        assert_eq!(saver.begin(&layout), Some(Layout::default()));
        saver.finish(true);
        assert_eq!([saver.begin(&layout), saver.begin(&Layout::default())], [None, Some(layout)]);
    }
}
