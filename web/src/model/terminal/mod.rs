//! What a terminal shows and what its keys mean, apart from any browser.

pub mod buffer;
pub mod driving;
pub mod keyboard;
pub mod lens;
pub mod links;
pub mod matches;
pub mod metrics;
pub mod packer;
pub mod paint;
pub mod paths;
pub mod raster;
pub mod recovery;
pub mod scene;
pub mod selection;
pub mod view;

#[cfg(test)]
mod fixtures;
