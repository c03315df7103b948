//! Finds a menu at the end of a screen by its shape alone, and says which keys choose from it.

use std::sync::LazyLock;

use overpane_base::secrets;
use overpane_shared::screen::{CursorShape, Screen};
use regex::Regex;

use crate::manifest::rows_of_this_run;
use crate::request::squashed;

const MAX_OPTIONS: usize = 30;
/// Lines that are not blank: of hints under a menu, of an option's description, and of the question above.
const MAX_BELOW: usize = 7;
const MAX_BETWEEN: usize = 6;
const MAX_ABOVE: usize = 12;

const POINTERS: [char; 8] = ['❯', '›', '>', '●', '▶', '▸', '→', '➜'];

/// The prompt of the shell's `select`, which comes again without its list.
const SELECT: &str = "#?";

static NUMBERED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\[(]?(?<number>[0-9]{1,2})[\]).:]\s+\S"));
/// With what has been typed after it so far.
static ASKS_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<ask>.*[?:>\])])\s*(?<typed>[0-9]{0,2})$"));
/// Tells a question about the list from another one below a list.
static ASKS_CHOICE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)choose|choice|select|pick|option|which|what now|(a|the|enter) number|\b1 ?(-|to|\.\.) ?[0-9]|\b1/2",
    )
});
static TELLS_OF_KEYS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)arrow|↑|enter (to )?(select|choose|confirm)"));
static ASKS_YES_OR_NO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?<ask>.*(?<offer>[\[(]y(es)?[/,]no?([/,][^\])]*)?[\])]|\(y\)es/\(n\)o\S*( \S+)*? \[\w+\])\s*[?:]?)\s*(?<typed>y|yes|n|no)?$",
    )
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Menu {
    /// What stands above its options, or the line that asks.
    pub text: String,
    pub options: Vec<String>,
    pub position: Position,
    /// What is typed for each option, where there is no pointer.
    words: Vec<String>,
}

/// How far a choice has got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Position {
    PointsAt(usize),
    Typed(String),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Press {
    Up,
    Down,
    Text(String),
    Enter,
}

/// A row without its frame.
struct Line {
    /// The column of its text.
    indent: usize,
    has_pointer: bool,
    text: String,
    row: usize,
}

impl Menu {
    pub fn on(screen: &Screen) -> Option<Self> {
        let (lines, cursor) = (lines_of(screen), screen.head().cursor);
        let is_at_cursor =
            lines.last()?.row == usize::from(cursor.row) && cursor.shape != CursorShape::Hidden;
        let asked = is_at_cursor.then(|| yes_or_no(&lines)).flatten();
        asked.or_else(|| numbered(&lines, is_at_cursor)).or_else(|| {
            let mut last = lines.iter().rev().take(MAX_ABOVE);
            pointed(&lines).filter(|_| {
                cursor.shape == CursorShape::Hidden || last.any(|line| TELLS_OF_KEYS.is_match(&line.text))
            })
        })
    }

    /// Tells it from any other, wherever its pointer is.
    pub fn print(&self) -> String {
        secrets::hash(&squashed(&format!("{}{}", self.text, self.options.concat())))
    }

    /// One line that says what is asked.
    pub fn question(&self) -> Option<&str> {
        let lines = || self.text.lines().rev();
        lines().find(|line| line.contains('?')).or(lines().next())
    }

    /// The next key towards an option. Enter comes only once the screen shows that it would choose that one.
    pub fn next_press(&self, option: usize) -> Option<Press> {
        match (&self.position, self.words.get(option)) {
            (Position::PointsAt(at), _) if *at > option => Some(Press::Up),
            (Position::PointsAt(at), _) if *at < option => Some(Press::Down),
            (Position::PointsAt(_), _) => Some(Press::Enter),
            (Position::Typed(typed), Some(word)) if typed.is_empty() => Some(Press::Text(word.clone())),
            (Position::Typed(typed), word) => (Some(typed) == word).then_some(Press::Enter),
        }
    }

    fn new(above: &[Line], options: Vec<String>, position: Position, words: Vec<String>) -> Option<Self> {
        let above = &above[above.len().saturating_sub(MAX_ABOVE)..];
        let text = above.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
        (2..=MAX_OPTIONS).contains(&options.len()).then_some(Self { text, options, position, words })
    }
}

