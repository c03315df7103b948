//! Starts an agent, a shell or any command.

use std::rc::Rc;

use overpane_shared::api::{Launch, Launcher};
use overpane_shared::hosts::LOCAL;
use overpane_shared::pane::Pane;
use overpane_shared::replay::Recording;
use overpane_shared::sandbox::SandboxMode;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::folders::Folders;
use super::past::Whereabouts;
use super::{Dialog, Modal, record, stepped};
use crate::connection::api;
use crate::dom;
use crate::model::desk::launch::{Form, Room, command_line, part};
use crate::model::desk::layout::Place;
use crate::model::desk::tree::Side;
use crate::model::desk::{Desk, words};
use crate::views::app::Msg;
use crate::views::context::sender;
use crate::views::controls::{
    button, choice, failure, focus_and_select, on_enter, own_key, submits, text_box,
};
use crate::views::hosts;

const RECENT_SHOWN: usize = 5;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub place: Place,
    pub desk: Rc<Desk>,
    pub room: Room,
}

pub enum Step {
    /// The host of this name has said what it can start.
    Offered(String, Result<Launcher, api::Error>),
    Host(String),
    Command(String),
    /// A listed program, by its place in the list.
    Program(usize),
    Sandbox(Option<SandboxMode>),
    Name(String),
    Folder(String),
    Prompt(String),
    Record(Option<Recording>),
    Place(Place),
    Browse,
    Submit,
    Failed(String),
}

pub struct LauncherView {
    /// None until the server has said.
    offer: Option<Launcher>,
    form: Form,
    place: Place,
    browsing: bool,
    /// Submitting the same form again repeats this request, so a retry after a lost reply starts one pane.
    last: Option<(Form, Launch)>,
    starting: bool,
    failure: Option<String>,
    command_box: NodeRef,
    /// After the next render, typing replaces the command.
    select_command: bool,
}

impl Component for LauncherView {
    type Message = Step;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let Props { place, desk, .. } = context.props();
        let beside: Option<&Pane> = if let Place::Beside(pane, _) = place { desk.pane(*pane) } else { None };
        let task = desk.view.task_panel().and(desk.current_task()).map(|task| (&*task.host, &*task.path));
        let (host, folder) = beside.map(|pane| (&*pane.host, &*pane.cwd)).or(task).unwrap_or((LOCAL, ""));
        let (folder, host) = (words::short_path(folder, desk.home_on(host)), host.to_owned());
        ask_for_offer(context, host.clone());
        Self {
            offer: None,
            form: Form { host, folder, ..Form::default() },
            place: *place,
            browsing: false,
            last: None,
            starting: false,
            failure: None,
            command_box: NodeRef::default(),
            select_command: true,
        }
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        match step {
            Step::Offered(host, _) if host != self.form.host => {}
            Step::Host(host) if host == self.form.host => {}
            Step::Host(host) => {
                // A listed program may be somewhere else there, but what was typed stays.
                let programs = self.offer.take().unwrap_or_default().programs;
                if programs.iter().any(|program| command_line(program) == self.form.command) {
                    self.form.command.clear();
                }
                (self.form.host, self.form.folder, self.failure) = (host.clone(), String::new(), None);
                ask_for_offer(context, host);
            }
            Step::Offered(_, offer) => {
                self.failure =
                    offer.as_ref().err().map(|error| format!("No list of programs: {}", error.message));
                self.offer = Some(offer.unwrap_or_default());
                if self.form.command.is_empty() {
                    self.choose_program(self.program_beside(&context.props().desk).unwrap_or(0));
                    self.select_command = dom::document().active_element() == self.command_box.cast();
                }
                if self.starting && self.last.is_none() {
                    self.starting = false;
                    self.submit(context);
                }
            }
            Step::Command(command) => self.form.command = command,
            Step::Program(index) => self.choose_program(index),
            Step::Sandbox(mode) => self.form.sandbox = mode,
            Step::Name(name) => self.form.name = name,
            Step::Folder(folder) => self.form.folder = folder,
            Step::Prompt(prompt) => self.form.prompt = prompt,
            Step::Record(record) => self.form.record = record,
            Step::Place(place) => self.place = place,
            Step::Browse => self.browsing = !self.browsing,
            Step::Submit if self.starting => {}
            // Enter alone means the first program, which is not known yet.
            Step::Submit if self.offer.is_none() && self.form.command.is_empty() => self.starting = true,
            Step::Submit => self.submit(context),
            Step::Failed(why) => (self.starting, self.failure) = (false, Some(why)),
        }
        true
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        if std::mem::take(&mut self.select_command) {
            focus_and_select(&self.command_box);
        }
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (desk, send, link) = (&context.props().desk, &sender(context), context.link());
        let (unused, nothing) = (NodeRef::default, Launcher::default());
        let offer = self.offer.as_ref().unwrap_or(&nothing);
        let short = |path: &str| words::short_path(path, desk.home_on(&self.form.host));

        let chosen = offer.programs.iter().position(|program| command_line(program) == self.form.command);
        let programs = offer.programs.iter().enumerate().map(|(index, program)| {
            choice(&program.label, chosen == Some(index), link.callback(move |_| Step::Program(index)))
        });
        let count = offer.programs.len();
        let arrows = link.batch_callback(move |event: KeyboardEvent| {
            let next = stepped(&own_key(&event), chosen.unwrap_or(count.saturating_sub(1)), count)?;
            event.prevent_default();
            Some(Step::Program(next))
        });

