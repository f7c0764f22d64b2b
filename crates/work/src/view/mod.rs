//! Shows uncommitted work by author. Nothing here writes to the store.

pub(crate) mod blame;
mod dependencies;
pub(crate) mod file;
pub(crate) mod folder;
pub(crate) mod patches;
