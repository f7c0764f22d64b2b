//! The commands and their arguments.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use maestro_core::Role;
use maestro_work::LostWorkPolicy;

use crate::caller::{AgentOption, dry_context, readable_context, writable_context};
use crate::commands::{
    blame, branch, commit, config, diff, dispatch, doctor, gc, guard, history, hooks, init, log,
    messages, metrics, refusals, release, restore, run, session, status, sync, take_back, trial,
    trust, workspace,
};
use crate::install;
use crate::ui::Format;

/// Keeps coding agents in one repository from losing or committing each other's work.
#[derive(Parser)]
#[command(name = "maestro", version, after_help = "Example:\n  maestro status")]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show who is here, doing what, holding what, and waiting on whom
    #[command(after_help = "Example:\n  maestro status --json")]
    Status(status::Options),
    /// Print one short line for a host's status bar
    #[command(after_help = "Example:\n  maestro statusline")]
    Statusline,
    /// Show what has happened
    #[command(after_help = "Example:\n  maestro log src/main.rs --follow")]
    Log(log::Options),
    /// Show an agent's uncommitted lines; in a terminal, everyone's
    #[command(after_help = "Example:\n  maestro diff --agent a3 src")]
    Diff(diff::Options),
    /// Show who wrote each uncommitted line of a file
    #[command(after_help = "Example:\n  maestro blame src/main.rs")]
    Blame {
        /// The file
        path: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Commit your lines and nobody else's
    #[command(after_help = "Example:\n  maestro commit -m 'Add a total to the cart'")]
    Commit(commit::Options),
    /// Run a command on your lines and nobody else's
    #[command(after_help = "Example:\n  maestro try -- cargo test")]
    Try(trial::Options),
    /// Send your commits to a branch of your own; HEAD and the files stay
    #[command(after_help = "Example:\n  maestro branch fix-total")]
    Branch(branch::Options),
    /// Pull under everyone's uncommitted lines
    #[command(after_help = "Example:\n  maestro sync --rebase")]
    Sync(sync::Options),
    /// Take one author's lines out of the working tree
    #[command(after_help = "Example:\n  maestro discard src --agent a3")]
    Discard(take_back::DiscardOptions),
    /// Take back an agent's last turn that changed files
    #[command(after_help = "Example:\n  maestro undo --agent a3")]
    Undo {
        /// So many turns
        #[arg(long, value_name = "N", default_value = "1")]
        turns: NonZeroUsize,
        #[command(flatten)]
        agent: AgentOption,
    },
    /// List the saved versions, the latest first
    #[command(after_help = "Example:\n  maestro history src/main.rs")]
    History(history::Options),
    /// Bring back uncommitted work that was lost
    #[command(after_help = "Example:\n  maestro restore --agent a3")]
    Restore(restore::Options),
    /// Send a message to another agent
    #[command(after_help = "Example:\n  maestro send a3 'I am renaming Cart::total'")]
    Send {
        /// An agent, or `all`
        #[arg(value_name = "AGENT")]
        to: String,
        /// The message
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[arg(hide = true)]
        more: Vec<String>,
        #[command(flatten)]
        agent: AgentOption,
    },
    /// Show your messages, and whether those that you sent have been delivered
    #[command(after_help = "Example:\n  maestro inbox")]
    Inbox {
        #[command(flatten)]
        agent: AgentOption,
        #[command(flatten)]
        format: Format,
    },
    /// Take over the uncommitted work of an agent that has ended
    #[command(after_help = "Example:\n  maestro adopt a2")]
    Adopt {
        /// The agent that left the work
        #[arg(value_name = "AGENT")]
        from: String,
        #[command(flatten)]
        agent: AgentOption,
    },
    /// Prune old versions and journal
    #[command(after_help = "Example:\n  maestro gc")]
    Gc {
        /// Also give up work that vanished and was never restored
        #[arg(long)]
        lost: bool,
    },
    /// Give up protection of your files, or only of these
    #[command(after_help = "Example:\n  maestro release src/main.rs --agent a3")]
    Release {
        /// Files or folders
        paths: Vec<PathBuf>,
        #[command(flatten)]
        agent: AgentOption,
    },
    /// Show what the guard would say of a shell command, and why, without running it
    #[command(after_help = "Example:\n  maestro explain 'git reset --hard'")]
    Explain {
        /// The command line, in quotes
        command: String,
        #[command(flatten)]
        agent: AgentOption,
        #[command(flatten)]
        format: Format,
    },
    /// List the refusals that wait, or let one through, once
    #[command(after_help = "Example:\n  maestro allow 3fa81c07")]
    Allow {
        /// The refusal's id
        id: Option<String>,
    },
    /// Create, list and remove checkouts for agents
    #[command(subcommand, after_help = "Example:\n  maestro workspace create parser")]
    Workspace(workspace::Command),
    /// Plan, start, follow and land parallel runs
    #[command(subcommand, after_help = "Example:\n  maestro run start plan.toml")]
    Run(run::Command),
    /// As a run's worker, say how far you are
    #[command(after_help = "Example:\n  maestro progress 80 testing")]
    Progress {
        /// From 0 to 100
        #[arg(value_parser = clap::value_parser!(u8).range(0..=100))]
        percent: u8,
        /// What you are doing, in a word or two
        phase: Vec<String>,
    },
    /// List and try the rules and your own commands
    #[command(subcommand, after_help = "Example:\n  maestro hooks list")]
    Hooks(hooks::Command),
    /// Put a host's event to a Maestro server's own rules
    #[command(
        subcommand,
        after_help = "Example:\n  maestro hook dispatch Stop <event.json"
    )]
    Hook(dispatch::Command),

    /// Report a session to a Maestro server
    #[command(subcommand, after_help = "Example:\n  maestro session register")]
    Session(session::Command),
    /// Record a changed file, and report it to a Maestro server
    #[command(after_help = "Example:\n  maestro track-file src/main.rs")]
    TrackFile {
        /// The file
        path: PathBuf,
        #[command(flatten)]
        agent: AgentOption,
    },
    /// Run a worker's session from a manifest
    #[command(
        subcommand,
        after_help = "Example:\n  maestro worker init --manifest task.json"
    )]
    Worker(init::Init),
    /// Run an orchestrator's session from a manifest
    #[command(
        subcommand,
        after_help = "Example:\n  maestro orchestrator init --manifest plan.json"
    )]
    Orchestrator(init::Init),
    /// Show every setting, and where it comes from
    #[command(after_help = "Example:\n  maestro config")]
    Config(Format),
    /// Approve the project's configuration, exactly as it is now
    #[command(after_help = "Example:\n  maestro trust")]
    Trust(trust::Options),
    /// Prove that the hooks load and fire
    #[command(after_help = "Example:\n  maestro doctor")]
    Doctor(doctor::Options),
    /// Lay out both plugins, and register the worker plugin with a host
    #[command(after_help = "Example:\n  maestro install --host codex")]
    Install(install::Options),
    /// Take the plugins out of the hosts; saved versions stay
    #[command(after_help = "Example:\n  maestro uninstall")]
    Uninstall {
        /// Only out of this host
        #[arg(long, value_parser = install::host_parser())]
        host: Option<maestro_core::Host>,
    },
    /// Show latency, decisions and errors for each hook and rule
    #[command(after_help = "Example:\n  maestro metrics --prometheus")]
    Metrics(metrics::Options),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(maestro completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub(crate) fn run(self) -> Result<()> {
        match self.command {
            Command::Status(options) => status::show(&readable_context()?, &options),
            Command::Statusline => status::line::show(),
            Command::Log(options) => log::show(&readable_context()?, &options),
            Command::Diff(options) => diff::show(&readable_context()?, &options),
            Command::Blame { path, format } => blame::show(&readable_context()?, &path, format),
            Command::Commit(options) => commit::run(&writable_context()?, &options),
            Command::Try(options) => trial::run(&writable_context()?, &options),
            Command::Branch(options) => branch::run(&writable_context()?, &options),
            Command::Sync(options) => sync::run(&writable_context()?, &options),
            Command::Discard(options) => take_back::discard(&writable_context()?, &options),
            Command::Undo { turns, agent } => take_back::undo(&writable_context()?, &agent, turns),
            Command::History(options) => history::show(&readable_context()?, &options),
            Command::Restore(options) => restore::run(&writable_context()?, &options),
            Command::Send {
                to,
                text,
                more,
                agent,
            } => {
                let text = [vec![text], more].concat().join(" ");
                messages::send(&readable_context()?, &agent, to, text)
            }
            Command::Inbox { agent, format } => {
                messages::inbox(&readable_context()?, &agent, format)
            }
            Command::Adopt { from, agent } => release::adopt(&writable_context()?, &agent, &from),
            Command::Gc { lost: true } => gc::run(&writable_context()?, LostWorkPolicy::GiveUp),
            Command::Gc { lost: false } => gc::run(&writable_context()?, LostWorkPolicy::Keep),
            Command::Release { paths, agent } => {
                release::release(&writable_context()?, &agent, &paths)
            }
            Command::Explain {
                command,
                agent,
                format,
            } => guard::explain(&command, &agent, format),
            Command::Allow { id: None } => refusals::show_waiting(&readable_context()?),
            Command::Allow { id: Some(id) } => refusals::allow(&writable_context()?, &id),
            Command::Workspace(command) => workspace::run(&command),
            Command::Run(command) => run::run(&command),
            Command::Progress { percent, phase } => {
                run::progress(&readable_context()?, percent, &phase)
            }
            Command::Hooks(command) => hooks::run(&readable_context()?, &command),
            Command::Session(command) => session::run(&command),
            Command::Hook(command) => dispatch::run(&command),
            Command::TrackFile { path, agent } => {
                session::track_file(&writable_context()?, &agent, &path)
            }
            Command::Worker(command) => init::run(Role::Worker, &command),
            Command::Orchestrator(command) => init::run(Role::Orchestrator, &command),
            Command::Config(format) => config::show(format),
            Command::Trust(options) => trust::run(&dry_context()?, &options),
            Command::Doctor(options) => doctor::run(&options),
            Command::Install(options) => install::install(&options),
            Command::Uninstall { host } => install::uninstall(host),
            Command::Metrics(options) => metrics::show(&readable_context()?, &options),
            Command::Completions { shell } => Self::print_completions(shell),
        }
    }

    fn print_completions(shell: clap_complete::Shell) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Self::command(), "maestro", &mut script);
        Ok(std::io::stdout().write_all(&script)?)
    }
}
