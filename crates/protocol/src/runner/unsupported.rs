//! Under a host whose calls we cannot read, says so, instead of seeming to protect its agents.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{AgentId, Checkout, Config, Env, ProcessId, Store, Timestamp, UnprotectedHost};
use maestro_hosts::{Hook, Payload, UNKNOWN_HOST, unsupported_session, warn_under_unsupported};
use serde_json::Value;

use super::current_folder;
use super::options::Options;

const HOSTS_KEPT: usize = 4;

/// Notes the host for `status` and `doctor`, and returns a warning the first time in a session.
pub(super) fn warn(
    env: &Env,
    options: &Options,
    hook: Hook,
    payload: &Payload,
    name: &str,
) -> Result<Option<Value>> {
    // Nobody reads these hooks' answers.
    if matches!(hook, Hook::TrackFile | Hook::SessionEnd) {
        return Ok(None);
    }
    let checkout = Checkout::discover(&working_folder(payload));
    let config = Config::load(&checkout, env, options.config.as_deref());
    if !config.settings.enabled {
        return Ok(None);
    }

    let store = Store::open(&checkout, env)?;
    let locked = store.lock()?;
    let session = AgentId::new(unsupported_session(payload).unwrap_or(name));

    // A session's first event may not show which host it is, and it can be resumed in another process.
    let process = ProcessId::caller();
    if locked.mark_once(&session, &format!("runs under {name} in {}", process.pid))? {
        locked.update_roster(|roster| note_host(&mut roster.unprotected_hosts, name, process))?;
    }
    if !locked.mark_once(&session, "unprotected")? {
        return Ok(None);
    }

    let warning = format!(
        "Maestro does not support {name}, and protects nothing in this session: its edits and \
         commands are not checked against other agents' work."
    );
    Ok(Some(warn_under_unsupported(payload, &warning)))
}

fn working_folder(payload: &Payload) -> PathBuf {
    let first_root = payload.to_json()["workspace_roots"][0].as_str();
    let stated = payload.text("cwd").or(first_root).unwrap_or_default();
    current_folder().join(Path::new(stated))
}

fn note_host(hosts: &mut Vec<UnprotectedHost>, name: &str, process: ProcessId) {
    let is_named_already = hosts.iter().any(|host| host.process == process);
    if name == UNKNOWN_HOST && is_named_already {
        return;
    }

    let is_replaced = |host: &UnprotectedHost| {
        host.name == name || (host.name == UNKNOWN_HOST && host.process == process)
    };
    hosts.retain(|host| !is_replaced(host));
    hosts.insert(
        0,
        UnprotectedHost {
            name: name.to_owned(),
            process,
            seen: Timestamp::now(),
        },
    );
    hosts.truncate(HOSTS_KEPT);
}
