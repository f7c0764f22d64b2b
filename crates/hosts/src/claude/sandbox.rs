//! Claude Code's Bash sandbox. Only the user may loosen it, so all that we do is say how.

use maestro_core::{Env, Var, text};
use serde_json::json;

use crate::adapter::Grant;

pub(super) fn explain_grant(env: &Env, grant: Grant) -> Option<String> {
    env.get(Var::ClaudeSandbox)?;

    let (need, setting) = match grant {
        Grant::Write(folder) => (
            format!("keeps {} read-only", text::path(folder)),
            json!({ "sandbox": { "filesystem": { "allowWrite": [folder] } } }),
        ),
        Grant::Exemption(command) => (
            format!("does not allow what `{command}` has to do"),
            json!({ "sandbox": { "excludedCommands": [format!("{command} *")] } }),
        ),
    };
    Some(format!(
        "Claude Code's sandbox {need}. Only the user can grant that: by running this command in a \
         terminal, or by adding this to Claude Code's settings.json:\n  {setting}"
    ))
}
