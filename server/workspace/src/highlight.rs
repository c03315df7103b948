//! Finds syntax colours, so that the page needs no grammars.

use std::sync::LazyLock;

use overpane_shared::code::{Kind, Span};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

/// What comes after this much of a text stays plain.
const MAX_TEXT: usize = 1 << 20;

/// A longer line stays plain. Some grammars take minutes over a minified one.
const MAX_LINE: usize = 2000;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first that begins a scope's name decides, and the innermost scope that has one.
static KINDS: LazyLock<Vec<(Scope, Option<Kind>)>> = LazyLock::new(|| {
    let names = [
        ("comment", Some(Kind::Comment)),
        ("string markup.raw.inline markup.underline.link markup.inserted", Some(Kind::String)),
        ("constant support.constant entity.other.attribute-name", Some(Kind::Constant)),
        ("keyword.operator.word", Some(Kind::Keyword)),
        ("keyword.operator meta.interpolation meta.template.expression", None),
        ("keyword storage variable.language markup.deleted", Some(Kind::Keyword)),
        ("entity.name.function variable.function support.function support.macro", Some(Kind::Function)),
        ("markup.heading entity.name.section", Some(Kind::Heading)),
        ("entity.name entity.other.inherited-class support.type support.class", Some(Kind::Type)),
    ];
    let each = |(names, kind): (&'static str, _)| {
        names.split(' ').filter_map(move |name| Some((Scope::new(name).ok()?, kind)))
    };
    names.into_iter().flat_map(each).collect()
});

/// One list for each of `text.lines()`, in order and with no overlaps. It blocks, for seconds on a large text.
pub fn lines(path: &str, text: &str) -> Vec<Vec<Span>> {
    lines_in(grammar(path, text), text)
}

/// The same for a language as a Markdown fence names it.
pub fn snippet(language: &str, text: &str) -> Vec<Vec<Span>> {
    lines_in(GRAMMARS.find_syntax_by_token(if language == "shell" { "sh" } else { language }), text)
}

fn lines_in(grammar: Option<&SyntaxReference>, text: &str) -> Vec<Vec<Span>> {
    let mut all = Vec::new();
    if let Some(grammar) = grammar {
        let (mut parser, mut stack) = (ParseState::new(grammar), ScopeStack::new());
        for line in text[..text.floor_char_boundary(MAX_TEXT)].lines() {
            let spans = if line.len() > MAX_LINE { None } else { spans(line, &mut parser, &mut stack) };
            all.push(spans.unwrap_or_default());
        }
    }
    all.resize(text.lines().count(), Vec::new());
    all
}

fn grammar(path: &str, text: &str) -> Option<&'static SyntaxReference> {
    let name = path.rsplit('/').next()?;
    let first = text.lines().next().filter(|line| line.len() <= MAX_LINE);
    (GRAMMARS.find_syntax_by_extension(name))
        .or_else(|| GRAMMARS.find_syntax_by_extension(name.rsplit_once('.')?.1))
        .or_else(|| GRAMMARS.find_syntax_by_first_line(first?))
}

fn spans(line: &str, parser: &mut ParseState, stack: &mut ScopeStack) -> Option<Vec<Span>> {
    let ended = format!("{line}\n");
    let steps = parser.parse_line(&ended, &GRAMMARS).ok()?;
    let (mut spans, mut at) = (Vec::<Span>::new(), 0);
    for (piece, step) in ScopeRegionIterator::new(&steps, &ended) {
        stack.apply(step).ok()?;
        let (start, end) = (at, line.len().min(at + piece.len()));
        at = end;
        let Some(kind) = (start < end).then(|| kind(stack)).flatten() else { continue };
        match spans.last_mut() {
            Some(last) if last.end == start && last.kind == kind => last.end = end,
            _ => spans.push(Span { start, end, kind }),
        }
    }
    Some(spans)
}

fn kind(stack: &ScopeStack) -> Option<Kind> {
    let known = |scope: &Scope| KINDS.iter().find(|(start, _)| start.is_prefix_of(*scope));
    stack.as_slice().iter().rev().find_map(known)?.1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn coloured<'a>(path: &str, text: &'a str) -> Vec<(&'a str, Kind)> {
        let each = |(line, spans): (&'a str, Vec<Span>)| {
            spans.into_iter().map(move |span| (&line[span.start..span.end], span.kind))
        };
        text.lines().zip(lines(path, text)).flat_map(each).collect()
    }

    #[test]
    fn colours_carry_over_lines_and_stop_before_their_endings() {
        use Kind::{Comment, Function, Keyword, String};
        assert_eq!(
            coloured("a b/é.rs", "/* é\r\n日 */ fn go() { \"ü\" }"),
            [("/* é", Comment), ("日 */", Comment), ("fn", Keyword), ("go", Function), ("\"ü\"", String)]
        );
        assert!(coloured("run", "#!/bin/bash\nif x; then y; fi\n").contains(&("then", Keyword)));
    }

    #[test]
    fn an_unknown_language_and_an_endless_line_stay_plain() {
        assert_eq!(lines("a.unknown", "fn\n\nfn\n"), vec![Vec::new(); 3]);
        assert_eq!(coloured("a.js", &format!("{}\n7", "1+".repeat(MAX_LINE))), [("7", Kind::Constant)]);
    }
}
