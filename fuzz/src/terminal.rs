//! A program's output through the filter and the emulator, without the keeper's guard against panics.
//!
//! The input is output, in which a byte that UTF-8 never has brings in three that say what else happens.

use overpane_keeper::archive::Archive;
use overpane_keeper::cast::Event;
use overpane_keeper::emulator::Emulator;
use overpane_keeper::lines::Lines;
use overpane_shared::geometry::{Epoch, Size};
use overpane_shared::screen::Screen;
use overpane_shared::search::HistoryRange;

use crate::{Target, fixtures};

pub const TARGET: Target = Target { name: "terminal", run, seeds, words };

const STEP: u8 = 0xff;

fn run(input: &[u8]) {
    let [mut whole, mut split] = [(); 2].map(|()| Emulator::new(Size::nearest(20, 6), 12, Epoch(1)));
    let (mut read, mut replica) = (3, None);
    for part in input.split(|&byte| byte == STEP) {
        let Some((&[step, a, b], output)) = part.split_first_chunk() else { continue };
        for emulator in [&mut whole, &mut split] {
            match step % 8 {
                0..4 => emulator.resize(Size::nearest((a % 48).into(), (b % 12).into())),
                4 => emulator.reset_input_modes(),
                5 => emulator.abandon_update(),
                _ => read = usize::from(a).max(1),
            }
        }
        // Saving and recording are for one of the two alone, since they must change nothing.
        if step % 8 == 7 {
            save_and_restore(&mut split);
        }
        whole.feed_all(output);
        output.chunks(read).for_each(|piece| split.feed_all(piece));

        let screen = whole.screen();
        assert_eq!(screen, split.screen(), "where reads cut the output made a difference");
        assert_eq!(whole.take_effects().replies, split.take_effects().replies);
        check(&screen);
        replica = Some(Screen::after(replica.as_ref(), screen.frame_since(replica.as_ref())).unwrap());
        assert_eq!(replica.as_ref(), Some(&screen));
    }
    let head = whole.head();
    whole.history(HistoryRange { epoch: head.epoch, first: head.oldest, count: u16::MAX });
}

fn save_and_restore(emulator: &mut Emulator) {
    let saved = Archive::new(emulator.above(), &emulator.screen(), Vec::new());
    let mut next = Emulator::new(Size::nearest(7, 3), 12, Epoch(1));
    next.restore(saved.into_history());
    next.feed_all(&emulator.picture(""));
}

fn check(screen: &Screen) {
    let (size, cursor) = (screen.head().size, screen.head().cursor);
    assert!(cursor.row < size.rows() && cursor.col < size.cols(), "{cursor:?} is outside {size}");
    for cell in screen.rows().iter().flat_map(|row| row.cells()) {
        assert!(cell.col + cell.width <= size.cols() && cell.text.chars().count() <= 32, "{cell:?}");
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let output = |(_, events): (u8, Vec<Event>)| {
        let all: String =
            events.into_iter().filter(|event| event.code == "o").map(|event| event.text).collect();
        let seed = |(part, step): (&[u8], u8)| [&[0, 40, 8], part, &[STEP, step, 9, 3], b"x"].concat();
        all.as_bytes().chunks(400).zip(0..8).map(seed).collect::<Vec<_>>()
    };
    let each_word = words().into_iter().map(|word| format!("6\x01 ab{word}c").into_bytes());
    fixtures::recordings().into_iter().flat_map(output).chain(each_word).collect()
}

#[rustfmt::skip]
pub fn words() -> Vec<String> {
    let controls = "A B C D E F G H I J K L M P S T X Z @ ` a b d e g k m n r s u 1J 2J 3J 1K 2K 3g 6n 22t 23t 2;4r 99;99H \
                    65535 4h 20h !p >5u <u =1;2u >4;2m ?6h ?6l ?7l ?7h ?3h ?47h ?1049h ?1049l ?1048h ?2026h ?2026l \
                    ?2027h ?2027l ?2031h ?1$p 38;2;1;2;3m 44m 4:3m 58:5:9m";
    let strings = "0;t 4;1;#102030 4;1;? 104 11;? 7;file://h/a 8;;x:y 8;; 9;4;1;5 52;c;aGk= 99;p=body:e=1;aGk= 133;A \
                   777;notify;a;b 7501;?";
    let others = fixtures::words(&[
        "\r\n", "\t", "\x08", "\x0e", "\x1b[", "\x1b7", "\x1b8", "\x1bc", "\x1bD", "\x1bH", "\x1bM", "\x1b#8", "\x1b(0",
        "\x1b\\", "\x1bP+q544e\x1b\\", "\x1bP$qm\x1b\\", "\x1b_G", "日", "❤", "\u{fe0f}", "\u{fe0e}", "\u{301}", "\u{200d}",
        "👩", "🏽", "🇩", "\u{1100}", "\u{1161}", "\u{600}", "क्", "\u{10eeee}",
    ]);
    let controls = controls.split_whitespace().map(|end| format!("\x1b[{end}"));
    let strings = strings.split_whitespace().map(|body| format!("\x1b]{body}\x07"));
    controls.chain(strings).chain(others).collect()
}
