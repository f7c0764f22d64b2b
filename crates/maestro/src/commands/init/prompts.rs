//! The prompts of a session from a manifest.

use std::path::PathBuf;

use maestro_core::{Context, Host, Role, fs};
use maestro_hosts::{Adapter, adapter};

use super::manifest::Manifest;
use crate::ui;

pub(super) struct Skill {
    name: String,
    folder: PathBuf,
    text: String,
}

/// Loads the named skills, and warns of each that is missing.
pub(super) fn load_skills(cx: &Context, names: &[String]) -> Vec<Skill> {
    // A manifest names skills in the default host's folders, whichever host it starts.
    let mut homes = vec![
        cx.checkout.root.join(".claude"),
        cx.checkout.project_root().join(".claude"),
    ];
    homes.extend(adapter(Host::default()).home(&cx.env));

    let mut skills = Vec::new();
    for name in names {
        match find_skill(&homes, name) {
            Some(skill) => skills.push(skill),
            None => ui::warn(&format!(
                "the skill `{name}` is in neither the project's nor your .claude/skills, \
                 and is left out"
            )),
        }
    }
    skills
}

fn find_skill(homes: &[PathBuf], name: &str) -> Option<Skill> {
    if name.contains('/') || name == ".." {
        return None;
    }
    for home in homes {
        let folder = home.join("skills").join(name);
        if let Ok(Some(text)) = fs::read_text(&folder.join("SKILL.md")) {
            return Some(Skill {
                name: name.to_owned(),
                folder,
                text,
            });
        }
    }
    None
}

pub(super) fn system_prompt(manifest: &Manifest, skills: &[Skill]) -> String {
    let role = match manifest.role {
        Role::Worker => {
            "You are a Maestro worker. Carry out the tasks that you are given yourself."
        }
        Role::Orchestrator => {
            "You are a Maestro orchestrator. Split the tasks that you are given, \
             hand the parts to workers, and check what comes back."
        }
    };
    let mut prompt = format!(
        "{role} Other agents may work in this repository: leave their uncommitted work alone, \
         and commit with `maestro commit`.\n"
    );

    for task in manifest
        .tasks
        .iter()
        .filter(|task| !task.criteria.is_empty())
    {
        prompt += &format!("\nTask {} is done when:\n", task.id);
        for criterion in &task.criteria {
            prompt += &format!("- {criterion}\n");
        }
    }
    for Skill { name, folder, text } in skills {
        prompt += &format!(
            "\nThe skill {name}, whose files are in {}:\n{}\n",
            folder.display(),
            text.trim()
        );
    }
    prompt
}

/// Returns the first prompt. It starts with a word, so that no host takes it for an option or a
/// slash command.
pub(super) fn opening_prompt(manifest: &Manifest) -> String {
    let mut paragraphs = Vec::new();
    for task in &manifest.tasks {
        let paragraph = format!("Task {}: {}\n{}", task.id, task.title, task.description);
        paragraphs.push(paragraph.trim_end().to_owned());
    }
    paragraphs.join("\n\n")
}
