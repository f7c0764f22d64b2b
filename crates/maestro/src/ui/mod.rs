//! What the user sees.

#[macro_use]
pub(crate) mod output;
