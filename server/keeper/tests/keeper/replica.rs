//! Frames keep replicas equal to the emulator, whatever happens on the way.

use std::collections::BTreeMap;

use overpane_keeper::emulator::Emulator;
use overpane_keeper::lines::Lines;
use overpane_shared::geometry::{Epoch, Size};
use overpane_shared::screen::Screen;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[rustfmt::skip]
const SNIPPETS: &[&str] = &[
    "hello ", "a long line that wraps more than once in a narrow terminal ", "\r\n", "\n\n\n\n", "\r", "\t", "\x08",
    "日本語", "❤️", "🇩🇪", "👨‍👩‍👧", "e\u{301}", "\x1b[1;31m", "\x1b[4:3;58;5;9m", "\x1b[48;2;1;2;3m", "\x1b[7m", "\x1b[m",
    "\x1b[H", "\x1b[3;7H", "\x1b[99;99H", "\x1b[2A", "\x1b[K", "\x1b[1K", "\x1b[J", "\x1b[1J", "\x1b[2J", "\x1b[3J",
    "\x1b[2L", "\x1b[2M", "\x1b[3@", "\x1b[3P", "\x1b[3X", "\x1b[2S", "\x1b[2T", "\x1bM", "\x1b[5b", "\x1b[1;3r",
    "\x1b[2;4r", "\x1b[r", "\x1b7", "\x1b8", "\x1bc", "\x1b[!p", "\x1b[4h", "\x1b[4l", "\x1b[?6h", "\x1b[?7l", "\x1b[?7h",
    "\x1b[?1049h", "\x1b[?1049l", "\x1b[?47h", "\x1b[?47l", "\x1b[?25l", "\x1b[?1002;1006h", "\x1b[>5u", "\x1b[<u",
    "\x1b]8;;https://example.org\x07", "\x1b]8;;\x07", "\x1b]11;#102030\x07", "\x1b]0;title\x07", "\x1b(0", "\x1b(B",
];

#[derive(Clone, Debug)]
enum Step {
    Output(Vec<u8>),
    Resize(Size),
    /// Reads the rows above the screen, as a save does.
    Save,
    KeeperSends,
    ServerSends,
    ServerReattaches,
    PageReattaches,
}

pub fn output() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        12 => prop::collection::vec(prop::sample::select(SNIPPETS), 1..8).prop_map(|parts| parts.concat().into_bytes()),
        1 => prop::collection::vec(any::<u8>(), 1..12),
    ]
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        10 => output().prop_map(Step::Output),
        1 => (2..40u64, 1..10u64).prop_map(|(cols, rows)| Step::Resize(Size::nearest(cols, rows))),
        1 => Just(Step::Save),
        5 => Just(Step::KeeperSends),
        3 => Just(Step::ServerSends),
        1 => Just(Step::ServerReattaches),
        1 => Just(Step::PageReattaches),
    ]
}

/// One connection: what the sender last sent, and what the receiver has made of the bytes.
#[derive(Default)]
struct Hop {
    sent: Option<Screen>,
    received: Option<Screen>,
}

impl Hop {
    fn carry(&mut self, screen: &Screen) {
        let bytes = postcard::to_stdvec(&screen.frame_since(self.sent.as_ref())).unwrap();
        self.received =
            Some(Screen::after(self.received.as_ref(), postcard::from_bytes(&bytes).unwrap()).unwrap());
        self.sent = Some(screen.clone());
        assert_eq!(self.received.as_ref(), Some(screen));
    }
}

fn small_emulator() -> Emulator {
    Emulator::new(Size::nearest(20, 5), 30, Epoch(1))
}

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap())),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_mix_of_output_resizes_skips_and_reattaches_leaves_the_replica_equal(steps in prop::collection::vec(step(), 1..80)) {
        let mut emulator = small_emulator();
        let (mut to_server, mut to_page) = (Hop::default(), Hop::default());
        let mut history = BTreeMap::new();
        for step in steps.into_iter().chain([Step::KeeperSends, Step::ServerSends]) {
            match step {
                Step::Output(bytes) => emulator.feed_all(&bytes),
                Step::Resize(size) => emulator.resize(size),
                Step::Save => {
                    let before = emulator.screen();
                    emulator.above();
                    prop_assert_eq!(emulator.screen(), before);
                }
                Step::KeeperSends => to_server.carry(&emulator.screen()),
                Step::ServerSends => to_server.received.iter().for_each(|screen| to_page.carry(screen)),
                Step::ServerReattaches => to_server = Hop::default(),
                // The page keeps its old screen meanwhile.
                Step::PageReattaches => to_page.sent = None,
            }
            // Pages keep history that they have fetched, so a number must go on meaning the same text.
            let head = emulator.head();
            let rows = emulator.rows(head.oldest..head.top);
            prop_assert_eq!(rows.len() as i64, head.top.since(head.oldest));
            for (line, text) in (head.oldest.0..).zip(rows.iter().map(|row| row.text())) {
                prop_assert_eq!(&*history.entry((head.epoch.0, line)).or_insert(text.clone()), &text);
            }
        }
        let screen = emulator.screen();
        for cell in screen.rows().iter().flat_map(|row| row.cells()) {
            prop_assert!(cell.col + cell.width <= screen.head().size.cols());
        }
        prop_assert_eq!(to_page.received, Some(screen));
    }

    #[test]
    fn where_reads_cut_the_output_makes_no_difference(writes in prop::collection::vec(output(), 1..20), cut in 1..9usize) {
        let (mut whole, mut pieces) = (small_emulator(), small_emulator());
        let output = writes.concat();
        whole.feed_all(&output);
        output.chunks(cut).for_each(|piece| pieces.feed_all(piece));
        prop_assert_eq!(whole.screen(), pieces.screen());
        prop_assert_eq!(whole.take_effects().signals, pieces.take_effects().signals);
    }
}
