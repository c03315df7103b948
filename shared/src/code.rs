//! Syntax colours, which the server finds and the page draws.

use serde::{Deserialize, Serialize};

/// A stretch of one line, in bytes. It travels as `[start, end, kind]`, since a file has many.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "SyntaxSpan"))]
#[serde(from = "(usize, usize, Kind)", into = "(usize, usize, Kind)")]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "SyntaxKind"))]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Comment,
    String,
    Constant,
    Keyword,
    Function,
    Type,
    Heading,
}

impl From<(usize, usize, Kind)> for Span {
    fn from((start, end, kind): (usize, usize, Kind)) -> Self {
        Self { start, end, kind }
    }
}

impl From<Span> for (usize, usize, Kind) {
    fn from(span: Span) -> Self {
        (span.start, span.end, span.kind)
    }
}
