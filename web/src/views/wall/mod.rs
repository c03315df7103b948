//! The root component of `/wall`: live, read-only tiles for a screen that nobody touches.

mod tile;
mod wake_lock;

use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::callback::Interval;
use icondata_lu as lu;
use overpane_shared::api::{Appearance, Theme};
use overpane_shared::pane::Pane;
use overpane_shared::people::Right;
use overpane_shared::socket::Notice;
use web_sys::HtmlElement;
use yew::prelude::*;

use self::tile::tile;
use self::wake_lock::WakeLock;
use super::agent::shape;
use super::app::{Props, prefers_dark};
use super::banners;
use super::controls::icon;
use super::other_person::OtherPerson;
use crate::connection::{Connection, SignInLink, Update, api};
use crate::dom;
use crate::model::attention::words;
use crate::model::link::reattach::Status;
use crate::model::wall::grid::Room;
use crate::model::wall::{Options, Page, counts};
use crate::terminal::{Host, Report, Terminals};

pub const PATH: &str = "/wall";

pub enum Msg {
    Connection(Update),
    Renderer(&'static str),
    Resized,
    SignInAnswered,
    Second,
}

pub struct Wall {
    terminals: Terminals,
    options: Options,
    status: Status,
    sign_in_failure: Option<String>,
    sign_in_link: Option<SignInLink>,
    /// None until the first greeting.
    panes: Option<Vec<Pane>>,
    appearance: Appearance,
    /// Not a kiosk, so there is a desk to go back to. An installed app has no button for that.
    is_visit: bool,
    renderer: &'static str,
    room: Room,
    page: usize,
    seconds_on_page: u32,
    tiles: NodeRef,
    wake_lock: WakeLock,
    _sources: (Interval, EventListener),
}

impl Component for Wall {
    type Message = Msg;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let (connection, send) = (&context.props().connection, context.link().callback(|message| message));
        let (ticks, resizes) = (send.clone(), send.clone());
        Self {
            terminals: wire(connection, send),
            options: Options::of(&dom::window().location().search().unwrap_or_default()),
            status: connection.status(),
            sign_in_failure: None,
            sign_in_link: None,
            panes: None,
            appearance: Appearance::default(),
            is_visit: false,
            renderer: "webgl",
            room: Room::default(),
            page: 0,
            seconds_on_page: 0,
            tiles: NodeRef::default(),
            wake_lock: WakeLock::default(),
            _sources: (
                Interval::new(1000, move || ticks.emit(Msg::Second)),
                EventListener::new(&dom::window(), "resize", move |_| resizes.emit(Msg::Resized)),
            ),
        }
    }

