//! What a terminal shows and what its keys mean, apart from any browser.

pub mod buffer;
pub mod contrast;
pub mod driving;
pub mod framing;
pub mod keyboard;
pub mod links;
pub mod local;
pub mod magnifier;
pub mod matches;
pub mod metrics;
pub mod packer;
pub mod paint;
pub mod paths;
mod projection;
pub mod raster;
pub mod recovery;
mod relocation;
pub mod scene;
pub mod selection;
pub mod view;
pub mod wrap;

#[cfg(test)]
mod fixtures;