        let folder =
            if self.form.folder.trim().is_empty() { short(&offer.folder) } else { self.form.folder.clone() };
        let recent = offer.recent_folders.iter().take(RECENT_SHOWN).map(|path| {
            let path = short(path);
            choice(&path.clone(), path == folder, link.callback(move |_| Step::Folder(path.clone())))
        });
        let places = desk.layout.focus().map(|pane| {
            let beside = |side| Place::Beside(pane, side);
            [
                ("New tab", Place::NewTab),
                ("Split right", beside(Side::Right)),
                ("Split down", beside(Side::Below)),
            ]
            .map(|(label, place)| {
                choice(label, place == self.place, link.callback(move |_| Step::Place(place)))
            })
        });
        let home = desk.home_on(&self.form.host).to_owned();
        let has_defaults = desk.projects().iter().any(|project| project.settings.sandbox != SandboxMode::Off);
        let sandbox = crate::views::sandbox::field(
            self.form.sandbox.or((!has_defaults).then_some(SandboxMode::Off)),
            html! { if has_defaults { {choice("Project default", self.form.sandbox.is_none(), link.callback(|_| Step::Sandbox(None)))} } },
            link.callback(|mode| Step::Sandbox(Some(mode))),
        );
        let browsed = link.callback(move |path: String| Step::Folder(words::short_path(&path, &home)));
        let written = link.callback(|event: InputEvent| {
            Step::Prompt(event.target_unchecked_into::<HtmlTextAreaElement>().value())
        });
        let past = Whereabouts {
            host: self.form.host.clone(),
            folder: self.form.folder.trim().to_owned(),
            place: self.place,
        };
        let entered = link.batch_callback(|event| submits(&event).then_some(Step::Submit));
        html! {
            <Modal class="launcher" label="New pane">
                <div class="fields" onkeydown={on_enter(link.callback(|()| Step::Submit))}>
                    {hosts::field(desk, &self.form.host, &link.callback(Step::Host))}
                    <div class="field" onkeydown={arrows}>
                        <span>{"Run"}</span>
                        <div class="choices programs">
                            {for programs}
                            if self.offer.is_none() { <span class="aside">{"Looking for agents and shells…"}</span> }
                        </div>
                        {text_box(&self.command_box, "command", &self.form.command, "Any command", link.callback(Step::Command))}
                    </div>
                    <div class="field">
                        <span>{"Folder"}</span>
                        <div class="pair">
                            {text_box(&unused(), "folder", &self.form.folder, &short(&offer.folder), link.callback(Step::Folder))}
                            {choice("Browse", self.browsing, link.callback(|_| Step::Browse))}
                        </div>
                        if self.browsing {
                            <Folders host={self.form.host.clone()} path={folder.clone()} choose={browsed} />
                        } else if !offer.recent_folders.is_empty() {
                            <div class="choices recent">{for recent}</div>
                        }
                    </div>
                    <div class="field">
                        <span>{"Name"}</span>
                        {text_box(&unused(), "name", &self.form.name, "Optional", link.callback(Step::Name))}
                    </div>
                    if self.form.shows_prompt(&offer.programs) {
                        <div class="field">
                            <span>{"Prompt"}</span>
                            <textarea name="prompt" aria-label="First prompt" rows="2" oninput={written} onkeydown={entered}
                                placeholder="Optional. It is sent once the agent is ready" />
                        </div>
                    }
                    {record::field(self.form.record, link.callback(Step::Record))}
                    {sandbox}
                    if let Some(places) = places {
                        <div class="field"><span>{"Open in"}</span><div class="choices">{for places}</div></div>
                    }
                </div>
                {failure(self.failure.as_deref())}
                <footer>
                    {button("link to-past", "Past conversations…", send.reform(move |_| Msg::Open(Dialog::Past(past.clone()))))}
                    {button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}
                    {button("button primary", if self.starting { "Starting…" } else { "Start" }, link.callback(|_| Step::Submit))}
                </footer>
            </Modal>
        }
    }
}

impl LauncherView {
    /// Where the program of the pane that is being split stands in the list.
    fn program_beside(&self, desk: &Desk) -> Option<usize> {
        let Place::Beside(pane, _) = self.place else { return None };
        let name = |argv: &[String]| argv.first().map(|program| words::last_part(program).to_owned());
        let own = name(&desk.pane(pane)?.argv);
        self.offer.as_ref()?.programs.iter().position(|program| name(&program.argv) == own)
    }

    fn choose_program(&mut self, index: usize) {
        if let Some(program) = self.offer.as_ref().and_then(|offer| offer.programs.get(index)) {
            (self.form.command, self.select_command) = (command_line(program), true);
        }
    }

    fn submit(&mut self, context: &Context<Self>) {
        let Props { desk, room, .. } = context.props();
        let launch = match (self.last.take(), self.form.launch()) {
            (_, Err(why)) => return self.failure = Some(why.to_owned()),
            (Some((form, launch)), _) if form == self.form => launch,
            (_, Ok(launch)) => room.fit(
                Launch { request_id: Some(api::request_id()), ..launch },
                part(&desk.layout, self.place),
            ),
        };
        (self.last, self.starting, self.failure) = (Some((self.form.clone(), launch.clone())), true, None);
        let (place, send, link) = (self.place, sender(context), context.link().clone());
        let host = self.form.host.clone();
        wasm_bindgen_futures::spawn_local(async move {
            match api::launch(&host, &launch).await {
                Ok(pane) => send.emit(Msg::Launched(pane.into(), place)),
                // The dialog may have been closed meanwhile.
                Err(error) if link.get_component().is_none() => send.emit(Msg::Failed(error.message)),
                Err(error) => link.send_message(Step::Failed(error.message)),
            }
        });
    }
}

fn ask_for_offer(context: &Context<LauncherView>, host: String) {
    context.link().send_future(async move { Step::Offered(host.clone(), api::launcher(host).await) });
}
