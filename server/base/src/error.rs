//! Why a request failed, in words for whoever made it.

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no pane {0:?}. `overpane ls` lists them")]
    NoPane(String),
    #[error("there is no decision {0:?}. `overpane decisions` lists the open ones")]
    NoDecision(String),
    #[error("there is no host {0:?}. `overpane host ls` lists them")]
    NoHost(String),
    #[error("{0}")]
    NotFound(String),
    /// The request is wrong in itself.
    #[error("{0}")]
    Invalid(String),
    /// The request does not suit things as they are now.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Failed(String),
}
