//! The terminal emulator. Only this module and its children know that it is rio-vt.

mod csi;
mod grid;
mod margins;
mod picture;
mod text;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use overpane_shared::geometry::{CellPixels, Epoch, Size};
use overpane_shared::palette::{Palette, Rgb, Slot};
use rio_vt::ansi::CursorShape;
use rio_vt::config::colors::ColorRgb;
use rio_vt::crosswords::square::Hyperlink;
use rio_vt::crosswords::{Crosswords, CrosswordsSize};
use rio_vt::event::{EventListener, RioEvent, WindowId};
use rio_vt::performer::handler::{Handler, Processor};

use super::filter::{Filter, Piece};
use super::osc::{Osc, OscReader};
use super::protocol::Signal;

/// The most that one call of [`Emulator::feed`] takes, which bounds the time and the table entries it uses.
const MAX_FEED: usize = 4096;

/// What the output has caused so far, for the caller to take.
#[derive(Default)]
pub struct Effects {
    /// For the program, in the order that it asked.
    pub replies: Vec<u8>,
    pub signals: Vec<Signal>,
    /// A mode was turned on that makes keys or the mouse send something else.
    pub input_modes_set: bool,
}

pub struct Emulator {
    filter: Filter,
    core: Core,
}

struct Core {
    term: Crosswords<Events>,
    parser: Processor,
    events: Events,
    osc: OscReader,
    epoch: Epoch,
    cell: CellPixels,
    palette: Palette,
    colors: BTreeMap<Slot, Rgb>,
    /// The scroll region, if one is set.
    region: Option<(i32, i32)>,
    /// Mode 2031.
    reports_theme: bool,
    /// Bytes fed since the style table was last looked at.
    unchecked: usize,
    effects: Effects,
}

#[derive(Clone, Default)]
struct Events(Rc<RefCell<Vec<RioEvent>>>);

impl EventListener for Events {
    fn send_event(&self, event: RioEvent, _: WindowId) {
        self.0.borrow_mut().push(event);
    }
}

impl Emulator {
    pub fn new(size: Size, history_lines: u32, epoch: Epoch) -> Self {
        let events = Events::default();
        let (window, history) = (WindowId::from(0), history_lines as usize);
        let core = Core {
            term: Crosswords::new(dimensions(size), CursorShape::Block, events.clone(), window, 0, history),
            parser: Processor::default(),
            events,
            osc: OscReader::default(),
            epoch,
            cell: CellPixels::default(),
            palette: Palette::dark(),
            colors: BTreeMap::new(),
            region: None,
            reports_theme: false,
            unchecked: 0,
            effects: Effects::default(),
        };
        Self { filter: Filter::default(), core }
    }

    /// Takes some output and returns how much. It stops early after costly work, and at the end of a
    /// synchronized update, which is the moment for a frame.
    pub fn feed(&mut self, output: &[u8]) -> usize {
        let offered = &output[..output.len().min(MAX_FEED)];
        let mut rest = offered;
        while let Some(piece) = self.filter.next(&mut rest) {
            if self.core.take(piece) == Flow::Pause {
                break;
            }
        }
        let taken = offered.len() - rest.len();
        self.core.keep_tables_from_filling(taken);
        taken
    }

    pub fn feed_all(&mut self, mut output: &[u8]) {
        while !output.is_empty() {
            output = &output[self.feed(output)..];
        }
    }

    pub fn take_effects(&mut self) -> Effects {
        std::mem::take(&mut self.core.effects)
    }

    pub fn size(&self) -> Size {
        self.core.size()
    }

    pub fn cell(&self) -> CellPixels {
        self.core.cell
    }

    pub fn resize(&mut self, size: Size) {
        if size != self.size() {
            self.core.term.resize(dimensions(size));
            self.core.region = None;
            self.core.end_epoch();
        }
    }

    pub fn set_look(&mut self, cell: CellPixels, palette: Palette) {
        let changed = palette != self.core.palette;
        (self.core.cell, self.core.palette) = (cell, palette);
        if changed && self.core.reports_theme {
            self.core.report_theme();
        }
    }

    /// Whether the program is in the middle of a synchronized update.
    pub fn is_mid_update(&self) -> bool {
        self.core.term.synchronized_output()
    }

