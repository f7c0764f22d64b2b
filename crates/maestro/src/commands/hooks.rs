//! `maestro hooks`.

use anyhow::{Result, ensure};
use clap::Subcommand;
use maestro_commands::{Occasion, Reply, declared, run_list, with_stop_tables};
use maestro_core::{
    Agent, AgentId, Config, Context, Dialect, Logged, On, Problem, UserCommand, text,
};
use maestro_protocol::{Handler, is_detached, rules_of};
use serde::Serialize;
use serde_json::json;

use crate::cli::Format;
use crate::ui::output::{aside, bad, bold, caution, clock, dim, good};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show every rule and user command, in running order
    #[command(after_help = "Example:\n  maestro hooks list")]
    List(Format),
    /// Run an event's user commands on a sample payload
    #[command(after_help = "Example:\n  maestro hooks test pre_tool")]
    Test {
        /// Such as pre_tool, stop or workspace_create
        #[arg(value_parser = event)]
        event: On,
    },
    /// Show the latest failures of user commands
    #[command(after_help = "Example:\n  maestro hooks failures")]
    Failures(Format),
}

fn event(name: &str) -> Result<On, String> {
    On::named(name).map_err(|cause| {
        format!(
            "{cause}\nThe events are {}.",
            text::list(On::ALL.iter().map(|event| event.as_str()), On::ALL.len())
        )
    })
}

#[derive(Serialize)]
struct Link {
    event: String,
    name: String,
    priority: i64,
    source: String,
    command: Option<String>,
    matcher: Option<String>,
    #[serde(rename = "async")]
    is_async: bool,
}

fn rules<H: Handler>(config: &Config, event: &str) -> Vec<Link> {
    let link = |(name, priority): (&str, i64)| Link {
        event: event.to_owned(),
        name: name.to_owned(),
        priority,
        source: "built in".to_owned(),
        command: None,
        matcher: None,
        is_async: false,
    };
    rules_of::<H>(config).into_iter().map(link).collect()
}

pub(crate) fn run(cx: &Context, command: &Command) -> Result<()> {
    match command {
        Command::List(format) => list(cx, *format),
        Command::Test { event } => test(cx, *event),
        Command::Failures(format) => failures(cx, *format),
    }
}

fn every_command(cx: &Context) -> (Vec<UserCommand>, Vec<Problem>) {
    let ((mut commands, mut problems), (others, wrong)) =
        (with_stop_tables(cx, true), declared(cx));
    commands.extend(
        others
            .into_iter()
            .filter(|command| command.dialect == Dialect::Amux),
    );
    commands.sort_by_key(|command| std::cmp::Reverse(command.priority));
    problems.extend(wrong);
    (commands, problems)
}

fn list(cx: &Context, format: Format) -> Result<()> {
    let (config, (commands, problems)) = (&cx.config, every_command(cx));
    let mut links: Vec<Link> = [
        rules::<maestro_session_start::SessionStart>(config, "session_start"),
        rules::<maestro_user_prompt::UserPrompt>(config, "user_prompt"),
        rules::<maestro_pre_tool::PreTool>(config, "pre_tool"),
        rules::<maestro_post_tool::PostTool>(config, "post_tool"),
        rules::<maestro_track_file::TrackFile>(config, "track_file"),
        rules::<maestro_stop::Stop>(config, "stop"),
        rules::<maestro_session_end::SessionEnd>(config, "session_stop"),
    ]
    .into_iter()
    .flatten()
    .collect();
    links.extend(commands.iter().map(|command| Link {
        event: command.event.to_string(),
        name: command.label(),
        priority: command.priority,
        source: command.source.clone(),
        command: Some(command.command.clone()),
        matcher: command.matcher.clone(),
        is_async: is_detached(config, command),
    }));
    let events: Vec<String> = links.iter().map(|link| link.event.clone()).collect();
    links.sort_by_key(|link| {
        (
            events.iter().position(|event| *event == link.event),
            link.is_async,
            std::cmp::Reverse(link.priority),
        )
    });
    let problems: Vec<String> = config
        .problems
        .iter()
        .chain(&problems)
        .map(ToString::to_string)
        .collect();
    if format.json {
        say!("{}", json!({ "hooks": links, "problems": problems }));
        return Ok(());
    }
    for group in links.chunk_by(|a, b| a.event == b.event) {
        say!("{}", bold(&group[0].event));
        for link in group {
            let notes = link
                .matcher
                .iter()
                .map(|matcher| format!("on {matcher}"))
                .chain(link.is_async.then(|| "async".to_owned()))
                .chain([link.source.clone()]);
            say!(
                "  {:>4}  {:<24} {}",
                link.priority,
                link.name,
                dim(text::list(notes, 3))
            );
        }
    }
    for problem in problems {
        say!("{} {problem}", crate::ui::output::warn("warning:"));
    }
    Ok(())
}

