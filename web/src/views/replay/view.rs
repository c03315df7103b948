//! What lies around a replay's screen: the choice of recording, its chapters and the controls.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::replay::Tape;
use web_sys::{Element, HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::{OpenRecording, Props, ReplayView, Step};
use crate::dom;
use crate::model::desk::commands::PaneCommand;
use crate::model::replay::SPEEDS;
use crate::model::replay::words::{Chapter, clock};
use crate::views::agent::shape;
use crate::views::app::Msg;
use crate::views::controls::{button, choice, failure, icon, icon_button};

const NUDGE_MS: i64 = 5000;

impl ReplayView {
    pub(super) fn page(&self, context: &Context<Self>) -> Html {
        let (pane, send, link) = (&context.props().pane, &self.send, context.link());
        let (id, close) = (pane.id, send.clone());
        let onkeydown = link.batch_callback(move |event: KeyboardEvent| {
            let tag = event.target_unchecked_into::<Element>().tag_name();
            let step = match event.key().as_str() {
                _ if event.ctrl_key() || event.meta_key() || event.alt_key() => None,
                "Escape" => {
                    close.emit(Msg::Show(id));
                    None
                }
                _ if tag == "SELECT" => None,
                " " if tag != "BUTTON" => Some(Step::Toggle),
                "ArrowLeft" => Some(Step::Nudge(-NUDGE_MS)),
                "ArrowRight" => Some(Step::Nudge(NUDGE_MS)),
                "ArrowUp" => Some(Step::Jump(false)),
                "ArrowDown" => Some(Step::Jump(true)),
                _ => None,
            };
            step.inspect(|_| event.prevent_default())
        });
        let position = self.playback.position;
        let chapters = self
            .open_recording
            .as_ref()
            .map(|open_recording| open_recording.chapters.clone())
            .filter(|all| !all.is_empty());
        let chapters = chapters.map(|all| {
            let passed = all.partition_point(|chapter| chapter.at <= position);
            html! { <Chapters {all} {passed} /> }
        });
        let seek = link.batch_callback(|event: MouseEvent| {
            let row = event.target_unchecked_into::<Element>().closest("[data-at]").ok()??;
            row.get_attribute("data-at")?.parse().ok().map(Step::Seek)
        });
        html! {
            <section ref={&self.frame} class="replay" aria-label={format!("Replay of {}", pane.name)} tabindex="-1"
                data-position={self.playback.is_settled().then(|| position.to_string())} {onkeydown}>
                {self.header(context)}
                <div class="replay-room">
                    <div class="replay-screen"><div ref={&self.body} class="replay-body" />{self.message(context)}</div>
                    <nav class="chapters" aria-label="Turns and decisions" onclick={seek}>{for chapters}</nav>
                </div>
                if let Some(open_recording) = &self.open_recording { {self.controls(context, open_recording)} }
            </section>
        }
    }

    fn header(&self, context: &Context<Self>) -> Html {
        let (Props { pane, may_operate }, send, link) = (context.props(), &self.send, context.link());
        let (id, tapes) = (pane.id, self.tapes.as_deref().unwrap_or_default());
        let open = tapes.iter().find(|tape| Some(tape.id) == self.id());
        let option = |tape: &Tape| {
            let name = dom::date_and_time(tape.id) + if tape.on { ", recording" } else { "" };
            html! { <option key={tape.id} value={tape.id.to_string()} selected={open == Some(tape)}>{name}</option> }
        };
        let onchange = link.callback(|event: Event| {
            Step::Load(event.target_unchecked_into::<HtmlSelectElement>().value().parse().ok())
        });
        html! {
            <header>
                {icon(lu::LuHistory)}
                <span class="name">{"Replay of "}{&pane.name}</span>
                if let Some(tape) = open {
                    <select aria-label="Recording" {onchange}>{for tapes.iter().rev().map(option)}</select>
                    if self.is_deleting {
                        {button("button danger", "Delete this recording", link.callback(|_| Step::Delete))}
                        {button("button", "Keep it", link.callback(|_| Step::Deleting(false)))}
                    } else if *may_operate {
                        {icon_button(lu::LuDownload, "Export as asciicast", link.callback(|_| Step::Export))}
                        if !tape.on { {icon_button(lu::LuTrash2, "Delete", link.callback(|_| Step::Deleting(true)))} }
                    }
                }
                {icon_button(lu::LuX, "Back to the terminal (Esc)", send.reform(move |_| Msg::Show(id)))}
            </header>
        }
    }

    /// What stands in for the screen, if there is none to show.
    fn message(&self, context: &Context<Self>) -> Html {
        let (Props { pane, may_operate }, send, id) = (context.props(), &self.send, self.id());
        let (pane_id, record) = (pane.id, PaneCommand::Record { keys: false });
        html! {
            if let Some(why) = &self.failure {
                <div class="message">
                    {failure(Some(&format!("Could not replay this: {why}")))}
                    {button("button", "Try again", context.link().callback(move |_| Step::Load(id)))}
                </div>
            } else if self.tapes.as_ref().is_some_and(Vec::is_empty) {
                <div class="message">
                    <h2>{"No recordings"}</h2>
                    <p>{"A pane is recorded only when that is asked for: here, in its menu, at its launch, or for its whole project."}</p>
                    if *may_operate && record.suits(pane) {
                        {button("button primary", "Start recording", send.reform(move |_| Msg::RunOn(pane_id, record)))}
                    }
                </div>
            } else if self.playback.screen.is_none() {
                <div class="message late"><p>{"Loading…"}</p></div>
            }
        }
    }

    fn controls(&self, context: &Context<Self>, open_recording: &OpenRecording) -> Html {
        let (link, playback) = (context.link(), &self.playback);
        let oninput = link.callback(|event: InputEvent| {
            Step::Seek(event.target_unchecked_into::<HtmlInputElement>().value_as_number() as u64)
        });
        let speeds = SPEEDS.map(|speed| {
            choice(&format!("{speed}×"), playback.speed == speed, link.callback(move |_| Step::Speed(speed)))
        });
        let (picture, label) =
            if playback.is_playing { (lu::LuPause, "Pause (Space)") } else { (lu::LuPlay, "Play (Space)") };
        html! {
            <footer>
                <div class="scrubber">
                    {open_recording.band.clone()}
                    <input type="range" aria-label="Position" aria-valuetext={clock(playback.position)}
                        max={playback.length.to_string()} value={playback.position.to_string()} {oninput} />
                </div>
                {icon_button(lu::LuSkipBack, "Previous turn or decision (↑)", link.callback(|_| Step::Jump(false)))}
                {icon_button(picture, label, link.callback(|_| Step::Toggle))}
                {icon_button(lu::LuSkipForward, "Next turn or decision (↓)", link.callback(|_| Step::Jump(true)))}
                <span class="replay-time">
                    {clock(playback.position)}{" / "}{clock(playback.length)}
                    <span class="aside">{dom::time_of_day(open_recording.id + playback.position)}</span>
                </span>
                <div class="choices">
                    {for speeds}
                    {choice("Skip idle", playback.skips_idle, link.callback(|_| Step::SkipIdle))}
                </div>
            </footer>
        }
    }
}

#[derive(Properties, PartialEq)]
struct ChaptersProps {
    all: Rc<[Chapter]>,
    /// How many have begun.
    passed: usize,
}

/// Clicks are taken above it, so that it is drawn again only when the chapter changes.
#[component]
fn Chapters(ChaptersProps { all, passed }: &ChaptersProps) -> Html {
    use_effect_with(*passed, |_| _ = dom::bring_into_view(".chapters [aria-current]"));
    let row = |(chapter, number): (&Chapter, usize)| {
        html! {
            <button type="button" class="item" title={chapter.title.clone()} data-at={chapter.at.to_string()}
                aria-current={(number == *passed).then_some("true")}>
                {shape(chapter.state)}
                <span class="label">{&chapter.title}</span>
                <span class="aside">{clock(chapter.at)}</span>
                if let Some(outcome) = &chapter.outcome { <span class="detail">{outcome}</span> }
            </button>
        }
    };
    all.iter().zip(1..).map(row).collect()
}
