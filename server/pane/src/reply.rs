//! The way back to whoever has asked a pane for something.

use overpane_base::Error;

pub trait Caller<T>: Send {
    fn answer(self: Box<Self>, result: Result<T, Error>);

    /// Whether it has stopped waiting.
    fn is_gone(&self) -> bool;
}

pub struct Reply<T>(Box<dyn Caller<T>>);

impl<T: Send + 'static> Reply<T> {
    pub fn to(caller: impl Caller<T> + 'static) -> Self {
        Self(Box::new(caller))
    }

    pub fn send(self, result: Result<T, Error>) {
        self.0.answer(result);
    }

    pub(crate) fn is_abandoned(&self) -> bool {
        self.0.is_gone()
    }
}
