//! `.amux/hooks.yaml`.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use maestro_core::{
    Config, Context, Dialect, On, Problem, Trust, UserCommand, fs, parse_duration, text,
};
use serde::Deserialize;
use serde_saphyr::Spanned;

pub const AMUX_FILE: &str = ".amux/hooks.yaml";

#[derive(Deserialize)]
struct FileWire {
    hooks: Option<BTreeMap<String, Option<Vec<Spanned<HookWire>>>>>,
}

#[derive(Deserialize)]
struct HookWire {
    name: Option<String>,
    command: Option<String>,
    script: Option<String>,
    timeout: Option<String>,
    on_error: Option<String>,
    env: Option<BTreeMap<String, Option<String>>>,
}

/// What the file declares, whether it is trusted or not.
pub fn amux_commands(file: &Path, content: &[u8]) -> (Vec<UserCommand>, Vec<Problem>) {
    let (mut commands, mut problems) = (Vec::new(), Vec::new());
    let at = |line: Option<u64>| {
        format!(
            "{}{}",
            file.display(),
            line.map(|line| format!(":{line}")).unwrap_or_default()
        )
    };
    let parsed = text::decode(content)
        .map_err(|cause| (None, cause))
        .and_then(|source| {
            serde_saphyr::from_str::<Option<FileWire>>(&source).map_err(|error| {
                (
                    error.location().map(|place| place.line()),
                    error.without_snippet().to_string(),
                )
            })
        });
    let hooks = parsed.unwrap_or_else(|(line, cause)| {
        problems.push(Problem {
            source: at(line),
            cause: format!("{cause}; the file is ignored until it is corrected"),
        });
        None
    });
    for (event, hooks) in hooks.and_then(|file| file.hooks).unwrap_or_default() {
        for hook in hooks.unwrap_or_default() {
            let source = at(Some(hook.referenced.line()));
            match command(&event, hook.value) {
                Ok(command) => commands.push(UserCommand { source, ..command }),
                Err(cause) => problems.push(Problem { source, cause }),
            }
        }
    }
    (commands, problems)
}

/// Where amux falls back on a default in silence, so does this.
fn command(event: &str, hook: HookWire) -> Result<UserCommand, String> {
    let event = On::named(event)?;
    if !matches!(
        event,
        On::WorkspaceCreate | On::WorkspaceRemove | On::SessionStart | On::SessionStop
    ) {
        return Err(format!(
            "`{event}` is no event of amux; write it as [[on.{event}]] in {}",
            Config::PROJECT_FILE
        ));
    }
    let script = |path: String| {
        format!(
            "{}{}",
            if path.starts_with('/') {
                ""
            } else {
                "\"$AMUX_PROJECT_ROOT\"/"
            },
            text::quote(&path)
        )
    };
    let command = hook
        .command
        .filter(|command| !command.trim().is_empty())
        .or(hook.script.map(script));
    Ok(UserCommand {
        event,
        name: hook.name.unwrap_or_default(),
        command: command.ok_or("this hook needs a `command` or a `script`")?,
        priority: UserCommand::PRIORITY,
        timeout: match hook.timeout.as_deref() {
            Some("0" | "0s") => Duration::ZERO,
            other => other
                .and_then(parse_duration)
                .unwrap_or(Duration::from_secs(300)),
        },
        on_error: hook
            .on_error
            .and_then(|word| word.parse().ok())
            .unwrap_or_default(),
        env: hook
            .env
            .unwrap_or_default()
            .into_iter()
            .map(|(name, value)| (name, value.unwrap_or_default()))
            .collect(),
        dialect: Dialect::Amux,
        of_project: true,
        ..UserCommand::default()
    })
}

pub(crate) fn distrust(file: &Path) -> Problem {
    Problem {
        source: file.display().to_string(),
        cause: "not trusted, so its commands are skipped; review the file and run `maestro trust`"
            .to_owned(),
    }
}

/// The commands that may run, from the configuration and the amux file, in order; and what is
/// wrong with that file. Only session and workspace events need this, and its YAML parser.
pub fn declared(cx: &Context) -> (Vec<UserCommand>, Vec<Problem>) {
    let (mut commands, mut problems) = (cx.config.commands.clone(), Vec::new());
    if let Some(file) = Config::project_file(&cx.checkout, AMUX_FILE) {
        let problem = |cause: String| Problem {
            source: file.display().to_string(),
            cause,
        };
        match fs::read_optional(&file).map(Option::unwrap_or_default) {
            Err(error) => problems.push(problem(error.to_string())),
            Ok(content) => {
                let (found, wrong) = amux_commands(&file, &content);
                problems = wrong;
                if found.is_empty() || Trust::new(&cx.checkout, &cx.env).covers(&file, &content) {
                    commands.extend(found);
                } else {
                    problems.push(distrust(&file));
                }
            }
        }
    }
    commands.sort_by_key(|command| std::cmp::Reverse(command.priority));
    (commands, problems)
}
