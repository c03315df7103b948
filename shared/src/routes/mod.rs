//! The HTTP routes. The server binds a handler to each, and the commands, the page and a hub build their requests from
//! them, so the compiler checks that all agree on a route's types.
//!
//! A route becomes a request as it is given what it lacks: `RENAME_PANE.of(pane).body(&Rename { name })`.

pub mod queries;
mod table;

use std::fmt::Display;
use std::marker::PhantomData;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::Value;
pub use table::*;

use crate::hosts::LOCAL;
use crate::people::Right;

/// A dot is escaped too, since `.` and `..` are steps in a path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Put,
    Patch,
    Delete,
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }
}

/// What a caller that descends from an agent may do with a route.
#[derive(Clone, Copy)]
pub enum Agents {
    May,
    /// Only if the path names the agent's own pane.
    InOwnPane,
    /// Only if the path names a pane that it spawned, or that one of those did.
    InSpawned,
    /// With the reason.
    Not(&'static str),
}

/// For every route that has not been thought about.
pub const PEOPLE: Agents = Agents::Not(
    "only a person may do this. An agent may list, read, wait, spawn, prompt and message, and end what it spawned",
);
pub const NO_KEYS: Agents = Agents::Not(
    "only a person may send raw input, since it could answer a dialog. Use `overpane prompt` or `overpane message`",
);
pub const NO_ANSWERS: Agents =
    Agents::Not("only a person may answer a decision. Tell yours that one is waiting");

/// What the server must know of a route, apart from its types.
#[derive(Clone, Copy)]
pub struct Spec {
    pub method: Method,
    pub path: &'static str,
    pub right: Right,
    pub agents: Agents,
    pub summary: &'static str,
}

/// A place in a path that has yet to be given its name or id, and then the rest of them.
pub struct Named<Rest>(PhantomData<Rest>);

/// A body that is not JSON.
pub enum Bytes {}

/// The answer has no body.
pub enum NoContent {}

/// The first three parameters are what it still lacks, each `()` once it has that.
pub struct Route<Names, Query, Body, Output> {
    request: Request,
    types: PhantomData<Types<Names, Query, Body, Output>>,
}

type Types<Names, Query, Body, Output> = fn(Names, Query, Body) -> Output;

/// A route that lacks nothing.
pub type Call<Output> = Route<(), (), (), Output>;

/// A route as far as it has been filled in.
#[derive(Clone)]
pub struct Request {
    pub method: Method,
    /// With `{braces}` for each name.
    pub pattern: &'static str,
    names: Vec<String>,
    query: Vec<String>,
    /// JSON.
    pub body: Option<String>,
}

impl<Names, Query, Body, Output> Route<Names, Query, Body, Output> {
    const fn new(method: Method, pattern: &'static str) -> Self {
        let request = Request { method, pattern, names: Vec::new(), query: Vec::new(), body: None };
        Self { request, types: PhantomData }
    }

    /// On a hub, has this host answer. A route that names a pane or a task goes to its host anyway.
    pub fn on(mut self, host: &str) -> Self {
        if host != LOCAL {
            self.request.add_parameter("host", host);
        }
        self
    }

    pub fn query(mut self, query: &Query) -> Route<Names, (), Body, Output>
    where
        Query: Serialize,
    {
        self.request.add_parameters(serde_json::to_value(query).unwrap_or_default());
        Route { request: self.request, types: PhantomData }
    }

    pub fn body(mut self, body: &Body) -> Route<Names, Query, (), Output>
    where
        Body: Serialize,
    {
        self.request.body = serde_json::to_string(body).ok();
        Route { request: self.request, types: PhantomData }
    }

    pub fn into_request(self) -> Request {
        self.request
    }
}

impl<Rest, Query, Body, Output> Route<Named<Rest>, Query, Body, Output> {
    /// Fills the next place in the path.
    pub fn of(mut self, name: impl Display) -> Route<Rest, Query, Body, Output> {
        self.request.names.push(name.to_string());
        Route { request: self.request, types: PhantomData }
    }
}

impl Request {
    /// The path and the query.
    pub fn target(&self) -> String {
        let mut names = self.names.iter().map(|name| escape(name));
        let fill = |part: &str| {
            if part.starts_with('{') { names.next().unwrap_or_default() } else { part.to_owned() }
        };
        let path = self.pattern.split('/').map(fill).collect::<Vec<_>>().join("/");
        if self.query.is_empty() { path } else { format!("{path}?{}", self.query.join("&")) }
    }

    /// What the first place that was given an empty name is for, such as `pane`.
    pub fn unnamed(&self) -> Option<&'static str> {
        let places = self.pattern.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        places.zip(&self.names).find_map(|(place, name)| name.is_empty().then_some(place))
    }

    /// Whether a request with this method, for this pattern of a path, is for the same route.
    pub fn is_for(&self, method: &str, pattern: &str) -> bool {
        self.method.as_str() == method && self.pattern == pattern
    }

    fn add_parameters(&mut self, fields: Value) {
        for (name, value) in fields.as_object().into_iter().flatten() {
            match value {
                Value::Null => {}
                Value::String(text) => self.add_parameter(name, text),
                other => self.add_parameter(name, &other.to_string()),
            }
        }
    }

    fn add_parameter(&mut self, name: &str, value: &str) {
        self.query.push(format!("{name}={}", escape(value)));
    }
}

fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

#[cfg(test)]
mod tests {
    use super::queries::DiffQuery;
    use super::*;
    use crate::review::Scope;

    #[test]
    fn names_and_parameters_stay_text_in_a_target() {
        let query = DiffQuery { scope: Scope::Turn(2), path: "a&b=c/é".into(), ..DiffQuery::default() };
        let target = SHOW_DIFF.of("../x?y").query(&query).on("my box").into_request().target();
        let (path, query) = target.split_once('?').unwrap();
        assert_eq!(path, "/api/v1/tasks/%2E%2E%2Fx%3Fy/diff");
        let mut parameters: Vec<_> = query.split('&').collect();
        parameters.sort();
        assert_eq!(parameters, ["host=my%20box", "path=a%26b%3Dc%2F%C3%A9", "scope=turn-2"]);
        assert_eq!(DISCARD_NOTE.of(1).of("").into_request().unnamed(), Some("note"));
    }

    #[test]
    fn no_route_is_declared_twice() {
        let mut all: Vec<_> = all().map(|spec| (spec.path, spec.method.as_str())).collect();
        all.sort();
        assert_eq!(all.windows(2).find(|pair| pair[0] == pair[1]), None);
    }
}
