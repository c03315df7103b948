//! One WebSocket. Once dropped it is closed and reports nothing.

use gloo_events::EventListener;
use js_sys::{Array, Uint8Array};
use overpane_shared::routes::{self, queries::AfterQuery};
use overpane_shared::socket::{KEY_PROTOCOL, PROTOCOL, Request};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{BinaryType, CloseEvent, MessageEvent, WebSocket};

use crate::dom;

pub enum Arrival {
    Text(String),
    Bytes(Vec<u8>),
    /// The socket has closed with this code.
    Closed(u16),
}

pub struct Socket {
    socket: WebSocket,
    _listeners: [EventListener; 2],
}

impl Socket {
    pub fn open(
        key: &str,
        after: Option<&str>,
        arrive: impl Fn(Arrival) + Clone + 'static,
    ) -> Result<Self, JsValue> {
        let origin = dom::window().location().origin()?.replacen("http", "ws", 1) + &dom::root();
        let target =
            routes::SOCKET.query(&AfterQuery { after: after.map(str::to_owned) }).into_request().target();
        // Trunk's proxy answers no subprotocol. Elsewhere the key stays out of the URL, and so out of logs.
        let socket = if dom::document().query_selector("meta[name=build]")?.is_none() {
            WebSocket::new(&format!("{origin}{target}{}key={key}", if after.is_some() { '&' } else { '?' }))?
        } else {
            let protocols = Array::of2(&PROTOCOL.into(), &format!("{KEY_PROTOCOL}{key}").into());
            WebSocket::new_with_str_sequence(&format!("{origin}{target}"), &protocols)?
        };
        socket.set_binary_type(BinaryType::Arraybuffer);
        let closed = arrive.clone();
        let listeners = [
            EventListener::new(&socket, "message", move |event| {
                let data = event.unchecked_ref::<MessageEvent>().data();
                arrive(
                    data.as_string()
                        .map_or_else(|| Arrival::Bytes(Uint8Array::new(&data).to_vec()), Arrival::Text),
                );
            }),
            EventListener::new(&socket, "close", move |event| {
                closed(Arrival::Closed(event.unchecked_ref::<CloseEvent>().code()));
            }),
        ];
        Ok(Self { socket, _listeners: listeners })
    }

    pub fn send(&self, request: &Request) -> bool {
        self.socket.ready_state() == WebSocket::OPEN
            && postcard::to_stdvec(request).is_ok_and(|bytes| self.socket.send_with_u8_array(&bytes).is_ok())
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = self.socket.close();
    }
}
