//! overpane's page. `model` is pure and is tested natively; the rest needs a browser.

#[cfg(target_arch = "wasm32")]
pub mod connection;
#[cfg(target_arch = "wasm32")]
mod dom;
pub mod model;
#[cfg(target_arch = "wasm32")]
mod render;
#[cfg(target_arch = "wasm32")]
pub mod terminal;
#[cfg(target_arch = "wasm32")]
mod typist;
#[cfg(target_arch = "wasm32")]
pub mod views;
