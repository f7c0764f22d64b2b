//! Turns a prompt into the plan that it asks for, if any.
//!
//! Starting workers wrongly costs money, so in doubt there is no plan.

mod explicit;
mod order;
mod same_job;
mod words;

use std::path::Path;

use maestro_core::{Context, Plan, RunStart, Var, fs};
use maestro_git::refs;

/// Returns the plan that `prompt` starts, under these settings, for an agent in `folder`.
pub fn plan_for(cx: &Context, prompt: &str, folder: &Path) -> Option<Plan> {
    // A worker starts no workers of its own.
    if cx.env.get(Var::Worker).is_some() {
        return None;
    }

    let is_in_project = |name: &str| {
        let path = folder.join(name);
        path.exists() && fs::resolve(&path).starts_with(&cx.checkout.root)
    };
    // If git cannot tell, there is doubt, and so no plan.
    let is_revision = |word: &str| {
        cx.checkout.is_repository()
            && !matches!(refs::resolve_user_input(&cx.checkout.root, word), Ok(None))
    };
    match cx.config.settings.runs_start {
        RunStart::Off => None,
        // A prompt that names no file of the project can only be an explicit list.
        RunStart::Explicit => plan_in(prompt, &|_| false),
        RunStart::Auto => find_plan(prompt, &is_in_project, &is_revision),
    }
}

/// Returns the plan that `prompt` asks for. `exists` says whether a name is a file or folder of the
/// project.
pub fn plan_in(prompt: &str, exists: &dyn Fn(&str) -> bool) -> Option<Plan> {
    find_plan(prompt, exists, &|_| false)
}

fn find_plan(
    prompt: &str,
    exists: &dyn Fn(&str) -> bool,
    is_revision: &dyn Fn(&str) -> bool,
) -> Option<Plan> {
    let mut tasks =
        explicit::tasks(prompt).or_else(|| same_job::tasks(prompt, exists, is_revision))?;
    for (index, task) in tasks.iter_mut().enumerate() {
        task.id = format!("W{}", index + 1);
    }
    Some(Plan { tasks })
}
