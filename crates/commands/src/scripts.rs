//! The project's scripts that a command runs. Files that it merely works on are not among them, or
//! every edit would need approval.

use std::path::{Path, PathBuf};

use maestro_core::{Context, Trust, UserCommand, fs};
use maestro_shell::Step;
use maestro_work::Machine;

use crate::Occasion;

const INTERPRETERS: &str = "sh bash zsh dash ksh fish source . python node deno bun tsx ts-node ruby perl php lua uv pwsh awk";

fn is_interpreter(program: &str) -> bool {
    let name = program
        .rsplit('/')
        .next()
        .unwrap_or(program)
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' && program != ".");
    INTERPRETERS.split(' ').any(|known| known == name)
}

fn script_in(step: &Step) -> Option<PathBuf> {
    let (program, arguments) = step.words.split_first()?;

    let file = |word: &String| {
        Some(fs::resolve(&step.folder.as_ref()?.join(word))).filter(|path| path.is_file())
    };
    if is_interpreter(program) {
        return arguments
            .iter()
            .take_while(|word| !["-c", "-m"].contains(&word.as_str()))
            .find_map(file);
    }
    Some(program)
        .filter(|program| program.contains('/'))
        .and_then(file)
}

pub fn scripts_of(cx: &Context, command: &UserCommand, occasion: &Occasion) -> Vec<PathBuf> {
    let env = occasion
        .variables(command)
        .iter()
        .fold(cx.env.clone(), |env, (name, value)| env.with(name, value));
    let steps = maestro_shell::analyse(&command.command, &occasion.folder, &Machine(&env))
        .unwrap_or_default()
        .steps;
    let is_the_projects = |path: &PathBuf| {
        [
            &occasion.folder,
            cx.checkout.project_root(),
            &cx.checkout.root,
        ]
        .iter()
        .any(|root: &&Path| path.starts_with(root))
    };
    // Installed dependencies are the user's own doing, and change with every upgrade.
    let is_installed = |path: &PathBuf| {
        path.iter().any(|part| {
            ["node_modules", ".venv", "venv", "target"]
                .iter()
                .any(|name| part == *name)
        })
    };
    let mut scripts: Vec<PathBuf> = steps
        .iter()
        .filter_map(script_in)
        .filter(|path| is_the_projects(path) && !is_installed(path))
        .collect();
    // `sh < script` names its script in no argument.
    if steps
        .iter()
        .any(|step| matches!(&step.words[..], [program] if is_interpreter(program)))
    {
        let words = command
            .command
            .split(|c: char| c.is_whitespace() || "<|;&'\"".contains(c));
        scripts.extend(
            words
                .map(|word| fs::resolve(&occasion.folder.join(word)))
                .filter(|path| path.is_file() && is_the_projects(path)),
        );
    }
    scripts.dedup();
    scripts
}

/// A script that the command would run, and that has not been approved as it is now.
pub(crate) fn untrusted(
    cx: &Context,
    command: &UserCommand,
    occasion: &Occasion,
) -> Option<PathBuf> {
    if !command.of_project {
        return None;
    }
    let checkout = maestro_core::Checkout::discover(&occasion.folder);
    let trust = Trust::new(&checkout, &cx.env);
    scripts_of(cx, command, occasion)
        .into_iter()
        .find(|script| !std::fs::read(script).is_ok_and(|content| trust.covers(script, &content)))
}
