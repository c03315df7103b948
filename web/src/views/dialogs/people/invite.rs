//! Invites a person by a link, or makes a token for a script.

use std::collections::BTreeSet;
use std::rc::Rc;

use overpane_shared::api::Link;
use overpane_shared::people::Role;
use yew::prelude::*;

use super::secret::{self, Secret};
use crate::connection::{api, people};
use crate::model::desk::{Desk, words};
use crate::model::people::invite::{Edit, Form, LIVES, meaning};
use crate::views::controls::{button, choice, failure, focus_and_select, on_enter, text_box};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub desk: Rc<Desk>,
}

pub enum Made {
    Link(Link),
    Token(String),
}

pub enum Step {
    Edit(Edit),
    Submit,
    Answered(Result<Made, api::Error>),
    Another,
}

#[derive(Default)]
pub struct InviteView {
    form: Form,
    is_busy: bool,
    /// The name's box has been given the keyboard.
    has_begun: bool,
    answer: crate::views::answer::Answer<Made>,
    input: NodeRef,
}

impl Component for InviteView {
    type Message = Step;
    type Properties = Props;

    fn create(_: &Context<Self>) -> Self {
        Self::default()
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        match step {
            Step::Edit(edit) => self.form.edit(edit),
            Step::Submit if self.is_busy => {}
            Step::Submit => {
                self.is_busy = true;
                let invite = self.form.invite();
                context.link().send_future(async move {
                    Step::Answered(match invite.expires_in {
                        Some(_) => people::invite(&invite).await.map(Made::Link),
                        None => people::token(&invite).await.map(|made| Made::Token(made.token)),
                    })
                });
            }
            Step::Answered(answer) => (self.answer, self.is_busy) = (Some(answer), false),
            Step::Another => *self = Self::default(),
        }
        true
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        if !std::mem::replace(&mut self.has_begun, true) {
            focus_and_select(&self.input);
        }
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (form, link) = (&self.form, context.link());
        let refusal = match &self.answer {
            Some(Ok(made)) => return handover(made, link.callback(|_| Step::Another)),
            Some(Err(error)) => Some(format!("Not made: {}.", error.message)),
            None => None,
        };
        let (edit, submit) = (link.callback(Step::Edit), link.callback(|()| Step::Submit));
        let roles = Role::ALL.map(|role| option(role.as_str(), form.role == role, Edit::Role(role), &edit));
        let lives =
            LIVES.map(|(life, label)| option(label, form.life == Some(life), Edit::Life(Some(life)), &edit));
        html! {
            <>
                <label class="field" data-first="" onkeydown={on_enter(submit.clone())}>
                    <span>{"Name"}</span>
                    {text_box(&self.input, "name", &form.name, "A person, a screen or a script", edit.reform(Edit::Name))}
                </label>
                <div class="field">
                    <span>{"Role"}</span>
                    <div class="choices roles">{for roles}</div>
                    <small>{meaning(form.role)}</small>
                </div>
                if form.takes_limits() { {limits(form, &context.props().desk, &edit)} }
                <div class="field">
                    <span>{"Link for"}</span>
                    <div class="choices">
                        {for lives}
                        {option("API token instead", form.life.is_none(), Edit::Life(None), &edit)}
                    </div>
                    <small>{"A link works once. A sign-in or a token lasts until it is revoked."}</small>
                </div>
                {failure(refusal.as_deref())}
                <footer>
                    {button("button primary", if form.life.is_some() { "Make a link" } else { "Make a token" }, submit.reform(drop))}
                </footer>
            </>
        }
    }
}

fn option(label: &str, chosen: bool, change: Edit, edit: &Callback<Edit>) -> Html {
    choice(label, chosen, edit.reform(move |_| change.clone()))
}

fn limits(form: &Form, desk: &Desk, edit: &Callback<Edit>) -> Html {
    let folders: BTreeSet<_> = desk
        .panes()
        .iter()
        .filter(|pane| pane.id.host() == 0)
        .map(|pane| &pane.folder)
        .chain(&form.projects)
        .collect();
    let projects = folders.into_iter().filter(|folder| !folder.is_empty()).map(|folder| {
        let label = format!("All in {}", words::short_path(folder, &desk.home));
        option(&label, form.projects.contains(folder), Edit::Project(folder.clone()), edit)
    });
    let panes = desk
        .panes()
        .iter()
        .map(|pane| option(&pane.name, form.panes.contains(&pane.id), Edit::Pane(pane.id), edit));
    html! {
        <>
            <div class="field">
                <span>{"Panes"}</span>
                <div class="choices reach">
                    {option("Every pane", form.panes.is_empty() && form.projects.is_empty(), Edit::Everything, edit)}
                    {for projects.chain(panes)}
                </div>
                if !form.projects.is_empty() { <small>{"A project's folder takes in its tasks, wherever they lie."}</small> }
            </div>
            <div class="field">
                <span>{"Sees"}</span>
                <div class="choices">
                    {option("Screens", !form.status_only, Edit::StatusOnly(false), edit)}
                    {option("Only names and states", form.status_only, Edit::StatusOnly(true), edit)}
                </div>
            </div>
        </>
    }
}

fn handover(made: &Made, another: Callback<MouseEvent>) -> Html {
    html! {
        <>
            {match made {
                Made::Link(link) => secret::link(link),
                Made::Token(token) => html! {
                    <section>
                        <p>{"Send this token as "}<code>{"Authorization: Bearer"}</code>{"."}</p>
                        <Secret text={token.clone()} />
                    </section>
                },
            }}
            <footer>
                <span>{"It is shown only this once."}</span>
                {button("button", "Invite another", another)}
            </footer>
        </>
    }
}