fn lines_of(screen: &Screen) -> Vec<Line> {
    let is_blank = |c: char| c.is_whitespace() || ('─'..='▟').contains(&c);
    let (mut lines, mut whole) = (Vec::new(), String::new());
    for (row, cells) in rows_of_this_run(screen) {
        whole += &cells.text();
        if cells.wrapped && !whole.ends_with(|last| ('─'..='▟').contains(&last)) {
            continue;
        }
        let (line, rest) = (whole.trim_end_matches(is_blank), whole.trim_matches(is_blank));
        let after_pointer = rest.strip_prefix(POINTERS).filter(|text| !text.is_empty());
        let text = after_pointer.unwrap_or(rest).trim_start();
        if !text.is_empty() {
            let indent = line.chars().count() - text.chars().count();
            lines.push(Line { indent, has_pointer: after_pointer.is_some(), text: text.to_owned(), row });
        }
        whole.clear();
    }
    lines
}

fn yes_or_no(lines: &[Line]) -> Option<Menu> {
    let (last, above) = lines.split_last()?;
    let found = ASKS_YES_OR_NO.captures(&last.text)?;
    let words = if found["offer"].to_lowercase().contains("yes/no") { ["yes", "no"] } else { ["y", "n"] };
    let typed = Position::Typed(found.name("typed").map_or("", |typed| typed.as_str()).to_owned());
    let mut menu =
        Menu::new(above, vec!["Yes".to_owned(), "No".to_owned()], typed, words.map(str::to_owned).into())?;
    menu.text = format!("{}\n{}", menu.text, &found["ask"]).trim_start().to_owned();
    Some(menu)
}

fn numbered(lines: &[Line], is_at_cursor: bool) -> Option<Menu> {
    let number = |at: usize| NUMBERED.captures(&lines[at].text)?["number"].parse::<usize>().ok();
    let last = (0..lines.len()).rev().take(MAX_BELOW + 1).find(|at| number(*at).is_some())?;
    let mut places = vec![last];
    for wanted in (1..number(last)?).rev() {
        let before = (0..places[0]).rev().take(MAX_BETWEEN + 1).find(|at| number(*at).is_some());
        places.insert(0, before.filter(|at| number(*at) == Some(wanted))?);
    }
    let (above, below) = (&lines[..places[0]], &lines[last + 1..]);
    let options: Vec<String> = places.iter().map(|at| label(&lines[*at..])).collect();
    let mut pointed = places.iter().enumerate().filter(|(_, at)| lines[**at].has_pointer);
    if let (Some((at, _)), None) = (pointed.next(), pointed.next()) {
        // A prompt below it shows that it is over.
        let is_open = below.iter().all(|line| !line.has_pointer) && (!is_at_cursor || below.len() <= 1);
        return Menu::new(above, options, Position::PointsAt(at), Vec::new()).filter(|_| is_open);
    }
    let asks = ASKS_NUMBER.captures(&below.last().filter(|_| is_at_cursor)?.text)?;
    let (ask, typed) = (&asks["ask"], Position::Typed(asks["typed"].to_owned()));
    let mut menu =
        Menu::new(above, options, typed, (1..=places.len()).map(|number| number.to_string()).collect())?;
    if ask == SELECT {
        return Some(menu);
    }
    let is_bare = !ask.contains(char::is_alphabetic) && ask != ">";
    let question = if is_bare { &above.last()?.text } else { ask };
    menu.text = format!("{}\n{ask}", menu.text).trim_start().to_owned();
    (below.len() <= 2 && ASKS_CHOICE.is_match(question)).then_some(menu)
}

/// An option's first line, with the lines that go on with it or describe it.
fn label(lines: &[Line]) -> String {
    let goes_on = |pair: &&[Line]| {
        pair[1].row == pair[0].row + 1
            && pair[1].indent > lines[0].indent
            && !NUMBERED.is_match(&pair[1].text)
    };
    let more = lines.windows(2).take_while(goes_on).map(|pair| pair[1].text.as_str());
    [lines[0].text.as_str()]
        .into_iter()
        .chain(more)
        .flat_map(str::split_whitespace)
        .collect::<Vec<_>>()
        .join(" ")
}

/// Options with no numbers stand in a column, with no gap between them.
fn pointed(lines: &[Line]) -> Option<Menu> {
    let at = lines.iter().rposition(|line| line.has_pointer)?;
    let is_option = |other: &usize| {
        lines[*other].indent == lines[at].indent
            && lines[*other].row.abs_diff(lines[at].row) == other.abs_diff(at)
            && !lines[*other].has_pointer
    };
    let first = (0..at).rev().take_while(is_option).last().unwrap_or(at);
    let last = (at + 1..lines.len()).take_while(is_option).last().unwrap_or(at);
    let options = lines[first..=last].iter().map(|line| line.text.clone()).collect();
    Menu::new(&lines[..first], options, Position::PointsAt(at - first), Vec::new())
        .filter(|_| lines.len() - last <= MAX_BELOW)
}
