//! A dialog as the screen shows it: one that the manifest has keys for, or else any menu.

use overpane_agents::manifest::{Manifest, Page};
use overpane_agents::menu::Menu;
use overpane_agents::request::{Request, one_line, squashed};
use overpane_base::secrets;
use overpane_shared::agent::Agent;
use overpane_shared::decision::{Card, Choice, Detail, Kind};
use overpane_shared::screen::Screen;

pub struct Dialog {
    /// Tells it from any other, at any width and whichever choice is selected.
    pub print: String,
    pub shape: Shape,
    text: String,
    message: Option<String>,
}

pub enum Shape {
    Permission { always: Option<String>, takes_message: bool },
    Menu(Menu),
}

impl Dialog {
    pub fn with_keys(page: &Page, manifest: &Manifest) -> Option<Self> {
        let has_keys = manifest.allow_key.is_some() && manifest.deny_key.is_some();
        let (found, message) = manifest.dialog.as_ref().filter(|_| has_keys)?.find(&page.text)?;
        let is_frame = |c: char| ('─'..='╿').contains(&c);
        let lines = found.lines().map(|line| line.trim_matches(|c: char| is_frame(c) || c == ' '));
        let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        // The command above them may hold anything.
        let options = found.rfind("1. ").map_or(found, |at| &found[at..]);
        let always = manifest.always_key.as_ref().and(manifest.always_option.as_ref());
        let shape = Shape::Permission {
            always: always.and_then(|option| option.message_in(options)),
            takes_message: manifest.denial_ends_turn || manifest.message_key.is_some(),
        };
        let message = message.map(|message| message.replace(is_frame, " "));
        Some(Self { print: secrets::hash(&squashed(found)), shape, text, message })
    }

    pub fn menu(screen: &Screen) -> Option<Self> {
        let menu = Menu::on(screen)?;
        let (text, message) = (menu.text.clone(), menu.question().map(str::to_owned));
        Some(Self { print: menu.print(), shape: Shape::Menu(menu), text, message })
    }

    pub fn is_menu(&self) -> bool {
        matches!(self.shape, Shape::Menu(_))
    }

    pub fn shows(&self, request: &Request) -> bool {
        request.card.kind == Kind::Permission
            && !self.is_menu()
            && !request.mark.is_empty()
            && squashed(&self.text).contains(&request.mark)
    }
}

/// Offers only what keys can do.
pub fn by_keys(card: Card, agent: &Agent, dialog: Option<&Dialog>) -> Card {
    let (choices, always, takes_message) = match dialog.map(|dialog| &dialog.shape) {
        Some(Shape::Permission { always, takes_message }) => {
            let choices = [Some(Choice::Allow), always.as_ref().map(|_| Choice::Always), Some(Choice::Deny)];
            (choices.into_iter().flatten().collect(), always.clone(), *takes_message)
        }
        Some(Shape::Menu(_)) => (vec![Choice::Allow], None, false),
        None => (Vec::new(), None, false),
    };
    let read_only =
        dialog.is_none().then(|| format!("{} takes this answer only in its terminal.", agent.label));
    Card { choices, read_only, always, takes_message, ..card }
}

/// For a dialog that no hook has told of.
pub fn card_of_screen(agent: &Agent, dialog: Option<&Dialog>) -> Card {
    let (kind, detail) = match (dialog, agent.reason.as_deref()) {
        (Some(Dialog { shape: Shape::Menu(menu), text, .. }), _) => {
            (Kind::Question, Detail::Menu { text: text.clone(), options: menu.options.clone() })
        }
        (Some(dialog), _) => (Kind::Permission, Detail::Text { text: dialog.text.clone() }),
        (None, Some("question")) => (Kind::Question, Detail::None),
        (None, Some("plan")) => (Kind::Plan, Detail::None),
        (None, _) => (Kind::Permission, Detail::None),
    };
    let said = dialog.and_then(|dialog| dialog.message.clone()).or(agent.activity.message.clone());
    let summary = one_line(&said.unwrap_or_else(|| format!("{} waits for an answer", agent.label)));
    by_keys(Card { kind, summary, detail, ..Card::default() }, agent, dialog)
}
