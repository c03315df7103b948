//! The app that a pane serves, in a frame beside the terminals.

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use icondata_lu as lu;
use overpane_shared::people::Right;
use overpane_shared::preview::{PanePort, PreviewLink, REACHED};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::MessageEvent;
use yew::prelude::*;

use super::answer::{answered, use_answer, use_attempt};
use super::app::Msg;
use super::context::{use_desk, use_send};
use super::controls::{choice, icon_button};
use crate::connection::previews;
use crate::dom::{self, Stored};
use crate::model::desk::apps::ShownApp;
use crate::model::desk::view::View;

/// After this long with no word from the frame, the person is told what may be in the way.
const PATIENCE_MS: u32 = 5000;

/// It cannot take the whole page to another address.
const FRAME_MAY: &str =
    "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-downloads";

const WIDTHS: [(&str, &str); 3] = [("Phone", "phone"), ("Tablet", "tablet"), ("Full", "full")];
const WIDTH: Stored = Stored::Tab("overpane.preview-width");

#[derive(Properties, PartialEq)]
pub struct Props {
    pub app: ShownApp,
}

#[component]
pub fn AppPreview(Props { app }: &Props) -> Html {
    let (desk, send, attempt) = (&use_desk(), &use_send(), use_attempt());
    let (width, ports) =
        (use_state(|| WIDTH.get().unwrap_or_else(|| "full".to_owned())), desk.ports_of(app.pane));
    use_effect_with((*width).clone(), |width| _ = WIDTH.set(width));
    let listed = ports.iter().find(|it| it.port == app.port);
    use_effect_with((desk.successor_of(app), send.clone()), |(successor, send)| {
        successor.iter().for_each(|app| send.emit(Msg::ShowApp(Some(app.clone()))))
    });
    let wanted = app.clone();
    // A server that has restarted knows no earlier link.
    let (link, again) = use_answer((app.clone(), desk.server_started), move || previews::link(wanted));
    let (has_failed, retry) = (matches!(*link, Some(Err(_))), again.clone());
    use_effect_with(listed.is_some(), move |is_listed| {
        if *is_listed && has_failed {
            retry.emit(());
        }
    });
    let port = |&it: &PanePort| {
        choice(&it.port.to_string(), it.port == app.port, send.reform(move |_| Msg::ShowApp(Some(it.into()))))
    };
    let widths = WIDTHS.map(|(label, each)| {
        choice(label, *width == each, Callback::from(width.setter()).reform(move |_| each.to_owned()))
    });
    let in_tab = {
        let (attempt, app) = (attempt.clone(), app.clone());
        move |_| {
            // A tab that is opened only once the link has come would be taken for a pop-up.
            let Ok(Some(tab)) = dom::window().open() else {
                return attempt.refuse("The browser did not open a tab.");
            };
            let _ = tab.set_opener(&JsValue::NULL);
            let (app, blank) = (app.clone(), tab.clone());
            let link = async move { previews::link(app).await.inspect_err(|_| drop(blank.close())) };
            attempt
                .make(link, Callback::from(move |link: PreviewLink| drop(tab.location().replace(&link.url))));
        }
    };
    let share = listed.filter(|_| desk.you.may(Right::Operate)).map(|&PanePort { pane, port, is_shared }| {
        let attempt = attempt.clone();
        let toggle = move |_| attempt.make(previews::share(pane, port, !is_shared), Callback::noop());
        choice("Share with viewers", is_shared, toggle.into())
    });
    let (is_covering, has_room) = (desk.is_covered_by_app(), desk.fits_both());
    let widen = send.reform(move |_| Msg::WidenApp(!is_covering));
    html! {
        <section class={classes!("app-preview", is_covering.then_some("covering"))} aria-label="Preview"
            data-width={(*width).clone()} hidden={desk.view != View::Terminals}>
            <header>
                <div class="choices" role="group" aria-label="Port">{for ports.iter().map(port)}</div>
                if !desk.narrow { <div class="choices" role="group" aria-label="Width">{for widths}</div> }
                <div class="choices">{share}</div>
                <span class="actions">
                    {icon_button(lu::LuRotateCw, "Load it again", again.reform(drop))}
                    {icon_button(lu::LuExternalLink, "Open it in a tab", in_tab.into())}
                    if has_room && is_covering {
                        {icon_button(lu::LuColumns2, "Show the terminals beside it", widen)}
                    } else if has_room {
                        {icon_button(lu::LuMoveHorizontal, "Use the whole width", widen)}
                    }
                    {icon_button(lu::LuX, "Close the preview", send.reform(|_| Msg::ShowApp(None)))}
                </span>
            </header>
            {attempt.failure()}
            if listed.is_none() { <p class="aside" role="status">{format!("The app on port {} has stopped, or is not open to you now.", app.port)}</p> }
            if listed.is_some() || !has_failed {
                {answered(&link, &again, |link| html! { <Frame key={link.url.as_str()} url={link.url.clone()} /> })}
            }
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct FrameProps {
    url: String,
}

#[component]
fn Frame(FrameProps { url }: &FrameProps) -> Html {
    let (is_reached, is_late) = (use_state_eq(|| false), use_state_eq(|| false));
    let origin = url.split("/.overpane/").next().unwrap_or_default().to_owned();
    let (reach, late) = (is_reached.setter(), is_late.setter());
    use_effect_with(origin.clone(), move |origin| {
        let origin = origin.clone();
        let listener = EventListener::new(&dom::window(), "message", move |event| {
            let message = event.unchecked_ref::<MessageEvent>();
            if message.origin() == origin && message.data() == REACHED {
                reach.set(true);
            }
        });
        let timer = Timeout::new(PATIENCE_MS, move || late.set(true));
        move || drop((listener, timer))
    });
    html! {
        <>
            if *is_late && !*is_reached {
                <p class="failure" role="status">
                    {format!("This device has not reached {origin}. A preview has an address of its own: open that in the firewall, \
                              or forward it too if you use ssh. If the browser does not trust the certificate, open the preview in a tab once. \
                              Behind a proxy, set ")}<code>{"preview.url"}</code>{" in the configuration."}
                </p>
            }
            <div class="viewport"><iframe title="The app" src={url.clone()} sandbox={FRAME_MAY} /></div>
        </>
    }
}
