//! From a prompt to the plan that it asks for, if any. Starting wrongly costs money, so in doubt there is none.

mod explicit;
mod same_job;
mod words;

use std::path::Path;

use maestro_core::{Context, Plan, RunStart, Task, Var};

/// The plan that `prompt` starts, under these settings, for an agent in `folder`.
pub fn plan_for(cx: &Context, prompt: &str, folder: &Path) -> Option<Plan> {
    let is_here = |name: &str| {
        let path = folder.join(name);
        path.exists() && maestro_core::fs::resolve(&path).starts_with(&cx.checkout.root)
    };
    match cx.config.settings.runs_start {
        _ if cx.env.get(Var::Worker).is_some() => None,
        RunStart::Off => None,
        RunStart::Explicit => plan_in(prompt, &|_| false),
        RunStart::Auto => plan_in(prompt, &is_here),
    }
}

/// `exists` says whether a name is a file or folder of the project.
pub fn plan_in(prompt: &str, exists: &dyn Fn(&str) -> bool) -> Option<Plan> {
    let mut tasks: Vec<Task> =
        explicit::tasks(prompt).or_else(|| same_job::tasks(prompt, exists))?;
    tasks
        .iter_mut()
        .enumerate()
        .for_each(|(index, task)| task.id = format!("W{}", index + 1));
    Some(Plan { tasks })
}
