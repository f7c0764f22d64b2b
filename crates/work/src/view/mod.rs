//! Shows uncommitted work by author. Nothing here writes to the store.

pub(crate) mod blame;
pub(crate) mod file;
pub(crate) mod folder;
mod ignored;
pub(crate) mod patches;
mod python;
