//! The facts that a bug report needs.

use wasm_bindgen::JsCast;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::Modal;
use crate::dom;
use crate::model::desk::commands::Command;
use crate::views::app::Msg;
use crate::views::context::use_send;
use crate::views::controls::button;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub report: String,
}

#[component]
pub fn Diagnostics(Props { report }: &Props) -> Html {
    let send = &use_send();
    let (text, outcome) = (use_node_ref(), use_state(|| "It holds no terminal text."));
    let copy = {
        let (text, outcome) = (text.clone(), outcome.setter());
        Callback::from(move |_| {
            text.cast::<HtmlTextAreaElement>().inspect(|text| text.select());
            // Unlike the clipboard API, this works over plain HTTP too.
            let copied = dom::document().unchecked_into::<web_sys::HtmlDocument>().exec_command("copy");
            outcome.set(if copied == Ok(true) {
                "Copied."
            } else {
                "The browser refused. Copy the selection by hand."
            });
        })
    };
    html! {
        <Modal class="diagnostics" label="Diagnostics">
            <textarea ref={text} readonly=true aria-label="Report" defaultvalue={report.clone()} value={report.clone()} />
            <footer>
                <span role="status">{*outcome}</span>
                {button("button", "Refresh", send.reform(|_| Msg::Run(Command::Diagnostics)))}
                {button("button primary", "Copy", copy)}
            </footer>
        </Modal>
    }
}
