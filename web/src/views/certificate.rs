//! How a device comes to trust the certificate that the server has made.

use overpane_shared::reach::CERTIFICATE_PATH;
use yew::prelude::*;

use crate::dom;

pub fn steps() -> Html {
    html! {
        <>
            <p>
                <strong>{"iPhone or iPad: "}</strong>
                {"use Safari. In Settings, install the downloaded profile. Then turn it on under General, About, Certificate Trust Settings."}
            </p>
            <p><strong>{"Android: "}</strong>{"in Settings, search for “CA certificate”, and install the downloaded file."}</p>
        </>
    }
}

/// Nothing, unless this page has come with such a certificate.
pub fn offer() -> Html {
    let has_authority =
        dom::document().query_selector("meta[name=authority]").is_ok_and(|found| found.is_some());
    html! {
        if has_authority {
            <details class="certificate">
                <summary>{"Did the browser warn you? Trust this server's certificate"}</summary>
                <p>{"It is good only for this server's own names. An iPhone or iPad needs it to connect."}</p>
                <a class="button" href={dom::root() + CERTIFICATE_PATH}>{"Download the certificate"}</a>
                {steps()}
            </details>
        }
    }
}
