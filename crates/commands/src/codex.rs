//! `[[hooks.Stop.matchers]]` in Codex's own files.

use std::path::{Path, PathBuf};

use maestro_core::{Config, Context, Dialect, Problem, Trust, UserCommand, fs};

pub const CODEX_FILE: &str = ".codex/config.toml";

/// The user's file, and then the project's.
pub fn codex_files(cx: &Context) -> [Option<PathBuf>; 2] {
    let own = cx.env.codex_home().map(|home| home.join("config.toml"));
    let project =
        Config::project_file(&cx.checkout, CODEX_FILE).filter(|file| Some(file) != own.as_ref());
    [own, project]
}

/// What a file declares, whether it is trusted or not. All its other keys are Codex's business.
pub fn codex_commands(file: &Path, content: &[u8]) -> (Vec<UserCommand>, Vec<Problem>) {
    if !String::from_utf8_lossy(content).contains("matchers") {
        return Default::default();
    }
    let Config {
        mut commands,
        mut problems,
        ..
    } = Config::of_file(file, content);
    commands.retain(|command| command.dialect == Dialect::CodexStop);
    problems.retain(|problem| {
        problem.cause.starts_with("`hooks.Stop.matchers")
            || problem.cause.contains("the file is ignored")
    });
    (commands, problems)
}

/// The configuration's commands, and with `of_codex` those in its files. A project's Stop command
/// takes the place of the user's with the same pattern and command.
pub fn with_stop_tables(cx: &Context, of_codex: bool) -> (Vec<UserCommand>, Vec<Problem>) {
    let (mut commands, mut problems) = (cx.config.commands.clone(), Vec::new());
    let files = if of_codex {
        codex_files(cx)
    } else {
        [None, None]
    };
    for (file, of_project) in files
        .into_iter()
        .zip([false, true])
        .filter_map(|(file, of_project)| Some((file?, of_project)))
    {
        let content = fs::read_optional(&file).ok().flatten().unwrap_or_default();
        let (found, wrong) = codex_commands(&file, &content);
        problems.extend(wrong);
        if !of_project
            || found.is_empty()
            || Trust::new(&cx.checkout, &cx.env).covers(&file, &content)
        {
            commands.extend(found.into_iter().map(|command| UserCommand {
                of_project,
                ..command
            }));
        } else {
            problems.push(crate::amux::distrust(&file));
        }
    }
    commands.sort_by_key(|command| command.of_project);
    let pattern = |command: &UserCommand| command.matcher.clone().unwrap_or_else(|| "*".to_owned());
    let is_same = |a: &UserCommand, b: &UserCommand| {
        [a.dialect, b.dialect] == [Dialect::CodexStop; 2]
            && a.command == b.command
            && pattern(a) == pattern(b)
    };
    let kept = commands.iter().enumerate().filter(|(index, command)| {
        !commands[index + 1..]
            .iter()
            .any(|later| is_same(command, later))
    });
    (kept.map(|(_, command)| command.clone()).collect(), problems)
}
