//! What a program has asked of its terminal's keyboard and mouse.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

/// The default is "no modes set".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Modes {
    pub flags: ModeFlags,
    pub mouse: MouseMode,
    pub mouse_format: MouseFormat,
    pub kitty: KittyFlags,
    /// xterm's `modifyOtherKeys` level, 0 to 2.
    pub modify_other_keys: u8,
}

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct ModeFlags: u16 {
        const APP_CURSOR = 1;
        const APP_KEYPAD = 1 << 1;
        const BRACKETED_PASTE = 1 << 2;
        const FOCUS_REPORTS = 1 << 3;
        const ALT_SCREEN = 1 << 4;
        /// The wheel sends arrow keys. Set only on the alternate screen.
        const ALT_SCROLL = 1 << 5;
        /// Enter sends CR LF.
        const NEW_LINE = 1 << 6;
    }
}

bitflags! {
    /// The kitty keyboard protocol's progressive enhancements.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct KittyFlags: u8 {
        const DISAMBIGUATE = 1;
        const EVENT_TYPES = 1 << 1;
        const ALTERNATE_KEYS = 1 << 2;
        const ALL_KEYS = 1 << 3;
        const ASSOCIATED_TEXT = 1 << 4;
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MouseMode {
    #[default]
    Off,
    /// Mode 9: presses only.
    Press,
    /// Mode 1000: presses and releases.
    Click,
    /// Mode 1002: also motion while a button is down.
    Drag,
    /// Mode 1003: all motion.
    Motion,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum MouseFormat {
    #[default]
    Legacy,
    /// Mode 1005.
    Utf8,
    /// Mode 1006.
    Sgr,
}
