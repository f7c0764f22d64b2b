//! Saved versions: listing them, bringing them back, and pruning them.

pub(crate) mod history;
pub(crate) mod outputs;
pub(crate) mod pack;
pub(crate) mod prune;
pub(crate) mod restore;
