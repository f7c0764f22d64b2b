//! Reads `.amux/hooks.yaml`.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use maestro_core::{Config, Dialect, On, Problem, UserCommand, parse_duration, text};
use serde::Deserialize;
use serde_saphyr::Spanned;

pub const AMUX_FILE: &str = ".amux/hooks.yaml";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// The hooks under each event's name. In YAML, a key with nothing after it is null.
type HooksByEvent = BTreeMap<String, Option<Vec<Spanned<HookWire>>>>;

#[derive(Deserialize)]
struct FileWire {
    hooks: Option<HooksByEvent>,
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

/// Returns each hook of the file as a command, or as what is wrong with it.
pub(crate) fn parse(file: &Path, content: &[u8]) -> Vec<Result<UserCommand, Problem>> {
    let hooks_by_event = match parse_yaml(file, content) {
        Ok(hooks) => hooks,
        Err(problem) => return vec![Err(problem)],
    };

    let mut results = Vec::new();
    for (event, hooks) in hooks_by_event {
        for hook in hooks.unwrap_or_default() {
            let source = place(file, Some(hook.referenced.line()));
            results.push(match to_command(&event, hook.value) {
                Ok(command) => Ok(UserCommand { source, ..command }),
                Err(cause) => Err(Problem { source, cause }),
            });
        }
    }
    results
}

fn parse_yaml(file: &Path, content: &[u8]) -> Result<HooksByEvent, Problem> {
    let problem = |line: Option<u64>, cause: String| Problem {
        source: place(file, line),
        cause: format!("{cause}; the file is ignored until it is corrected"),
    };

    let source = text::from_bytes(content).map_err(|cause| problem(None, cause))?;
    match serde_saphyr::from_str::<Option<FileWire>>(&source) {
        Ok(wire) => Ok(wire.and_then(|wire| wire.hooks).unwrap_or_default()),
        Err(error) => {
            let line = error.location().map(|location| location.line());
            Err(problem(line, error.without_snippet().to_string()))
        }
    }
}

fn place(file: &Path, line: Option<u64>) -> String {
    match line {
        Some(line) => format!("{}:{line}", file.display()),
        None => file.display().to_string(),
    }
}

/// Converts one hook. Where amux falls back on a default in silence, so does this.
fn to_command(event: &str, hook: HookWire) -> Result<UserCommand, String> {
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

    let command = match (hook.command, hook.script) {
        (Some(command), _) if !command.trim().is_empty() => command,
        (_, Some(script)) if script.starts_with('/') => text::quote(&script).into_owned(),
        (_, Some(script)) => format!("\"$AMUX_PROJECT_ROOT\"/{}", text::quote(&script)),
        (_, None) => return Err("this hook needs a `command` or a `script`".to_owned()),
    };
    let timeout = match hook.timeout.as_deref() {
        Some("0" | "0s") => Duration::ZERO,
        other => other.and_then(parse_duration).unwrap_or(DEFAULT_TIMEOUT),
    };
    let mut env = BTreeMap::new();
    for (name, value) in hook.env.unwrap_or_default() {
        env.insert(name, value.unwrap_or_default());
    }

    Ok(UserCommand {
        event,
        name: hook.name.unwrap_or_default(),
        command,
        priority: UserCommand::PRIORITY,
        timeout,
        on_error: hook
            .on_error
            .and_then(|word| word.parse().ok())
            .unwrap_or_default(),
        env,
        dialect: Dialect::Amux,
        of_project: true,
        ..UserCommand::default()
    })
}
