//! What a session's start says of it, from its manifest and its variables.

use std::path::Path;

use serde_json::Value;

use crate::{Env, News, Reporter, Role, Var, fs, secrets, text};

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

impl Reporter<'_> {
    /// The manifest that the environment names. One that cannot be read must not keep a start from being told.
    fn manifest(env: &Env) -> Value {
        let read = |path: &Path| {
            serde_json::from_str(&text::decode(&fs::read_optional(path).ok()??).ok()?).ok()
        };
        env.path(Var::Manifest)
            .and_then(|path| read(&path))
            .unwrap_or_default()
    }

    /// The role that the manifest or the server gave this session.
    pub fn stated_role(env: &Env) -> Option<Role> {
        let manifest = Self::manifest(env);
        manifest["role"]
            .as_str()
            .or(manifest["mode"].as_str())
            .or(env.get(Var::Mode))
            .and_then(role_in)
    }

    /// `role` applies if none is stated.
    pub fn start(&self, role: Role) -> News {
        let (env, mut manifest) = (&self.cx.env, Self::manifest(&self.cx.env));
        let of_tasks = |field: &'static str| {
            manifest["tasks"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(move |task| task[field].as_str())
        };
        let mut tasks: Vec<String> = of_tasks("id").map(str::to_owned).collect();
        if tasks.is_empty() {
            tasks.extend(
                env.get(Var::Tasks)
                    .into_iter()
                    .flat_map(|ids| ids.split(','))
                    .map(|id| id.trim().to_owned()),
            );
        }
        let project = env
            .get(Var::Project)
            .or(of_tasks("projectId").next().filter(|_| self.fresh.strict))
            .map(str::to_owned);
        let model = manifest["session"]["model"].as_str().map(str::to_owned);
        mask(&mut manifest);
        let manifest = (env.is_on(Var::IncludeManifest) && !manifest.is_null()).then_some(manifest);
        News::Start {
            project,
            tasks,
            role: Self::stated_role(env).unwrap_or(role),
            model,
            manifest,
        }
    }
}

fn mask(value: &mut Value) {
    match value {
        Value::String(text) => *text = secrets::mask_evident(text),
        Value::Array(all) => all.iter_mut().for_each(mask),
        Value::Object(fields) => {
            for (name, value) in fields {
                let labelled = format!("{name}=x");
                if value.is_string() && secrets::mask(&labelled) != labelled {
                    *value = "[masked]".into();
                }
                mask(value);
            }
        }
        _ => {}
    }
}
