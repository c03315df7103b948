//! The terminal emulator. Only this module and its children know that it is rio-vt.

mod controls;
mod csi;
mod grid;
mod margins;
mod picture;
mod reflow;
mod squares;
mod text;

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;

use overpane_shared::geometry::{CellPixels, Epoch, Line, Size};
use overpane_shared::palette::{Palette, Rgb, Slot};
use overpane_shared::row::Row;
use rio_vt::ansi::CursorShape;
use rio_vt::config::colors::ColorRgb;
use rio_vt::crosswords::pos::Cursor;
use rio_vt::crosswords::square::{Hyperlink, Square};
use rio_vt::crosswords::{Crosswords, CrosswordsSize};
use rio_vt::event::{EventListener, RioEvent, WindowId};
use rio_vt::performer::handler::{Handler, Processor};

use self::reflow::{Past, Unresized};
use super::filter::{self, Filter, Piece};
use super::history::{History, LogicalLine};
use super::osc::{Osc, OscReader};
use super::protocol::Signal;

/// The most that one call of [`Emulator::feed`] takes, which bounds the time and the table entries it uses.
const MAX_FEED: usize = 4096;

/// The most rows that the emulator holds above its screen until they are collected. It gets as many bytes at a
/// time, and no screen is taller.
const SCROLLED_AT_ONCE: usize = 1000;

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
    /// The rows of the last screen, which the next one shares where they are the same.
    shown: RefCell<Vec<(LogicalLine, Arc<Row>)>>,
}

struct Core {
    term: Crosswords<Events>,
    parser: Processor,
    events: Events,
    osc: OscReader,
    epoch: Epoch,
    /// The epochs before this one, as far back as only resizes have ended them.
    past: VecDeque<(Epoch, Past)>,
    history: History,
    history_lines: usize,
    /// The number of the main screen's first row.
    top: Line,
    /// Room for one row on its way to the history.
    scrolled: LogicalLine,
    unresized: Option<Unresized>,
    cell: CellPixels,
    palette: Palette,
    colors: BTreeMap<Slot, Rgb>,
    /// The scroll region, if one is set.
    region: Option<(i32, i32)>,
    /// The main screen's, which the emulator overwrites on the way to the alternate one. Only mode 1049 should.
    main_saved_cursor: Option<Cursor<Square>>,
    /// Mode 2031.
    reports_theme: bool,
    /// Mode 45.
    wraps_backward: bool,
    /// Mode 2027 is set.
    asked_for_clusters: bool,
    assumes_clusters: bool,
    /// The last thing written was a character, which REP can repeat.
    follows_text: bool,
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
        let (window, history) = (WindowId::from(0), SCROLLED_AT_ONCE);
        let core = Core {
            term: Crosswords::new(dimensions(size), CursorShape::Block, events.clone(), window, 0, history),
            parser: Processor::default(),
            events,
            osc: OscReader::default(),
            epoch,
            past: VecDeque::new(),
            history: History::new(Line(0), size.cols()),
            history_lines: history_lines as usize,
            top: Line(0),
            scrolled: LogicalLine::default(),
            unresized: None,
            cell: CellPixels::default(),
            palette: Palette::dark(),
            colors: BTreeMap::new(),
            region: None,
            main_saved_cursor: None,
            reports_theme: false,
            wraps_backward: false,
            asked_for_clusters: false,
            assumes_clusters: true,
            follows_text: false,
            unchecked: 0,
            effects: Effects::default(),
        };
        Self { filter: Filter::default(), core, shown: RefCell::default() }
    }

    /// Takes some output and returns how much. It stops early after costly work, and at the end of a
    /// synchronized update, which is the moment for a frame.
    pub fn feed(&mut self, output: &[u8]) -> usize {
        let offered = &output[..output.len().min(MAX_FEED)];
        let mut rest = offered;
        self.core.settle();
        while let Some(piece) = self.filter.next(&mut rest) {
            let flow = self.core.take(piece);
            self.core.collect_history();
            if flow == Flow::Pause {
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

    /// How text is measured for a program that has not asked for mode 2027: by clusters, or by code points.
    pub fn assume_clusters(&mut self, assumes: bool) {
        self.core.assumes_clusters = assumes;
        self.core.ask_for_clusters(self.core.asked_for_clusters);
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
        self.core.ask_for_clusters(false);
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
        let ends_in_text = matches!(piece, Piece::Plain(bytes) if filter::ends_in_text(bytes));
        let follows_text = std::mem::replace(&mut self.follows_text, ends_in_text);
        match piece {
            Piece::Plain(bytes) => self.plain(bytes),
            Piece::Control(byte) => self.control(byte),
            Piece::Csi(sequence) => return self.csi(sequence, follows_text),
            Piece::Osc { body, terminator } => self.osc(body, terminator),
            Piece::Dcs(body) => self.dcs(body),
            Piece::Move(sequence) => {
                self.advance(sequence);
                self.cancel_wrap();
            }
            Piece::Reset => {
                self.advance(b"\x1bc");
                self.colors.clear();
                (self.region, self.main_saved_cursor) = (None, None);
                (self.reports_theme, self.wraps_backward) = (false, false);
                self.ask_for_clusters(false);
                self.history.keep(0);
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
        for part in bytes.chunks(SCROLLED_AT_ONCE) {
            self.parser.advance(&mut self.term, part);
            self.collect_history();
        }
        self.collect_events();
    }

    fn ask_for_clusters(&mut self, asked: bool) {
        self.asked_for_clusters = asked;
        self.term.set_grapheme_clustering(asked || self.assumes_clusters);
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

    /// For when other text takes the place of all rows.
    fn end_epoch(&mut self) {
        self.past.clear();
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
