//! The root component of `/wall`: live, read-only tiles for a screen that nobody touches.

mod tile;
mod wake_lock;
mod watchdog;

use gloo_events::EventListener;
use gloo_timers::callback::Interval;
use icondata_lu as lu;
use overpane_shared::api::Appearance;
use overpane_shared::pane::Pane;
use overpane_shared::people::Right;
use overpane_shared::socket::Notice;
use web_sys::HtmlElement;
use yew::prelude::*;

use self::tile::tile;
use self::wake_lock::WakeLock;
use self::watchdog::Watchdog;
use super::agent::shape;
use super::controls::icon;
use super::services::{Input, RootProps, Services, is_dark};
use super::session::Session;
use crate::connection::Update;
use crate::dom;
use crate::model::attention::words;
use crate::model::desk::words::Names;
use crate::model::link::reattach::Status;
use crate::model::wall::grid::Room;
use crate::model::wall::{Options, Page, counts};
use crate::terminal::Report;

pub enum Msg {
    Connection(Update),
    Renderer(&'static str),
    Resized,
    SignInAnswered,
    Second,
}

pub struct Wall {
    services: Services,
    options: Options,
    session: Session,
    /// None until the first greeting.
    panes: Option<Vec<Pane>>,
    appearance: Appearance,
    /// The viewer is no kiosk, so there is a desk to go back to. An installed app has no button for that.
    is_visit: bool,
    renderer: &'static str,
    room: Room,
    page: usize,
    seconds_on_page: u32,
    tiles: NodeRef,
    wake_lock: WakeLock,
    watchdog: Watchdog,
    _sources: (Interval, EventListener),
}

impl Component for Wall {
    type Message = Msg;
    type Properties = RootProps;

    fn create(context: &Context<Self>) -> Self {
        let link = context.link();
        let reports = link.batch_callback(|report| match report {
            Report::Renderer(renderer) => Some(Msg::Renderer(renderer)),
            _ => None,
        });
        let services =
            Services::start(context.props(), Input::Ignored, link.callback(Msg::Connection), reports);
        let (ticks, resizes) = (link.clone(), link.clone());
        Self {
            session: Session::new(&services.connection),
            services,
            options: Options::of(&dom::window().location().search().unwrap_or_default()),
            panes: None,
            appearance: Appearance::default(),
            is_visit: false,
            renderer: "webgl",
            room: Room::default(),
            page: 0,
            seconds_on_page: 0,
            tiles: NodeRef::default(),
            wake_lock: WakeLock::default(),
            watchdog: Watchdog::default(),
            _sources: (
                Interval::new(1000, move || ticks.send_message(Msg::Second)),
                EventListener::new(&dom::window(), "resize", move |_| resizes.send_message(Msg::Resized)),
            ),
        }
    }

    fn update(&mut self, _: &Context<Self>, message: Msg) -> bool {
        match message {
            Msg::Connection(Update::Notice(notice)) => return self.hear(notice),
            Msg::Connection(update) => {
                let is_news = self.session.hear(&update);
                self.panes.take_if(|_| self.session.is_signed_out());
                return is_news;
            }
            Msg::SignInAnswered => self.session.forget_link(),
            Msg::Renderer(renderer) => self.renderer = renderer,
            Msg::Resized => {}
            // The next page's screens could not be had now.
            Msg::Second if !self.session.is_live() => {}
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
        html! {
            <ContextProvider<Services> context={self.services.clone()}>{self.page(context)}</ContextProvider<Services>>
        }
    }

    fn rendered(&mut self, context: &Context<Self>, _: bool) {
        self.services
            .apply_appearance(&self.appearance, is_dark(self.options.theme.unwrap_or(self.appearance.theme)));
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
        self.services.terminals.relayout();
        self.wake_lock.hold();
        self.watchdog.reset();
    }
}

impl Wall {
    fn page(&self, context: &Context<Self>) -> Html {
        if self.session.is_signed_out() {
            return self.session.sign_in_page();
        }
        let (page, screens) = (self.current(), self.room.screens && !self.room.is_list);
        // Times stand still with the states that they belong to.
        let now = self.session.stale_since().unwrap_or_else(dom::now);
        let (tiles, names) =
            (page.panes.iter().enumerate(), Names::of(self.panes.as_deref().unwrap_or_default()));
        let tiles = tiles.map(|(at, pane)| {
            tile(
                pane,
                &names,
                at < page.grid.large,
                now,
                screens.then_some(self.renderer),
                self.options.has_words,
            )
        });
        let link = match self.session.status() {
            Status::Live => "live",
            Status::Down { .. } => "stale",
            _ => "connecting",
        };
        html! {
            <div class={classes!("wall", if self.room.is_list { Some("list") } else { (!screens).then_some("status-only") })} data-link={link}>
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
                {self.session.link_dialog(context.link().callback(|()| Msg::SignInAnswered))}
            </div>
        }
    }

    fn current(&self) -> Page<'_> {
        Page::new(self.panes.as_deref().unwrap_or_default(), self.room, self.page)
    }

    /// Says whether anything changed.
    fn hear(&mut self, notice: Notice) -> bool {
        match (notice, &mut self.panes) {
            (Notice::Hello(hello), _) => {
                self.is_visit = hello.you.may(Right::Personal);
                self.room.screens = hello.you.may(Right::ReadScreens);
                (self.panes, self.appearance) = (Some(hello.panes), hello.appearance);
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
        let Status::Down { since, cause } = self.session.status() else { return Html::default() };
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

/// Such as `14:32`, in the screen's own format.
fn clock(at: u64) -> String {
    let format = js_sys::JSON::parse(r#"{"timeStyle": "short"}"#).unwrap_or_default();
    js_sys::Date::new(&(at as f64).into()).to_locale_string("default", &format).into()
}
