//! The bar with which text is found in a file or in a diff.

use std::rc::Rc;

use icondata_lu as lu;
use yew::prelude::*;

use super::controls::{focus_and_select, icon_button, own_key, text_box};
use crate::model::files::text::MAX_MATCHES;

#[derive(Clone, Default, PartialEq)]
pub struct Finding {
    /// `None` while the bar is closed.
    pub query: Option<String>,
    steps: isize,
}

pub enum Find {
    Open,
    Type(String),
    Step(isize),
    Close,
}

/// A reducer, so that keys count that come faster than renders.
impl Reducible for Finding {
    type Action = Find;

    fn reduce(self: Rc<Self>, action: Find) -> Rc<Self> {
        Rc::new(match action {
            Find::Open => Self { query: self.query.clone().or(Some(String::new())), ..*self },
            Find::Type(query) => Self { query: Some(query), steps: 0 },
            Find::Step(by) => Self { query: self.query.clone(), steps: self.steps + by },
            Find::Close => Self::default(),
        })
    }
}

impl Finding {
    /// Which of this many matches is meant.
    pub fn current(&self, count: usize) -> usize {
        self.steps.rem_euclid(count.max(1) as isize) as usize
    }

    /// `note` says what has not been gone through.
    pub fn bar(&self, count: usize, note: Option<String>, find: &Callback<Find>) -> Html {
        let Some(query) = &self.query else { return Html::default() };
        let keys = find.clone();
        let onkeydown = move |event: KeyboardEvent| match own_key(&event).as_str() {
            "Enter" if event.target_dyn_into::<web_sys::HtmlInputElement>().is_some() => {
                keys.emit(Find::Step(if event.shift_key() { -1 } else { 1 }))
            }
            "Escape" => keys.emit(Find::Close),
            _ => {}
        };
        let tally = match count {
            0 if query.is_empty() => String::new(),
            0 => "No match".to_owned(),
            MAX_MATCHES => format!("{} of {MAX_MATCHES}+", self.current(count) + 1),
            count => format!("{} of {count}", self.current(count) + 1),
        };
        html! {
            <header class="finding" {onkeydown}>
                <Eager name="Find" value={query.clone()} typed={find.reform(Find::Type)} />
                <output>{tally}{note.map(|note| format!(" {note}"))}</output>
                {icon_button(lu::LuChevronUp, "Previous match", find.reform(|_| Find::Step(-1)))}
                {icon_button(lu::LuChevronDown, "Next match", find.reform(|_| Find::Step(1)))}
                {icon_button(lu::LuX, "Stop finding", find.reform(|_| Find::Close))}
            </header>
        }
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub name: &'static str,
    pub value: String,
    pub typed: Callback<String>,
}

/// A box that takes the keyboard when it appears.
#[component]
pub fn Eager(Props { name, value, typed }: &Props) -> Html {
    let input = use_node_ref();
    use_effect_with(input.clone(), focus_and_select);
    text_box(&input, name, value, name, typed.clone())
}
