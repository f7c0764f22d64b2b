//! From a manifest to the host's command line.

use std::path::{Path, PathBuf};

use maestro_core::{Host, Role, text};

use super::manifest::{Access, Manifest};

pub(super) struct Skill {
    pub(super) name: String,
    pub(super) folder: PathBuf,
    pub(super) text: String,
}

pub(super) fn system_prompt(manifest: &Manifest, skills: &[Skill]) -> String {
    let mut prompt = match manifest.role {
        Role::Worker => "You are a Maestro worker. Carry out the tasks that you are given yourself.",
        Role::Orchestrator => "You are a Maestro orchestrator. Split the tasks that you are given, hand the parts to workers, and check what comes back.",
    }.to_owned();
    prompt.push_str(" Other agents may work in this repository: leave their uncommitted work alone, and commit with `maestro commit`.\n");
    for task in manifest
        .tasks
        .iter()
        .filter(|task| !task.criteria.is_empty())
    {
        prompt.push_str(&format!("\nTask {} is done when:\n", task.id));
        prompt.extend(
            task.criteria
                .iter()
                .map(|criterion| format!("- {criterion}\n")),
        );
    }
    prompt.extend(skills.iter().map(|skill| {
        format!(
            "\nThe skill {}, whose files are in {}:\n{}\n",
            skill.name,
            skill.folder.display(),
            skill.text.trim()
        )
    }));
    prompt
}

/// It starts with a word, so that no host takes it for an option or a slash command.
pub(super) fn opening_prompt(manifest: &Manifest) -> String {
    let tasks = manifest.tasks.iter().map(|task| {
        format!("Task {}: {}\n{}", task.id, task.title, task.description)
            .trim_end()
            .to_owned()
    });
    tasks.collect::<Vec<_>>().join("\n\n")
}

/// `extra` is what the user put after `--`. `session` is an id that the server has picked.
pub(super) fn arguments(
    manifest: &Manifest,
    skills: &[Skill],
    plugin: &Path,
    session: Option<&str>,
    extra: &[String],
) -> Vec<String> {
    let (system, opening, turns) = (
        system_prompt(manifest, skills),
        opening_prompt(manifest),
        manifest.max_turns.map(|turns| turns.to_string()),
    );
    let (plugin, instructions) = (
        plugin.to_string_lossy(),
        format!(
            "developer_instructions={}",
            serde_json::Value::from(system.as_str())
        ),
    );
    let mut extra: Vec<&str> = extra.iter().map(String::as_str).collect();
    let mut args: Vec<&str> = Vec::new();
    match manifest.host {
        Host::Claude => {
            args.extend(["--plugin-dir", &plugin, "--model", &manifest.model]);
            args.extend(match manifest.access {
                Access::ReadOnly => &["--permission-mode", "plan"][..],
                Access::Interactive => &["--permission-mode", "default"],
                Access::AcceptEdits => &["--permission-mode", "acceptEdits"],
                Access::Bypass => &["--dangerously-skip-permissions"],
            });
            args.extend(turns.iter().flat_map(|turns| ["--max-turns", turns]));
            args.extend(session.into_iter().flat_map(|id| ["--session-id", id]));
            args.extend(["--append-system-prompt", &system]);
        }
        Host::Codex => {
            let is_headless = extra
                .first()
                .is_some_and(|first| ["exec", "-p"].contains(first));
            extra.drain(..usize::from(is_headless));
            // The shared daemon would run the session in another terminal's environment.
            args.extend([
                if is_headless { "exec" } else { "--no-daemon" },
                "--model",
                &manifest.model,
                "-c",
                &instructions,
            ]);
            args.extend(match manifest.access {
                Access::ReadOnly => &["--sandbox", "read-only"][..],
                Access::Interactive => &[],
                Access::AcceptEdits => &["--sandbox", "workspace-write"],
                Access::Bypass => &["--dangerously-bypass-approvals-and-sandbox"],
            });
        }
    }
    // Before the user's own options, one of which may take any number of values.
    args.into_iter()
        .chain([opening.as_str()])
        .chain(extra)
        .map(str::to_owned)
        .collect()
}

pub(super) fn shown(host: Host, args: &[String]) -> String {
    let words: Vec<_> = args.iter().map(|arg| text::quote(arg)).collect();
    text::plain_lines(&format!("{host} {}", words.join(" ")))
}
