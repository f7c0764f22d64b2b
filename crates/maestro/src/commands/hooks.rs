//! `maestro hooks`.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use clap::Subcommand;
use maestro_commands::{CommandEvent, CommandList, Reply, run_list};
use maestro_core::{Config, Context, EntryKind, On, UserCommand, text};
use maestro_protocol::chain::{Handler, active_rules, is_detached};
use serde::Serialize;
use serde_json::json;

use crate::signals;
use crate::ui::columns::pad;
use crate::ui::style::{bad, bold, dim, good, warning};
use crate::ui::{self, Format, clock};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show every rule and user command, in running order
    #[command(after_help = "Example:\n  maestro hooks list")]
    List(Format),
    /// Run an event's user commands on a sample payload
    #[command(after_help = "Example:\n  maestro hooks test pre_tool")]
    Test {
        /// Such as pre_tool, stop or workspace_create
        #[arg(value_parser = parse_event)]
        event: On,
    },
    /// Show the latest failures of user commands
    #[command(after_help = "Example:\n  maestro hooks failures")]
    Failures(Format),
}

fn parse_event(name: &str) -> Result<On, String> {
    let names = text::list(On::ALL.iter().map(|event| event.as_str()), On::ALL.len());
    On::named(name).map_err(|cause| format!("{cause}\nThe events are {names}."))
}

pub(crate) fn run(cx: &Context, command: &Command) -> Result<()> {
    match command {
        Command::List(format) => list(cx, *format),
        Command::Test { event } => test(cx, *event),
        Command::Failures(format) => failures(cx, *format),
    }
}

/// A rule or a user command.
#[derive(Serialize)]
struct Row {
    event: String,
    name: String,
    priority: i64,
    source: String,
    command: Option<String>,
    matcher: Option<String>,
    #[serde(rename = "async")]
    is_async: bool,
}

fn rule_rows<H: Handler>(config: &Config, event: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    for rule in active_rules::<H>(config) {
        rows.push(Row {
            event: event.to_owned(),
            name: rule.name.to_owned(),
            priority: rule.priority,
            source: "built in".to_owned(),
            command: None,
            matcher: None,
            is_async: false,
        });
    }
    rows
}

/// Returns the rules and the commands by event, each event's in running order.
fn all_rows(config: &Config, commands: &[UserCommand]) -> Vec<Row> {
    let mut rows = rule_rows::<maestro_session_start::SessionStart>(config, "session_start");
    rows.extend(rule_rows::<maestro_user_prompt::UserPrompt>(
        config,
        "user_prompt",
    ));
    rows.extend(rule_rows::<maestro_pre_tool::PreTool>(config, "pre_tool"));
    rows.extend(rule_rows::<maestro_post_tool::PostTool>(
        config,
        "post_tool",
    ));
    rows.extend(rule_rows::<maestro_track_file::TrackFile>(
        config,
        "track_file",
    ));
    rows.extend(rule_rows::<maestro_stop::Stop>(config, "stop"));
    rows.extend(rule_rows::<maestro_session_end::SessionEnd>(
        config,
        "session_stop",
    ));
    for command in commands {
        rows.push(Row {
            event: command.event.to_string(),
            name: command.label(),
            priority: command.priority,
            source: command.source.clone(),
            command: Some(command.command.clone()),
            matcher: command.matcher.clone(),
            is_async: is_detached(config, command),
        });
    }

    let events: Vec<String> = rows.iter().map(|row| row.event.clone()).collect();
    rows.sort_by_key(|row| {
        let event_order = events.iter().position(|event| *event == row.event);
        (event_order, row.is_async, Reverse(row.priority))
    });
    rows
}

fn list(cx: &Context, format: Format) -> Result<()> {
    let list = CommandList::all(cx);
    let rows = all_rows(&cx.config, &list.commands);
    let problems: Vec<String> = cx
        .config
        .problems
        .iter()
        .chain(&list.problems)
        .map(ToString::to_string)
        .collect();
    if format.json {
        say!("{}", json!({ "hooks": rows, "problems": problems }));
        return Ok(());
    }

    for group in rows.chunk_by(|a, b| a.event == b.event) {
        say!("{}", bold(&group[0].event));
        for row in group {
            let mut notes = Vec::new();
            if let Some(matcher) = &row.matcher {
                notes.push(format!("on {matcher}"));
            }
            if row.is_async {
                notes.push("async".to_owned());
            }
            notes.push(row.source.clone());
            say!(
                "  {:>4}  {} {}",
                row.priority,
                pad(&row.name, 24),
                dim(text::list(notes, 3))
            );
        }
    }
    for problem in problems {
        say!("{} {problem}", warning("warning:"));
    }
    Ok(())
}

fn test(cx: &Context, event: On) -> Result<()> {
    let CommandList {
        mut commands,
        problems,
    } = CommandList::all(cx);
    for problem in cx.config.problems.iter().chain(&problems) {
        ui::warn(&problem.to_string());
    }
    commands.retain(|command| command.event == event);
    if commands.is_empty() {
        say!("No command runs on {event}.");
    }

    let should_stop = signals::catch()?;
    let mut failed = 0;
    for mut command in commands {
        // Each command gets a call of the kind that it is for, and runs whatever its filters say.
        let sample = CommandEvent::sample(cx, event, sample_tool(&command));
        command.matcher = None;
        command.paths.clear();

        let mut lines = Vec::new();
        let last_reply = run_list(
            cx,
            &[command],
            &sample,
            &should_stop,
            |command, output, reply| {
                if matches!(reply, Reply::Failed(_) | Reply::Unheeded(_)) {
                    failed += 1;
                }
                let source = dim(format!("({})", text::plain(&command.source)));
                lines.push(format!(
                    "{} {source}: {}",
                    bold(command.label()),
                    describe_reply(reply)
                ));
                lines.extend(
                    text::plain_lines(&output.stdout)
                        .lines()
                        .map(|line| format!("  {line}")),
                );
                for line in output.stderr.lines() {
                    ui::note(line);
                }
            },
        );
        say!("{}", lines.join("\n"));

        if let Some(Reply::Failed(_)) = last_reply {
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

/// Returns the first tool that the command's matcher names, or else a likely one.
fn sample_tool(command: &UserCommand) -> &str {
    let is_plain_name =
        |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let mut alternatives = command
        .matcher
        .as_deref()
        .unwrap_or_default()
        .split(['|', ',']);
    match alternatives.find(is_plain_name) {
        Some(tool) => tool,
        None if command.paths.is_empty() => "Bash",
        None => "Write",
    }
}

fn describe_reply(reply: &Reply) -> String {
    match reply {
        Reply::Failed(cause) | Reply::Unheeded(cause) => bad(text::plain(cause)),
        Reply::Block(reason) | Reply::Halt(reason) => {
            format!("blocks: {}", text::excerpt(reason, 200))
        }
        Reply::Replace(input) => format!(
            "replaces the input with {}",
            text::excerpt(&input.to_string(), 200)
        ),
        _ => good("ok"),
    }
}

fn failures(cx: &Context, format: Format) -> Result<()> {
    let entries = cx
        .store
        .entries(50, |entry| entry.event == EntryKind::Command)?;
    if format.json {
        let mut rows = Vec::new();
        for entry in entries {
            let time = entry.time.rfc3339();
            rows.push(json!({ "time": time, "agent": entry.agent, "detail": entry.detail }));
        }
        say!("{}", json!({ "failures": rows }));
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
