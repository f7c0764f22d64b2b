//! Decides what to say of a command's risks. These functions are pure.

pub(crate) mod losses;
pub(crate) mod objections;
pub(crate) mod shared;
