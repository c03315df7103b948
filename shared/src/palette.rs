//! The terminal's colours in the dark and the light theme.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rgb(pub u8, pub u8, pub u8);

impl Rgb {
    pub const fn hex(value: u32) -> Self {
        Self((value >> 16) as u8, (value >> 8) as u8, value as u8)
    }

    pub fn is_dark(self) -> bool {
        299 * u32::from(self.0) + 587 * u32::from(self.1) + 114 * u32::from(self.2) < 128_000
    }
}

/// A place in the palette that a program can query or set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Slot {
    Indexed(u8),
    Foreground,
    Background,
    Cursor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Palette {
    pub foreground: Rgb,
    pub background: Rgb,
    pub cursor: Rgb,
    pub ansi: [Rgb; 16],
}

impl Palette {
    pub fn of(is_dark: bool) -> Self {
        if is_dark { Self::dark() } else { Self::light() }
    }

    pub fn dark() -> Self {
        let ansi = [
            0x262d38, 0xf2706b, 0x4cc38a, 0xe2c069, 0x5aa9ff, 0xc792ea, 0x56c8d8, 0xc3cbd7, 0x6f7b8d,
            0xff938f, 0x72dfa9, 0xf3d78f, 0x88c2ff, 0xdcb3f7, 0x84dfeb, 0xffffff,
        ];
        Self::new(0xdde3ec, 0x0e1116, ansi)
    }

    pub fn light() -> Self {
        let ansi = [
            0x1c2430, 0xc2302b, 0x16794c, 0x856400, 0x0b62c4, 0x8a3fb8, 0x0b7285, 0xb4bbc6, 0x5b6676,
            0xd9433d, 0x1c8f5a, 0x9a7500, 0x2478db, 0xa055cf, 0x12899e, 0xe6e9ee,
        ];
        Self::new(0x1c2430, 0xffffff, ansi)
    }

    fn new(foreground: u32, background: u32, ansi: [u32; 16]) -> Self {
        let foreground = Rgb::hex(foreground);
        Self { foreground, background: Rgb::hex(background), cursor: foreground, ansi: ansi.map(Rgb::hex) }
    }

    /// The colour in a slot, with xterm's cube and greys above the first 16.
    pub fn get(&self, slot: Slot) -> Rgb {
        match slot {
            Slot::Foreground => self.foreground,
            Slot::Background => self.background,
            Slot::Cursor => self.cursor,
            Slot::Indexed(index @ 0..16) => self.ansi[usize::from(index)],
            Slot::Indexed(index @ 16..232) => {
                let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
                let index = index - 16;
                Rgb(level(index / 36), level(index / 6 % 6), level(index % 6))
            }
            Slot::Indexed(index) => {
                let grey = 8 + 10 * (index - 232);
                Rgb(grey, grey, grey)
            }
        }
    }
}