/// An occasion as the event might bring it, in this checkout.
pub(crate) fn sample(cx: &Context, event: On, tool: &str) -> Occasion {
    let agent = Agent {
        id: AgentId::new("sample"),
        name: "a0".to_owned(),
        task: "A sample task".to_owned(),
        ..Agent::default()
    };
    let payload =
        json!({ "session_id": agent.id, "cwd": cx.checkout.root, "transcript_path": null });
    let occasion = Occasion::new(cx, event, &cx.checkout, Some(&agent), payload);
    let file = cx.checkout.root.join("sample.txt");
    let (input, files) = match tool {
        "Bash" => (json!({ "command": "echo sample" }), Vec::new()),
        _ => (
            json!({ "file_path": file, "content": "sample\n" }),
            vec![file],
        ),
    };
    match event {
        On::PreTool | On::PostTool => {
            let name = if event == On::PreTool {
                "PreToolUse"
            } else {
                "PostToolUse"
            };
            occasion
                .with("hook_event_name", name.into())
                .with("tool_name", tool.into())
                .with_tool(vec![tool.to_owned()], &input, &files, false)
        }
        On::UserPrompt => occasion
            .with("hook_event_name", "UserPromptSubmit".into())
            .with("prompt", "A sample task".into()),
        _ => occasion,
    }
}

fn test(cx: &Context, event: On) -> Result<()> {
    let (mut commands, problems) = every_command(cx);
    cx.config
        .problems
        .iter()
        .chain(&problems)
        .for_each(|problem| caution(&problem.to_string()));
    commands.retain(|command| command.event == event);
    if commands.is_empty() {
        say!("No command runs on {event}.");
    }
    let (stop, mut failed) = (crate::signals::catch()?, 0);
    for mut command in commands {
        // Each gets a call that it would match.
        let named = command.matcher.take().unwrap_or_default();
        let tool = named
            .split(['|', ','])
            .find(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'));
        let tool = tool.unwrap_or(if std::mem::take(&mut command.paths).is_empty() {
            "Bash"
        } else {
            "Write"
        });
        command.paths.clear();
        let mut lines = Vec::new();
        let ending = run_list(
            cx,
            &[command],
            &sample(cx, event, tool),
            &stop,
            |command, executed, reply| {
                let verdict = match reply {
                    Reply::Failed(cause) | Reply::Unheeded(cause) => {
                        failed += 1;
                        bad(text::plain(cause))
                    }
                    Reply::Block(reason) | Reply::Halt(reason) => {
                        format!("blocks: {}", text::excerpt(reason, 200))
                    }
                    Reply::Replace(input) => {
                        format!(
                            "replaces the input with {}",
                            text::excerpt(&input.to_string(), 200)
                        )
                    }
                    _ => good("ok"),
                };
                lines.push(format!(
                    "{} {}: {verdict}",
                    bold(command.label()),
                    dim(format!("({})", text::plain(&command.source)))
                ));
                lines.extend(
                    text::plain_lines(&executed.stdout)
                        .lines()
                        .map(|line| format!("  {line}")),
                );
                executed.stderr.lines().for_each(aside);
            },
        );
        say!("{}", lines.join("\n"));
        if matches!(ending, Some(Reply::Failed(_))) {
            break;
        }
    }
    ensure!(
        failed == 0,
        "{} did not succeed",
        text::count(failed, "command")
    );
    Ok(())
}

fn failures(cx: &Context, format: Format) -> Result<()> {
    let entries = cx
        .store
        .entries(50, |entry| entry.event == Logged::Command)?;
    if format.json {
        let failures: Vec<_> = entries
            .iter()
            .map(
                |entry| json!({ "time": entry.time.rfc3339(), "agent": entry.agent, "detail": entry.detail }),
            )
            .collect();
        say!("{}", json!({ "failures": failures }));
        return Ok(());
    }
    if entries.is_empty() {
        say!("No user command has failed.");
    }
    for entry in entries {
        say!("{} {}", dim(clock(entry.time)), text::plain(&entry.detail));
    }
    Ok(())
}
