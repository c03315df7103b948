//! A handler together with its method and what its signature says of it.

use std::sync::Arc;

use axum::handler::Handler;
use axum::routing::{self, MethodRouter};

use super::Draft;
use super::inputs::Input;
use super::outputs::Output;
use crate::http::App;

pub struct Endpoint {
    pub method: &'static str,
    pub router: MethodRouter<Arc<App>>,
    pub describe: fn(&mut Draft),
}

impl Endpoint {
    /// For a WebSocket, which HTTP/2 opens with CONNECT.
    pub fn connect<T: 'static>(self, handler: impl Handler<T, Arc<App>>) -> Self {
        Self { router: self.router.connect(handler), ..self }
    }
}

/// A function all of whose arguments, and whose answer, can be described. No other can be in the table.
pub trait Described<Arguments> {
    fn describe(draft: &mut Draft);
}

macro_rules! described {
    ($(($($argument:ident)*))*) => {$(
        impl<Function, Answer, $($argument: Input),*> Described<($($argument,)*)> for Function
        where
            Function: FnOnce($($argument),*) -> Answer,
            Answer: Future<Output: Output>,
        {
            fn describe(draft: &mut Draft) {
                $($argument::describe(draft);)*
                Answer::Output::describe(draft);
            }
        }
    )*};
}

described!(() (A) (A B) (A B C) (A B C D) (A B C D E));

macro_rules! methods {
    ($($method:ident)*) => {$(
        pub fn $method<H: Handler<T, Arc<App>> + Described<Arguments>, T: 'static, Arguments>(handler: H) -> Endpoint {
            Endpoint { method: stringify!($method), router: routing::$method(handler), describe: H::describe }
        }
    )*};
}

methods!(get post put patch delete);
