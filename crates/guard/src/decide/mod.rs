//! Decides what to say of a command's risks. These functions are pure.

pub(crate) mod losses;
mod neighbours;
pub(crate) mod objections;
pub(crate) mod shared;