    pub fn abandon_update(&mut self) {
        self.core.term.end_sync_update();
    }

    /// Turns off what a killed program left on, which would have the shell read mouse moves as typing.
    pub fn reset_input_modes(&mut self) {
        const POP_KEYBOARD_MODES: &[u8] = b"\x1b[<99u";
        self.core.reports_theme = false;
        self.core.advance(b"\x1b[?1000;1004;1005;1006l\x1b[?25h\x1b[>4;0m");
        self.core.advance(POP_KEYBOARD_MODES);
        self.core.on_main_screen(|core| core.advance(POP_KEYBOARD_MODES));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Go,
    Pause,
}

impl Core {
    fn take(&mut self, piece: Piece<'_>) -> Flow {
        match piece {
            Piece::Plain(bytes) => self.plain(bytes),
            Piece::Csi(sequence) => return self.csi(sequence),
            Piece::Osc { body, terminator } => self.osc(body, terminator),
            Piece::Dcs(body) => self.dcs(body),
            Piece::Index(sequence) => {
                self.advance(sequence);
                self.cancel_wrap();
            }
            Piece::Reset => {
                self.advance(b"\x1bc");
                self.colors.clear();
                self.region = None;
                self.reports_theme = false;
                self.end_epoch();
                return Flow::Pause;
            }
        }
        Flow::Go
    }

    fn osc(&mut self, body: &[u8], terminator: &str) {
        match self.osc.read(body) {
            Some(Osc::Title(title)) => self.term.set_title(Some(title)),
            // With one id for all, equal links share an entry in the emulator's table.
            Some(Osc::Link(target)) => {
                self.term.set_hyperlink(target.map(|to| Hyperlink::new(Some(""), to.as_str())))
            }
            Some(Osc::Colors) => self.advance(&[b"\x1b]", body, terminator.as_bytes()].concat()),
            Some(Osc::Signal(signal)) => self.effects.signals.push(signal),
            Some(Osc::Reply(reply)) => self.reply(&format!("\x1b]{reply}{terminator}")),
            None => {}
        }
        self.collect_events();
    }

    fn advance(&mut self, bytes: &[u8]) {
        self.parser.advance(&mut self.term, bytes);
        self.collect_events();
    }

    fn collect_events(&mut self) {
        for event in self.events.0.take() {
            match event {
                RioEvent::PtyWrite(_, reply) => self.reply(&reply),
                RioEvent::Title(_, title) => self.effects.signals.push(Signal::Title(title)),
                RioEvent::Bell(_) => self.effects.signals.push(Signal::Bell),
                RioEvent::ColorRequest(_, index, format) => {
                    let Rgb(r, g, b) = self.color(slot(index));
                    self.reply(&format(ColorRgb { r, g, b }));
                }
                RioEvent::ColorChange(_, index, Some(ColorRgb { r, g, b })) => {
                    self.colors.insert(slot(index), Rgb(r, g, b));
                }
                RioEvent::ColorChange(_, index, None) => {
                    self.colors.remove(&slot(index));
                }
                _ => {}
            }
        }
    }

    fn color(&self, slot: Slot) -> Rgb {
        self.colors.get(&slot).copied().unwrap_or_else(|| self.palette.get(slot))
    }

    fn report_theme(&mut self) {
        self.reply(if self.color(Slot::Background).is_dark() { "\x1b[?997;1n" } else { "\x1b[?997;2n" });
    }

    fn reply(&mut self, reply: &str) {
        self.effects.replies.extend_from_slice(reply.as_bytes());
    }

    fn size(&self) -> Size {
        Size::nearest(self.term.columns() as u64, self.term.screen_lines() as u64)
    }

    fn end_epoch(&mut self) {
        self.epoch = self.epoch.next();
    }
}

fn dimensions(size: Size) -> CrosswordsSize {
    CrosswordsSize::new(size.cols().into(), size.rows().into())
}

fn slot(index: usize) -> Slot {
    match index {
        0..256 => Slot::Indexed(index as u8),
        256 => Slot::Foreground,
        257 => Slot::Background,
        _ => Slot::Cursor,
    }
}
