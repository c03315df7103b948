//! Key events as browsers report them, against what the program gets.

use overpane_shared::keys::encode;

use super::*;

const NONE: Mods = Mods::empty();

fn event(key: &str, code: &str, mods: Mods) -> KeyEvent {
    KeyEvent { key: key.into(), code: code.into(), mods, time: 1000.0, ..KeyEvent::default() }
}

fn through_ime(key: &str, code: &str, mods: Mods) -> KeyEvent {
    KeyEvent { key_code: THROUGH_IME, ..event(key, code, mods) }
}

fn on(platform: Platform) -> Keyboard {
    Keyboard { platform, ..Keyboard::default() }
}

fn all_kitty_flags() -> Modes {
    Modes { kitty: KittyFlags::all(), ..Modes::default() }
}

/// The bytes sent, or else the meaning's name.
fn outcome(keyboard: &mut Keyboard, event: KeyEvent, modes: Modes) -> String {
    match keyboard.read(&event, &modes) {
        Meaning::Send(press) => String::from_utf8(encode(&press, &modes)).unwrap(),
        meaning => format!("{meaning:?}"),
    }
}

fn legacy(event: KeyEvent) -> String {
    outcome(&mut Keyboard::default(), event, Modes::default())
}

#[test]
fn control_keys_reach_the_program_and_text_is_left_to_the_browser() {
    assert_eq!(legacy(event("Escape", "Escape", NONE)), "\x1b");
    assert_eq!(legacy(event("Tab", "Tab", NONE)), "\t");
    assert_eq!(legacy(event("ArrowLeft", "ArrowLeft", Mods::CTRL)), "\x1b[1;5D");
    assert_eq!(legacy(event("F5", "F5", NONE)), "\x1b[15~");
    assert_eq!(legacy(event("Enter", "Enter", Mods::CTRL)), "\r");
    assert_eq!(legacy(event(">", "Period", Mods::ALT | Mods::SHIFT)), "\x1b>");
    assert_eq!(legacy(event("A", "KeyA", Mods::SHIFT)), "Browser");
    assert_eq!(legacy(event("AudioVolumeUp", "AudioVolumeUp", NONE)), "Browser");
}

#[test]
fn ctrl_c_interrupts_however_it_is_reported() {
    for key in ["c", "Enter", "\x03", "с", "Process"] {
        for key_code in [67, 13, THROUGH_IME] {
            assert_eq!(legacy(KeyEvent { key_code, ..event(key, "KeyC", Mods::CTRL) }), "\x03", "{key}");
        }
    }
    let on_dvorak = event("c", "KeyI", Mods::CTRL | Mods::CAPS_LOCK);
    assert_eq!(legacy(on_dvorak), "\x03");
}

#[test]
fn an_idle_input_method_does_not_swallow_escape_but_keeps_what_ends_a_composition() {
    assert_eq!(legacy(through_ime("Process", "Escape", NONE)), "\x1b");
    assert_eq!(legacy(through_ime("Process", "Comma", NONE)), "Browser");
    assert_eq!(legacy(KeyEvent { composing: true, ..event("Enter", "Enter", NONE) }), "Browser");
    let mut safari = on(Platform::Mac);
    safari.composition_ended(1002.0);
    for key in ["Enter", "Escape"] {
        assert_eq!(outcome(&mut safari, through_ime(key, key, NONE), Modes::default()), "Browser");
    }
}

#[test]
fn alt_gr_and_option_type_characters() {
    let cases = [
        (Platform::Other, KeyEvent { alt_graph: true, ..event("#", "Digit3", NONE) }),
        (Platform::Windows, KeyEvent { alt_graph: true, ..event("#", "Digit3", Mods::CTRL | Mods::ALT) }),
        (Platform::Windows, event("#", "Digit3", Mods::CTRL | Mods::ALT)),
        (Platform::Mac, event("#", "Digit3", Mods::ALT)),
    ];
    for (platform, event) in cases {
        let plain = if platform == Platform::Windows { "#" } else { "Browser" };
        assert_eq!(outcome(&mut on(platform), event.clone(), Modes::default()), plain);
        assert_eq!(outcome(&mut on(platform), event, all_kitty_flags()), "\x1b[35::51;;35u");
    }
    let mut mac = Keyboard { option_is_alt: true, ..on(Platform::Mac) };
    assert_eq!(outcome(&mut mac, event("∫", "KeyB", Mods::ALT), Modes::default()), "\x1bb");
    assert_eq!(outcome(&mut mac, event("Dead", "KeyE", Mods::ALT), Modes::default()), "\x1be");
}

#[test]
fn the_key_after_a_dead_key_is_left_to_the_browser_even_in_kitty_mode() {
    let mut keyboard = Keyboard::default();
    let keys = [("Dead", "BracketLeft"), ("e", "KeyE"), ("e", "KeyE")];
    let sent = keys.map(|(key, code)| outcome(&mut keyboard, event(key, code, NONE), all_kitty_flags()));
    assert_eq!(sent, ["Browser", "Browser", "\x1b[101;;101u"]);
}

#[test]
fn only_a_key_whose_press_was_sent_has_its_release_sent() {
    let mut keyboard = Keyboard::default();
    let release = || KeyEvent { action: Action::Release, ..event("k", "KeyK", NONE) };
    let sent = [release(), event("k", "KeyK", NONE), release()];
    let sent = sent.map(|event| outcome(&mut keyboard, event, all_kitty_flags()));
    assert_eq!(sent, ["Browser", "\x1b[107;;107u", "\x1b[107;1:3u"]);
}

#[test]
fn the_terminals_own_shortcuts_do_not_reach_the_program() {
    assert_eq!(legacy(event("C", "KeyC", Mods::CTRL | Mods::SHIFT)), "Copy");
    assert_eq!(legacy(event("V", "KeyV", Mods::CTRL | Mods::SHIFT)), "Browser");
    assert_eq!(legacy(event("w", "KeyW", Mods::CTRL | Mods::ALT)), "\x17");
    assert_eq!(
        outcome(&mut on(Platform::Mac), event("v", "KeyV", Mods::SUPER), all_kitty_flags()),
        "Browser"
    );
    let page_up = || event("PageUp", "PageUp", Mods::SHIFT);
    assert_eq!(legacy(page_up()), "PageUp");
    let full_screen = Modes { flags: ModeFlags::ALT_SCREEN, ..Modes::default() };
    assert_eq!(outcome(&mut Keyboard::default(), page_up(), full_screen), "\x1b[5;2~");
}
