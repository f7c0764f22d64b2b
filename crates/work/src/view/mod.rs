//! Shows uncommitted work by author. Nothing here writes to the store.

pub(crate) mod blame;
pub(crate) mod patches;
