//! The readers of git's output, gathered for the fuzzer.

pub use super::files::blame::parse as blame;
pub use super::files::marks::Marks;
pub use super::review::lines::{dress, of_patch};
pub use super::review::listing::{diff, status};
pub use super::worktrees::read_worktrees;
