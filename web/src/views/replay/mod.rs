//! Replays a pane's recordings on the stage, in place of the panes.

mod view;

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use overpane_shared::pane::Pane;
use overpane_shared::replay::{Clip, Outline, Tape};
use web_sys::HtmlElement;
use yew::prelude::*;

use super::app::Msg;
use crate::connection::api::Error;
use crate::connection::replay;
use crate::dom;
use crate::dom::steady_now;
use crate::model::replay::words::{self, Chapter};
use crate::model::replay::{Playback, TICK_MS};
use crate::terminal::Terminals;
use crate::views::context::{sender, terminals};

/// A tab in the background gets few ticks, and should not rush on in them.
const LONGEST_TICK_MS: f64 = 250.0;

/// How often the controls follow a playing replay. Its frames do not pass through Yew.
const RENDER_MS: f64 = 100.0;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: Pane,
    pub may_operate: bool,
}

pub enum Step {
    /// Reads the list again, and then this recording, or the newest if it is not there.
    Load(Option<u64>),
    Loaded(u32, Result<(Vec<Tape>, Option<Outline>), Error>),
    Clip(Result<Clip, Error>),
    Tick,
    Toggle,
    Seek(u64),
    Nudge(i64),
    /// Goes to the next chapter if true, or else to the one before.
    Jump(bool),
    Speed(u64),
    SkipIdle,
    Export,
    /// Whether to ask first.
    Deleting(bool),
    Delete,
    Done(&'static str, Result<(), Error>),
}

/// The recording that is open.
struct OpenRecording {
    id: u64,
    chapters: Rc<[Chapter]>,
    band: Html,
}

pub struct ReplayView {
    terminals: Terminals,
    send: Callback<Msg>,
    /// None until the server has said.
    tapes: Option<Vec<Tape>>,
    open_recording: Option<OpenRecording>,
    playback: Playback,
    /// Only the answer to the last load counts.
    loads: u32,
    is_loading: bool,
    /// The replay has reached the end, and waits to hear whether there is more.
    is_at_end: bool,
    is_deleting: bool,
    failure: Option<String>,
    timer: Option<(Timeout, f64)>,
    rendered_at: f64,
    frame: NodeRef,
    body: NodeRef,
}

impl Component for ReplayView {
    type Message = Step;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        context.link().send_message(Step::Load(None));
        let mut playback = Playback::new();
        playback.is_playing = true;
        Self {
            terminals: terminals(context),
            send: sender(context),
            tapes: None,
            open_recording: None,
            playback,
            loads: 0,
            is_loading: false,
            is_at_end: false,
            is_deleting: false,
            failure: None,
            timer: None,
            rendered_at: 0.0,
            frame: NodeRef::default(),
            body: NodeRef::default(),
        }
    }

    fn changed(&mut self, context: &Context<Self>, old: &Props) -> bool {
        let news = |pane: &Pane| (pane.recording.clone(), pane.agent.as_ref().map(|agent| agent.revision));
        if news(&old.pane) != news(&context.props().pane) && !self.is_loading {
            self.load(context, self.id());
        }
        true
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        let is_tick = matches!(step, Step::Tick);
        self.take(context, step);
        self.carry_on(context);
        !is_tick || steady_now() - self.rendered_at >= RENDER_MS
    }

    fn view(&self, context: &Context<Self>) -> Html {
        self.page(context)
    }

    fn rendered(&mut self, _: &Context<Self>, first: bool) {
        self.rendered_at = steady_now();
        if first {
            self.terminals.replay(self.body.cast::<HtmlElement>().as_ref());
        }
        // A button that had the keyboard may have gone.
        if first || dom::document().active_element().is_some_and(|element| element.tag_name() == "BODY") {
            self.frame.cast::<HtmlElement>().inspect(|frame| _ = frame.focus());
        }
    }

    fn destroy(&mut self, _: &Context<Self>) {
        self.terminals.replay(None);
    }
}

impl ReplayView {
    fn id(&self) -> Option<u64> {
        self.open_recording.as_ref().map(|open_recording| open_recording.id)
    }

