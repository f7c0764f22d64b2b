//! What the rules share while they judge one call.

use maestro_guard::Assessment;

use crate::writes::Write;

/// What is known of the call that is being judged.
#[derive(Default)]
pub struct PreTool {
    /// For an edit tool, only its targets are filled in.
    pub(crate) assessment: Assessment,
    /// The tracked files that the call is known to write.
    pub(crate) writes: Vec<Write>,
    /// The call counts toward `security.max_concurrent_operations`.
    pub(crate) takes_slot: bool,
}
