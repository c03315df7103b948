//! Writes rows as the escape sequences that would draw them.

use std::fmt::Write;

use overpane_shared::row::{Attrs, Color, Row, Run, Style, Underline};

/// Draws a row from the cursor on, and leaves no style or link in force.
pub fn write_row(out: &mut String, row: &Row) {
    for run in &row.runs {
        write_run(out, run, &run.text);
    }
}

/// Draws some text in a run's style, and leaves no style or link in force.
pub fn write_run(out: &mut String, run: &Run, text: &str) {
    let text = text.replace(char::is_control, " ");
    let text = match &run.link {
        Some(link) => format!("\x1b]8;;{}\x1b\\{text}\x1b]8;;\x1b\\", link.replace(char::is_control, "")),
        None => text,
    };
    if run.style == Style::default() {
        *out += &text;
    } else {
        let _ = write!(out, "\x1b[0{}m{text}\x1b[m", parameters(run.style));
    }
}

/// What follows the 0 in the SGR sequence for a style.
pub fn parameters(style: Style) -> String {
    let attrs = [
        (Attrs::BOLD, ";1"),
        (Attrs::DIM, ";2"),
        (Attrs::ITALIC, ";3"),
        (Attrs::INVERSE, ";7"),
        (Attrs::HIDDEN, ";8"),
        (Attrs::STRIKE, ";9"),
    ];
    let set = attrs.into_iter().filter(|(attr, _)| style.attrs.contains(*attr));
    let mut parameters: String = set.map(|(_, parameter)| parameter).collect();
    parameters += &match style.underline {
        Underline::None => String::new(),
        Underline::Single => ";4".to_owned(),
        other => format!(";4:{}", other as u8),
    };
    for (code, color) in [(38, style.fg), (48, style.bg), (58, style.underline_color)] {
        parameters += &match color {
            Color::Default => String::new(),
            Color::Indexed(index) => format!(";{code};5;{index}"),
            Color::Rgb(r, g, b) => format!(";{code};2;{r};{g};{b}"),
        };
    }
    parameters
}