    fn take(&mut self, context: &Context<Self>, step: Step) {
        let (pane, link, id) = (context.props().pane.id, context.link(), self.id());
        let playback = &mut self.playback;
        match step {
            Step::Load(wanted) => self.load(context, wanted),
            Step::Loaded(number, _) if number != self.loads => {}
            Step::Loaded(_, loaded) => {
                self.is_loading = false;
                match loaded {
                    Ok((tapes, outline)) => self.open(context, tapes, outline),
                    Err(error) => self.failure = Some(error.message),
                }
            }
            Step::Clip(clip) => {
                // That of a recording which has just been deleted fails, and no longer matters.
                let error = clip.as_ref().err().filter(|_| id.is_some() && !self.is_loading);
                self.failure = error.map(|error| error.message.clone()).or(self.failure.take());
                playback.receive(clip.ok());
            }
            Step::Tick => {
                let since = self.timer.take().map_or(0.0, |(_, since)| steady_now() - since);
                playback.tick(since.min(LONGEST_TICK_MS) as u64);
            }
            Step::Toggle if playback.is_playing => playback.pause(),
            Step::Toggle => playback.play(),
            Step::Seek(to) => playback.seek(to),
            Step::Nudge(by) => playback.seek(playback.position.saturating_add_signed(by)),
            Step::Jump(forward) => {
                let chapters =
                    self.open_recording.as_ref().map_or(&[][..], |open_recording| &open_recording.chapters);
                playback.seek(match forward {
                    true => words::next(chapters, playback.position).unwrap_or(playback.length),
                    false => words::previous(chapters, playback.position, playback.is_playing),
                });
            }
            Step::Speed(speed) => playback.set_speed(speed),
            Step::SkipIdle => playback.skips_idle ^= true,
            Step::Export => {
                link.send_future(async move { Step::Done("export", replay::download(pane, id).await) })
            }
            Step::Deleting(asks) => self.is_deleting = asks,
            Step::Delete => {
                self.is_deleting = false;
                playback.is_playing = false;
                link.send_future(
                    async move { Step::Done("delete", replay::delete(pane, id.unwrap_or(0)).await) },
                );
            }
            Step::Done(_, Ok(())) => self.load(context, id),
            Step::Done(verb, Err(error)) => {
                self.send.emit(Msg::Failed(format!("Could not {verb} the recording: {}", error.message)))
            }
        }
    }

    fn load(&mut self, context: &Context<Self>, wanted: Option<u64>) {
        (self.loads, self.is_loading, self.failure) = (self.loads + 1, true, None);
        let (pane, number) = (context.props().pane.id, self.loads);
        let loading = async move {
            let tapes = replay::tapes(pane).await?;
            let outline = match tapes.iter().find(|tape| Some(tape.id) == wanted).or(tapes.last()) {
                Some(tape) => Some(replay::outline(pane, tape.id).await?),
                None => None,
            };
            Ok((tapes, outline))
        };
        context.link().send_future(async move { Step::Loaded(number, loading.await) });
    }

    fn open(&mut self, context: &Context<Self>, tapes: Vec<Tape>, outline: Option<Outline>) {
        let was_at_end = std::mem::take(&mut self.is_at_end);
        let following = tapes.iter().map(|tape| tape.id).find(|id| Some(*id) > self.id());
        self.tapes = Some(tapes);
        let Some(outline) = outline else { return self.open_recording = None };
        if self.id() == Some(outline.id) {
            self.playback.extend(outline.length);
        } else {
            self.playback.open(outline.length);
            self.is_deleting = false;
        }
        let band = super::band::band(words::spans(&outline).into_iter(), 0, outline.length);
        self.open_recording =
            Some(OpenRecording { id: outline.id, chapters: words::chapters(&outline).into(), band });
        if was_at_end && self.playback.is_playing && self.playback.is_over() {
            match following {
                Some(next) => self.load(context, Some(next)),
                None => self.playback.pause(),
            }
        }
    }

    /// Draws, fetches and sets the timer, as the playback now needs.
    fn carry_on(&mut self, context: &Context<Self>) {
        let (pane, terminals, link) = (&context.props().pane, &self.terminals, context.link().clone());
        let Some(id) = self.id().filter(|_| self.failure.is_none()) else { return self.timer = None };
        self.playback.screen.iter().for_each(|screen| terminals.show_replay(screen));
        if let Some(ask) = self.playback.ask() {
            let clip = replay::clip(pane.id, id, ask);
            link.send_future(async { Step::Clip(clip.await) });
        }
        if !self.playback.is_playing || self.playback.is_over() {
            self.timer = None;
        } else if self.timer.is_none() {
            self.timer = Some((Timeout::new(TICK_MS, move || link.send_message(Step::Tick)), steady_now()));
        }
        if self.playback.is_playing && self.playback.is_over() && !self.is_loading {
            self.is_at_end = true;
            self.load(context, Some(id));
        }
    }
}
