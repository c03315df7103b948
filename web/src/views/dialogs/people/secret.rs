//! Hands over a link, with its QR code, or a token.

use overpane_shared::api::Link;
use wasm_bindgen::JsCast;
use web_sys::HtmlDocument;
use yew::prelude::*;

use crate::connection::api;
use crate::dom;
use crate::model::people::invite::is_local;
use crate::views::controls::focus_and_select;

pub fn link(link: &Link) -> Html {
    let until = dom::date_and_time(dom::parse_time(&link.expires_at));
    html! {
        <div class="handover">
            {qr("The link as a QR code", link.qr.as_deref())}
            <div>
                <p>{"Scan or open this to sign one device in as "}<strong>{&link.name}</strong>{format!(", until {until}.")}</p>
                <Secret key={link.url.as_str()} text={link.url.clone()} />
                if is_local(&link.url) {
                    <p class="aside">
                        {"Only the server's own machine can open this address. Choose "}<strong>{"Phone"}</strong>
                        {" above to let other devices reach it."}
                    </p>
                }
            </div>
        </div>
    }
}

pub fn qr(label: &'static str, svg: Option<&str>) -> Html {
    html! { if let Some(svg) = svg { <img class="qr" alt={label} src={format!("data:image/svg+xml,{}", api::escape(svg))} /> } }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub text: String,
}

#[component]
pub fn Secret(Props { text }: &Props) -> Html {
    let (input, label) = (use_node_ref(), use_state(|| "Copy"));
    let copy = {
        let (input, label) = (input.clone(), label.setter());
        move |_| {
            focus_and_select(&input);
            // Unlike the clipboard API, this works over plain HTTP too.
            let copied = dom::document().unchecked_into::<HtmlDocument>().exec_command("copy");
            label.set(if copied == Ok(true) { "Copied" } else { "Copy by hand" });
        }
    };
    html! {
        <div class="entry">
            <input ref={input} type="text" name="secret" aria-label="Secret" readonly=true value={text.clone()} />
            <button type="button" class="button" onclick={copy}>{*label}</button>
        </div>
    }
}
