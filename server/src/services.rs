//! What the parts of a running server share, apart from each other.

use std::sync::Arc;

use overpane_base::home::Home;
use overpane_base::login::Login;
use overpane_base::problems::Problems;
use overpane_conversations::Conversations;
use overpane_store::Store;
use overpane_workspace::TurnFeed;

use crate::config::Config;

#[derive(Clone)]
pub struct Services {
    pub home: Home,
    pub config: Arc<Config>,
    pub store: Store,
    pub conversations: Conversations,
    pub login: Arc<Login>,
    pub problems: Problems,
    pub turns: Arc<TurnFeed>,
}
