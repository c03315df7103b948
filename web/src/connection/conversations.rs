//! The routes of conversations and their cost.

use overpane_shared::code::Span;
use overpane_shared::conversation::{Entry, HandOver, Page, PastConversation, SearchResults, Snippet};
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::routes;
use overpane_shared::routes::queries::{ConversationQuery, PastQuery, UsageQuery, WordsQuery};
use overpane_shared::usage::{Grouping, UsageReport};

use super::api::{Error, call};

/// Where entries are read from.
#[derive(Clone, PartialEq)]
pub struct Source {
    pub record: Record,
    pub subagent: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Record {
    Pane(PaneId),
    Past { host: String, id: String },
}

impl Source {
    pub async fn page(self, query: ConversationQuery) -> Result<Page, Error> {
        let query = ConversationQuery { subagent: self.subagent, ..query };
        match self.record {
            Record::Pane(pane) => call(routes::SHOW_CONVERSATION.of(pane).query(&query)).await,
            Record::Past { host, id } => call(routes::SHOW_PAST.of(id).on(&host).query(&query)).await,
        }
    }

    /// With its pictures and its tool's details, which a page leaves out.
    pub async fn whole_entry(self, id: u64) -> Result<Entry, Error> {
        let one = ConversationQuery { before: Some(id + 1), limit: Some(1), ..ConversationQuery::default() };
        let entries = self.page(ConversationQuery { details: true, pictures: true, ..one }).await?.entries;
        let gone = || Error { status: Some(404), message: "it is no longer in the conversation".to_owned() };
        entries.into_iter().find(|entry| entry.id == id).ok_or_else(gone)
    }
}

pub async fn past(host: String, cwd: Option<String>) -> Result<Vec<PastConversation>, Error> {
    call(routes::LIST_PAST.on(&host).query(&PastQuery { cwd })).await
}

pub async fn hand_over(pane: PaneId, to: HandOver) -> Result<Pane, Error> {
    call(routes::HAND_OVER.of(pane).body(&to)).await
}

pub async fn search(text: String) -> Result<SearchResults, Error> {
    call(routes::SEARCH_CONVERSATIONS.query(&WordsQuery { text })).await
}

pub async fn usage(by: Grouping, seconds: Option<u64>) -> Result<UsageReport, Error> {
    call(routes::SHOW_USAGE.query(&UsageQuery { by, seconds })).await
}

pub async fn colours(language: String, text: &str) -> Result<Vec<Vec<Span>>, Error> {
    let text = text[..text.floor_char_boundary(Snippet::MAX_TEXT)].to_owned();
    call(routes::COLOUR_SNIPPET.body(&Snippet { language, text })).await
}
