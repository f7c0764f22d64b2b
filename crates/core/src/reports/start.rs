//! The report of a session's start, made from its manifest and its variables.

use serde_json::Value;

use crate::records::{ReportKind, ReportedSession, Role};
use crate::sys::env::{Env, Var};
use crate::sys::{fs, secrets};

/// The role that a manifest's `role` or `mode` stands for.
pub fn role_in(word: &str) -> Option<Role> {
    match word {
        "worker" | "coordinated-worker" | "execute" => Some(Role::Worker),
        "orchestrator" | "coordinator" | "coordinated-coordinator" | "coordinate" => {
            Some(Role::Orchestrator)
        }
        _ => None,
    }
}

/// A manifest's `launchConfig`, which wins over the rest of its `session`. Null if it has none.
pub fn launch_config(manifest: &Value) -> &Value {
    match &manifest["session"]["launchConfig"] {
        Value::Null => &manifest["launchConfig"],
        config => config,
    }
}

pub(super) fn stated_role(env: &Env) -> Option<Role> {
    let manifest = read_manifest(env).unwrap_or_default();
    let word = manifest["role"]
        .as_str()
        .or(manifest["mode"].as_str())
        .or(env.get(Var::Mode))?;
    role_in(word)
}

pub(super) fn report(env: &Env, session: &ReportedSession, default_role: Role) -> ReportKind {
    let mut manifest = read_manifest(env).unwrap_or_default();

    let mut tasks = task_fields(&manifest, "id");
    if tasks.is_empty()
        && let Some(ids) = env.get(Var::Tasks)
    {
        tasks = ids.split(',').map(|id| id.trim().to_owned()).collect();
    }

    let mut project = env.get(Var::Project).map(str::to_owned);
    if project.is_none() && session.strict {
        project = task_fields(&manifest, "projectId").into_iter().next();
    }

    let model = launch_config(&manifest)["model"]
        .as_str()
        .or(manifest["session"]["model"].as_str())
        .map(str::to_owned);
    let manifest = if env.is_on(Var::IncludeManifest) && !manifest.is_null() {
        mask_credentials(&mut manifest);
        Some(manifest)
    } else {
        None
    };

    ReportKind::Start {
        project,
        tasks,
        role: stated_role(env).unwrap_or(default_role),
        model,
        manifest,
    }
}

/// Reads the manifest that the environment names. A bad one must not keep a start from being
/// reported.
fn read_manifest(env: &Env) -> Option<Value> {
    let text = fs::read_text(&env.path(Var::Manifest)?).ok()??;
    serde_json::from_str(&text).ok()
}

/// One field of each of the manifest's tasks that has it.
fn task_fields(manifest: &Value, field: &str) -> Vec<String> {
    let Some(tasks) = manifest["tasks"].as_array() else {
        return Vec::new();
    };
    tasks
        .iter()
        .filter_map(|task| task[field].as_str())
        .map(str::to_owned)
        .collect()
}

fn mask_credentials(value: &mut Value) {
    match value {
        Value::String(text) => *text = secrets::mask_evident(text),
        Value::Array(items) => {
            for item in items {
                mask_credentials(item);
            }
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                if value.is_string() && names_a_credential(name) {
                    *value = Value::from("[masked]");
                }
                mask_credentials(value);
            }
        }
        _ => {}
    }
}

fn names_a_credential(name: &str) -> bool {
    let assignment = format!("{name}=x");
    secrets::mask(&assignment) != assignment
}
