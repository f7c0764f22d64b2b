//! Whether an agent may change a file, given what others have in it.

pub(crate) mod check;
pub(crate) mod holdings;
pub(crate) mod status;
