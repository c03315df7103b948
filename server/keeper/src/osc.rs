//! Reads operating system commands. The emulator's own reader cuts text at a `;` and lacks several.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use percent_encoding::percent_decode_str;

use super::protocol::Signal;

/// The most bytes kept of a title, a notification or a report.
const MAX_TEXT: usize = 4096;

/// Longer links show as plain text. This bounds the emulator's table of them.
const MAX_LINK: usize = 2083;

#[derive(Debug, PartialEq, Eq)]
pub enum Osc {
    Title(String),
    /// Starts a link, or ends one.
    Link(Option<String>),
    /// Sets, resets or asks for colours, which the emulator reads well.
    Colors,
    Signal(Signal),
    /// To be sent back as an OSC.
    Reply(&'static str),
}

/// Holds the parts of a kitty notification until its last has come.
#[derive(Default)]
pub struct OscReader {
    title: String,
    body: String,
}

impl OscReader {
    pub fn read(&mut self, body: &[u8]) -> Option<Osc> {
        let body = String::from_utf8_lossy(body);
        let (number, rest) = body.split_once(';').unwrap_or((&body, ""));
        let signal = match number {
            "0" | "2" => return Some(Osc::Title(line(rest))),
            "4" | "10" | "11" | "12" | "104" | "110" | "111" | "112" => {
                return (body.len() <= MAX_TEXT).then_some(Osc::Colors);
            }
            "8" => {
                let (_, target) = rest.split_once(';')?;
                return Some(Osc::Link((1..=MAX_LINK).contains(&target.len()).then(|| line(target))));
            }
            "7501" if rest == "?" => return Some(Osc::Reply("7501;?")),
            "7" => cwd(rest)?,
            "9" => progress_or_notification(rest)?,
            "52" => clipboard(rest)?,
            "99" => self.kitty_notification(rest)?,
            "133" => Signal::Shell(line(rest)),
            "777" => {
                let rest = rest.strip_prefix("notify;")?;
                let (title, body) = rest.split_once(';').unwrap_or((rest, ""));
                Signal::Notification { title: line(title), body: line(body) }
            }
            "7501" => Signal::Status(line(rest)),
            _ => return None,
        };
        Some(Osc::Signal(signal))
    }

    fn kitty_notification(&mut self, rest: &str) -> Option<Signal> {
        let (keys, payload) = rest.split_once(';')?;
        let key = |name: &str| keys.split(':').find_map(|pair| pair.strip_prefix(name));
        let part = match key("p=").unwrap_or("title") {
            "title" => &mut self.title,
            "body" => &mut self.body,
            _ => return None,
        };
        let payload = if key("e=") == Some("1") { decode(payload)? } else { payload.to_owned() };
        *part = line(&format!("{part}{payload}"));
        (key("d=") != Some("0")).then(|| Signal::Notification {
            title: std::mem::take(&mut self.title),
            body: std::mem::take(&mut self.body),
        })
    }
}

fn cwd(url: &str) -> Option<Signal> {
    let (_, host_and_path) = url.split_once("://")?;
    let path = &host_and_path[host_and_path.find('/')?..];
    Some(Signal::Cwd(line(&percent_decode_str(path).decode_utf8_lossy())))
}

fn progress_or_notification(rest: &str) -> Option<Signal> {
    let mut fields = rest.split(';').map(|field| field.parse::<u8>().ok());
    match fields.next().flatten() {
        Some(4) => Some(Signal::Progress {
            state: fields.next().flatten().unwrap_or(0),
            percent: fields.next().flatten().unwrap_or(0).min(100),
        }),
        // ConEmu's other commands.
        Some(1..=12) => None,
        _ => Some(Signal::Notification { title: String::new(), body: line(rest) }),
    }
}

/// A read, whose payload is `?`, is refused by giving no answer: the clipboard may hold secrets.
fn clipboard(rest: &str) -> Option<Signal> {
    let (_, payload) = rest.split_once(';')?;
    decode(payload).filter(|text| !text.is_empty()).map(Signal::Clipboard)
}

fn decode(base64: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&BASE64.decode(base64).ok()?).into_owned())
}

/// Bounded, and free of controls, so that it is safe to print.
fn line(text: &str) -> String {
    text[..text.floor_char_boundary(MAX_TEXT)].replace(char::is_control, " ")
}