    fn update(&mut self, _: &Context<Self>, message: Msg) -> bool {
        match message {
            Msg::Connection(Update::Notice(notice)) => return self.hear(notice),
            Msg::Connection(Update::Status(status)) => {
                if status == Status::SignedOut {
                    self.panes = None;
                }
                self.status = status;
            }
            Msg::Connection(Update::SignInFailed(why)) => self.sign_in_failure = Some(why),
            Msg::Connection(Update::OtherPerson(sign_in_link)) => self.sign_in_link = Some(sign_in_link),
            Msg::SignInAnswered => self.sign_in_link = None,
            Msg::Connection(_) => return false,
            Msg::Renderer(renderer) => self.renderer = renderer,
            Msg::Resized => {}
            // The next page's screens could not be had now.
            Msg::Second if self.status != Status::Live => {}
            Msg::Second => {
                self.seconds_on_page = (self.seconds_on_page + 1) % self.options.seconds_a_page;
                if self.seconds_on_page == 0 {
                    self.page = self.current().number + 1;
                }
            }
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        if self.status == Status::SignedOut {
            return banners::signed_out(self.sign_in_failure.as_deref());
        }
        let (page, screens) =
            (self.current(), (self.room.screens && !self.room.is_list).then_some(&self.terminals));
        // Times stand still with the states that they belong to.
        let now = if let Status::Down { since: Some(since), .. } = self.status { since } else { dom::now() };
        let (tiles, all) = (page.panes.iter().enumerate(), self.panes.as_deref().unwrap_or_default());
        let tiles =
            tiles.map(|(at, pane)| tile(pane, all, at < page.grid.large, now, self.renderer, screens));
        let link = match self.status {
            Status::Live => "live",
            Status::Down { .. } => "stale",
            _ => "connecting",
        };
        html! {
            <div class={classes!("wall", if self.room.is_list { Some("list") } else { screens.is_none().then_some("status-only") })} data-link={link}>
                <header>
                    if self.is_visit { <a class="icon-button" href="./" aria-label="Back">{icon(lu::LuChevronLeft)}</a> }
                    <ul class="wall-counts">
                        for (state, count) in counts(self.panes.as_deref().unwrap_or_default()) {
                            <li data-count={state.as_str()}>{shape(state)}<span>{count}</span></li>
                        }
                    </ul>
                    <ul class="wall-facts">
                        if self.wake_lock.may_sleep() { <li class="wall-sleep">{"screen may sleep"}</li> }
                        if page.of > 1 { <li class="wall-page">{format!("page {} of {}", page.number + 1, page.of)}</li> }
                        <li>{format!("{link} · {}", clock(now))}</li>
                    </ul>
                </header>
                <main ref={&self.tiles} tabindex={self.room.is_list.then_some("0")}>{for tiles}</main>
                if self.panes.as_ref().is_some_and(Vec::is_empty) {
                    <p class="wall-empty">{"Nothing is running. Agents show up here as they start."}</p>
                }
                {self.alarm()}
                if let Some(sign_in_link) = self.sign_in_link.clone() {
                    <OtherPerson {sign_in_link} connection={&context.props().connection}
                        close={context.link().callback(|()| Msg::SignInAnswered)} />
                }
            </div>
        }
    }

    fn rendered(&mut self, context: &Context<Self>, _: bool) {
        let theme = self.options.theme.unwrap_or(self.appearance.theme);
        let dark = theme == Theme::Dark || theme == Theme::System && prefers_dark();
        let (root, theme) = (gloo_utils::document_element(), if dark { "dark" } else { "light" });
        if root.get_attribute("data-theme").as_deref() != Some(theme) {
            let _ = root.set_attribute("data-theme", theme);
        }
        self.terminals.set_appearance(&self.appearance, dark);
        if let Some(tiles) = self.tiles.cast::<HtmlElement>() {
            let grid = self.current().grid;
            let (across, down) = grid.span();
            for (name, count) in
                [("--cols", grid.cols), ("--rows", grid.rows), ("--across", across), ("--down", down)]
            {
                let _ = tiles.style().set_property(name, &count.to_string());
            }
            let em = dom::font_size(&tiles);
            let (width, height) =
                (f64::from(tiles.client_width()) / em, f64::from(tiles.client_height()) / em);
            let room = Room { width, height, is_list: dom::matches(dom::NARROW), ..self.room };
            if std::mem::replace(&mut self.room, room) != room {
                context.link().send_message(Msg::Resized);
            }
        }
        self.terminals.relayout();
        self.wake_lock.keep();
    }
}

impl Wall {
    fn current(&self) -> Page<'_> {
        Page::new(self.panes.as_deref().unwrap_or_default(), self.room, self.page)
    }

    /// Says whether anything changed.
    fn hear(&mut self, notice: Notice) -> bool {
        match (notice, &mut self.panes) {
            (Notice::Hello(hello), _) => {
                self.is_visit = hello.you.may(Right::Personal);
                self.room.screens = hello.you.may(Right::Watch);
                (self.panes, self.appearance, self.sign_in_failure) =
                    (Some(hello.panes), hello.appearance, None);
            }
            (Notice::Pane(new), Some(panes)) => {
                panes.retain(|old| old.id != new.id);
                panes.push(*new);
            }
            (Notice::Gone { pane }, Some(panes)) => panes.retain(|old| old.id != pane),
            _ => return false,
        }
        true
    }

    fn alarm(&self) -> Html {
        let Status::Down { since, cause } = &self.status else { return Html::default() };
        let heading = since.map_or_else(
            || "Not connected".to_owned(),
            |since| format!("Stale for {}", words::elapsed(dom::now().saturating_sub(since)).0),
        );
        html! {
            <div class="wall-alarm" role="alert">
                <div>
                    <h1>{icon(lu::LuUnplug)}{heading}</h1>
                    <p>{cause.advice()}</p>
                </div>
            </div>
        }
    }
}

/// Frames go to the tiles straight from the socket's handler.
fn wire(connection: &Rc<Connection>, send: Callback<Msg>) -> Terminals {
    let (sender, timekeeper, reports) = (connection.clone(), connection.clone(), send.clone());
    let terminals = Terminals::new(Host {
        send: Box::new(move |request| sender.send(request)),
        clock: Box::new(move || timekeeper.clock()),
        upload: Box::new(|pane, file| Box::pin(api::upload(pane, file))),
        report: Box::new(move |report| {
            if let Report::Renderer(renderer) = report {
                reports.emit(Msg::Renderer(renderer));
            }
        }),
    });
    let direct = terminals.clone();
    connection.listen(move |update| {
        match update {
            Update::Rows(rows) => return direct.rows(rows),
            Update::Returned => return direct.returned(),
            Update::Notice(Notice::Hello(_)) => direct.connected(),
            Update::Status(ref status) if *status != Status::Live => direct.disconnected(),
            _ => {}
        }
        send.emit(Msg::Connection(update));
    });
    terminals
}

/// Such as `14:32`, in the screen's own format.
fn clock(at: u64) -> String {
    let format = js_sys::JSON::parse(r#"{"timeStyle": "short"}"#).unwrap_or_default();
    js_sys::Date::new(&(at as f64).into()).to_locale_string("default", &format).into()
}
