//! overpane's page. `model` is pure and is tested natively; the rest needs a browser.

pub mod model;
#[cfg(target_arch = "wasm32")]
pub mod terminal;
