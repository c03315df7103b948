//! Keys by name, against the bytes that xterm and kitty document.

use super::*;
use crate::modes::ModeFlags;

fn press(name: &str) -> KeyPress {
    name.parse().unwrap()
}

fn sent(press: KeyPress, modes: Modes) -> String {
    String::from_utf8(encode(&press, &modes)).unwrap().replace('\x1b', "␛")
}

#[track_caller]
fn check(modes: Modes, cases: &[(&str, &str)]) {
    for &(name, bytes) in cases {
        assert_eq!(sent(press(name), modes), bytes, "{name}");
    }
}

fn kitty(bits: u8) -> Modes {
    Modes { kitty: KittyFlags::from_bits_truncate(bits), ..Modes::default() }
}

#[test]
fn legacy_keys_match_xterm() {
    let modes = Modes::default();
    check(modes, &[("a", "a"), ("A", "A"), ("+", "+"), ("space", " "), ("enter", "\r"), ("esc", "␛")]);
    check(modes, &[("ctrl+c", "\x03"), ("Ctrl+C", "\x03"), ("ctrl+space", "\0"), ("ctrl+/", "\x1f")]);
    check(modes, &[("alt+b", "␛b"), ("alt++", "␛+"), ("ctrl+alt+a", "␛\x01"), ("alt+backspace", "␛\x7f")]);
    check(modes, &[("shift+tab", "␛[Z"), ("up", "␛[A"), ("alt+left", "␛[1;3D"), ("delete", "␛[3~")]);
    check(modes, &[("f1", "␛OP"), ("f5", "␛[15~"), ("ctrl+f12", "␛[24;5~"), ("f13", "␛[1;2P")]);
}

#[test]
fn shift_enter_is_never_a_plain_enter() {
    check(Modes::default(), &[("shift+enter", "\n")]);
    check(Modes { modify_other_keys: 2, ..Modes::default() }, &[("shift+enter", "␛[27;2;13~")]);
    check(kitty(1), &[("shift+enter", "␛[13;2u")]);
}

#[test]
fn application_modes_change_arrows_and_the_keypad() {
    let modes = Modes { flags: ModeFlags::APP_CURSOR | ModeFlags::APP_KEYPAD, ..Modes::default() };
    check(modes, &[("up", "␛OA"), ("home", "␛OH"), ("ctrl+up", "␛[1;5A"), ("+", "+")]);
    let plus = KeyPress { location: Location::Keypad, ..press("+") };
    assert_eq!(sent(plus, modes), "␛Ok");
    assert_eq!(sent(KeyPress { mods: Mods::NUM_LOCK, ..plus }, modes), "+");
}

#[test]
fn modify_other_keys_reports_more_at_each_level() {
    let level = |modify_other_keys| Modes { modify_other_keys, ..Modes::default() };
    check(level(1), &[("ctrl+c", "\x03"), ("ctrl+.", "␛[27;5;46~"), ("alt+a", "␛a")]);
    check(level(2), &[("ctrl+c", "␛[27;5;99~"), ("ctrl+shift+a", "␛[27;6;65~"), ("A", "A"), ("tab", "\t")]);
}

#[test]
fn ctrl_on_a_cyrillic_layout_goes_by_the_keys_place() {
    let ctrl_c = KeyPress { base: Some('c'), ..press("ctrl+с") };
    assert_eq!(sent(ctrl_c, Modes::default()), "\x03");
    assert_eq!(sent(ctrl_c, kitty(5)), "␛[1089::99;5u");
}

#[test]
fn each_kitty_flag_adds_its_part() {
    check(kitty(1), &[("a", "a"), ("enter", "\r"), ("esc", "␛[27u"), ("ctrl+c", "␛[99;5u"), ("up", "␛[A")]);
    check(kitty(1), &[("shift+tab", "␛[9;2u"), ("f1", "␛[P"), ("f3", "␛[13~"), ("ctrl+up", "␛[1;5A")]);
    check(kitty(5), &[("ctrl+shift+a", "␛[97:65;6u")]);
    check(kitty(8), &[("a", "␛[97u"), ("enter", "␛[13u")]);
    check(kitty(24), &[("a", "␛[97;;97u"), ("A", "␛[97;2;65u"), ("ctrl+a", "␛[97;5u")]);
    assert_eq!(encode_text("ê", &kitty(31)), b"\x1b[0;;234u");
    assert_eq!(encode_text("ê", &kitty(7)), "ê".as_bytes());
    assert_eq!(sent(KeyPress { location: Location::Keypad, ..press("enter") }, kitty(8)), "␛[57414u");
}

#[test]
fn releases_and_modifier_keys_are_sent_only_when_asked_for() {
    let release = |name| KeyPress { action: Action::Release, ..press(name) };
    assert_eq!(sent(release("a"), Modes::default()), "");
    assert_eq!(sent(release("a"), kitty(1)), "");
    assert_eq!(sent(release("a"), kitty(3)), "␛[97;1:3u");
    assert_eq!(sent(release("enter"), kitty(3)), "");
    assert_eq!(sent(KeyPress { action: Action::Repeat, ..press("up") }, kitty(3)), "␛[1;1:2A");
    let shift = KeyPress::new(Key::Shift, Mods::SHIFT);
    assert_eq!([0, 7, 8].map(|bits| sent(shift, kitty(bits))), ["", "", "␛[57441;2u"]);
}

#[test]
fn a_bad_name_is_quoted_beside_the_good_ones() {
    for name in ["", "ctrl+", "hyper+a", "f0", "f25", "entr"] {
        let error = name.parse::<KeyPress>().unwrap_err().to_string();
        assert!(error.starts_with(&format!("`{name}` is not a key")) && error.contains("enter"), "{error}");
    }
}
