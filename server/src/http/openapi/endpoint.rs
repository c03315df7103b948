//! A route together with its handler, and what the handler's signature says of it.

use std::sync::Arc;

use axum::handler::Handler;
use axum::routing::{self, MethodRouter};
use overpane_shared::routes::{self, Method, Route, Spec};

use super::Draft;
use super::inputs::Input;
use super::outputs::Output;
use crate::http::App;

pub struct Endpoint {
    pub spec: Spec,
    pub router: MethodRouter<Arc<App>>,
    pub describe: fn(&mut Draft),
}

/// It compiles only if the handler takes the route's query and body, and gives its output.
pub fn bind<Names, Query, Body, Answer, H, T: 'static, Arguments>(
    route: Route<Names, Query, Body, Answer>,
    handler: H,
) -> Endpoint
where
    H: Handler<T, Arc<App>> + Described<Arguments, Takes = (Query, Body), Gives = Answer>,
{
    let request = route.into_request();
    let spec = routes::all().find(|spec| request.is_for(spec.method.as_str(), spec.path));
    Endpoint::new(spec.expect("each route is made from a declaration"), handler)
}

impl Endpoint {
    pub fn new<H: Handler<T, Arc<App>> + Described<Arguments>, T: 'static, Arguments>(
        spec: Spec,
        handler: H,
    ) -> Self {
        let filter = match spec.method {
            Method::Get => routing::MethodFilter::GET,
            Method::Post => routing::MethodFilter::POST,
            Method::Put => routing::MethodFilter::PUT,
            Method::Patch => routing::MethodFilter::PATCH,
            Method::Delete => routing::MethodFilter::DELETE,
        };
        Self { spec, router: routing::on(filter, handler), describe: H::describe }
    }

    /// For a WebSocket, which HTTP/2 opens with CONNECT.
    pub fn connect<T: 'static>(self, handler: impl Handler<T, Arc<App>>) -> Self {
        Self { router: self.router.connect(handler), ..self }
    }
}

/// A function all of whose arguments, and whose answer, can be described. No other can be bound to a route.
pub trait Described<Arguments> {
    /// Its query and its body, each `()` if it has none.
    type Takes;
    type Gives;

    fn describe(draft: &mut Draft);
}

/// Hands a query and a body from one argument to the next, each of which may put its own in.
macro_rules! fold {
    ($query:ty, $body:ty;) => { ($query, $body) };
    ($query:ty, $body:ty; $first:ident $($rest:ident)*) => { fold!($first::Query<$query>, $first::Body<$body>; $($rest)*) };
}

macro_rules! described {
    ($(($($argument:ident)*))*) => {$(
        impl<Function, Answer, $($argument: Input),*> Described<($($argument,)*)> for Function
        where
            Function: FnOnce($($argument),*) -> Answer,
            Answer: Future<Output: Output>,
        {
            type Takes = fold!((), (); $($argument)*);
            type Gives = <Answer::Output as Output>::Declared;

            fn describe(draft: &mut Draft) {
                $($argument::describe(draft);)*
                Answer::Output::describe(draft);
            }
        }
    )*};
}

described!(() (A) (A B) (A B C) (A B C D) (A B C D E));
