//! Finds the project's scripts that a command runs.
//!
//! Files that it merely works on are not among them, or every edit would need approval.

use std::path::{Path, PathBuf};

use maestro_core::{Checkout, Context, Trust, UserCommand, fs};
use maestro_shell::{Outline, Step};
use maestro_work::Machine;

use crate::event::CommandEvent;

const INTERPRETERS: [&str; 21] = [
    "sh", "bash", "zsh", "dash", "ksh", "fish", "source", ".", "python", "node", "deno", "bun",
    "tsx", "ts-node", "ruby", "perl", "php", "lua", "uv", "pwsh", "awk",
];

/// Installed dependencies are the user's own doing, and change with every upgrade.
const DEPENDENCY_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "target"];

/// Returns the scripts in the project that the command would run for this event.
pub fn scripts_of(cx: &Context, command: &UserCommand, event: &CommandEvent) -> Vec<PathBuf> {
    let mut env = cx.env.clone();
    for (name, value) in event.variables(command) {
        env = env.with(&name, &value);
    }
    // A command that cannot be parsed names no script that we could know of.
    let analysis =
        maestro_shell::analyse(&command.command, &event.folder, &Machine(&env)).unwrap_or_default();

    let mut scripts: Vec<PathBuf> = analysis.steps.iter().filter_map(script_of_step).collect();
    let inherited = ["PATH", "PYTHONPATH"]
        .into_iter()
        .filter_map(|name| cx.env.named(name));
    let mut search_folders = analysis.search_folders.clone();
    search_folders.extend(
        inherited
            .flat_map(std::env::split_paths)
            .map(|folder| event.folder.join(folder)),
    );
    for step in &analysis.steps {
        scripts.extend(looked_up_by(step, &search_folders));
    }
    // The folders above the project may have any name.
    let project_roots = [&event.folder, cx.checkout.project_root(), &cx.checkout.root];
    scripts.retain(|script| {
        let mut names = project_roots
            .iter()
            .filter_map(|root| script.strip_prefix(root).ok());
        names.any(|name| !is_dependency(name))
    });

    // `sh < script` and `cat script | sh` name their script in no argument of the interpreter.
    let reads_script_from_stdin =
        |step: &Step| matches!(&step.words[..], [program] if is_interpreter(program));
    if analysis.steps.iter().any(reads_script_from_stdin) {
        for word in literal_words(&command.command) {
            scripts.extend(existing_file(&event.folder, &word));
        }
    }

    scripts.retain(|script| project_roots.iter().any(|root| script.starts_with(root)));
    scripts.dedup();
    scripts
}

/// Finds a script that a project's command would run, and that is not approved as it is now.
pub(crate) fn find_untrusted(
    cx: &Context,
    command: &UserCommand,
    event: &CommandEvent,
) -> Option<PathBuf> {
    if !command.of_project {
        return None;
    }

    let checkout = Checkout::discover(&event.folder);
    let trust = Trust::new(&checkout, &cx.env);
    let is_trusted =
        |script: &Path| std::fs::read(script).is_ok_and(|content| trust.covers(script, &content));
    scripts_of(cx, command, event)
        .into_iter()
        .find(|script| !is_trusted(script))
}

/// Whether it is an interpreter, in any folder and of any version, such as `/bin/python3.12`.
fn is_interpreter(program: &str) -> bool {
    let name = program.rsplit('/').next().unwrap_or(program);
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    INTERPRETERS.contains(&name) || INTERPRETERS.contains(&unversioned)
}

fn is_dependency(path: &Path) -> bool {
    path.iter()
        .any(|part| DEPENDENCY_FOLDERS.iter().any(|folder| part == *folder))
}

fn existing_file(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = fs::resolve(&folder.join(name));
    if path.is_file() { Some(path) } else { None }
}

fn script_of_step(step: &Step) -> Option<PathBuf> {
    let folder = step.folder.as_ref()?;
    let (program, arguments) = step.words.split_first()?;

    if is_interpreter(program) {
        // After these options come code or a module's name, not a script.
        let mut candidates = arguments
            .iter()
            .take_while(|word| *word != "-c" && *word != "-m");
        return candidates.find_map(|word| existing_file(folder, word));
    }
    if program.contains('/') {
        return existing_file(folder, program);
    }
    None
}

/// Finds what a step may run by name: its program, or the module of `python -m`.
fn looked_up_by(step: &Step, search_folders: &[PathBuf]) -> Vec<PathBuf> {
    let Some((program, arguments)) = step.words.split_first() else {
        return Vec::new();
    };

    let mut found = Vec::new();
    for folder in search_folders {
        found.extend(existing_file(folder, program).filter(|file| fs::is_executable(file)));
    }

    if let Some(module) = python_module(program, arguments) {
        // Python runs the `__init__.py` of each package on the way.
        let mut names = vec![format!("{module}.py"), format!("{module}/__main__.py")];
        let packages = Path::new(&module)
            .ancestors()
            .filter(|package| *package != Path::new(""));
        names.extend(packages.map(|package| format!("{}/__init__.py", package.display())));

        for folder in step.folder.iter().chain(search_folders) {
            found.extend(names.iter().filter_map(|name| existing_file(folder, name)));
        }
    }
    found
}

/// Returns the module of `python -m`, as a path without an extension.
fn python_module(program: &str, arguments: &[String]) -> Option<String> {
    if !program.rsplit('/').next()?.starts_with("python") {
        return None;
    }

    let is_option =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('m');
    let index = arguments.iter().position(is_option)?;
    let module = match arguments[index].split_once('m')? {
        (_, "") => arguments.get(index + 1)?,
        (_, attached) => attached,
    };
    Some(module.replace('.', "/"))
}

/// Returns the command's words and input files, and those of any word that is a command itself.
fn literal_words(command: &str) -> Vec<String> {
    let outline = Outline::of(command).unwrap_or_default();
    let mut words = outline.input_files;
    for simple_command in outline.commands {
        for word in simple_command.words.into_iter().flatten() {
            if word.len() < command.len() {
                words.extend(literal_words(&word));
            }
            words.push(word);
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::literal_words;

    #[test]
    fn a_script_that_reaches_an_interpreter_through_stdin_is_among_the_words() {
        for command in [
            "sh < a.sh",
            "cat 'a.sh'|sh",
            "{ sh; } <a.sh",
            "bash -c 'sh < a.sh'",
        ] {
            assert!(
                literal_words(command).contains(&"a.sh".to_owned()),
                "{command}"
            );
        }
    }
}
