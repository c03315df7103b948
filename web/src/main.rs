//! Starts the page.

fn main() {
    // The socket comes first, so that its handshake runs while the rest is being set up.
    #[cfg(target_arch = "wasm32")]
    overpane_web::views::start(overpane_web::connection::Connection::start());
}
