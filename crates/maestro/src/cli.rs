//! The commands and their arguments.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, CommandFactory, Parser, Subcommand};
use maestro_core::{Context, Env, Role};

use crate::caller::{self, Acting};
use crate::{
    commands::authorship, commands::config, commands::doctor, commands::guard, commands::hooks,
    commands::init, commands::log, commands::messages, commands::release, commands::run,
    commands::session, commands::status, commands::trust, commands::versions, commands::workspace,
    install,
};

/// Keeps coding agents in one repository from losing or committing each other's work.
#[derive(Parser)]
#[command(name = "maestro", version, after_help = "Example:\n  maestro status")]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct Format {
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show who is here, doing what, holding what, and waiting on whom
    #[command(after_help = "Example:\n  maestro status --json")]
    Status {
        /// Keep a live view open; when piped, print once
        #[arg(long, short, conflicts_with = "json")]
        watch: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print one short line for a host's status bar
    #[command(after_help = "Example:\n  maestro statusline")]
    Statusline,
    /// Show the journal
    #[command(after_help = "Example:\n  maestro log src/main.rs --follow")]
    Log(log::Options),
    /// Show an agent's uncommitted lines; in a terminal, everyone's
    #[command(after_help = "Example:\n  maestro diff --agent a3 src")]
    Diff(authorship::DiffOptions),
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
    Commit(authorship::CommitOptions),
    /// List the saved versions, the latest first
    #[command(after_help = "Example:\n  maestro history src/main.rs")]
    History(versions::HistoryOptions),
    /// Bring back uncommitted work that was lost
    #[command(after_help = "Example:\n  maestro restore --agent a3")]
    Restore(versions::RestoreOptions),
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
        acting: Acting,
    },
    /// Show your messages, and whether those that you sent have been delivered
    #[command(after_help = "Example:\n  maestro inbox")]
    Inbox {
        #[command(flatten)]
        acting: Acting,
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
        acting: Acting,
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
        acting: Acting,
    },
    /// Show what the guard would say of a shell command, and why, without running it
    #[command(after_help = "Example:\n  maestro explain 'git reset --hard'")]
    Explain {
        /// The command line, in quotes
        command: String,
        #[command(flatten)]
        acting: Acting,
        #[command(flatten)]
        format: Format,
    },
    /// Let one refused call through, once
    #[command(after_help = "Example:\n  maestro allow 3fa81c07")]
    Allow {
        /// The id at the end of the refusal
        id: String,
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
    /// Report a session to a Maestro server
    #[command(subcommand, after_help = "Example:\n  maestro session register")]
    Session(session::Command),
    /// Record a changed file, and report it to a Maestro server
    #[command(after_help = "Example:\n  maestro track-file src/main.rs")]
    TrackFile {
        /// The file
        path: PathBuf,
        #[command(flatten)]
        acting: Acting,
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
    Trust {
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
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
    Metrics(crate::commands::metrics::Options),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(maestro completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub(crate) fn run(self) -> Result<()> {
        let (here, to_read) = (caller::context, caller::context_to_read);
        match self.command {
            Command::Status { watch, format } => status::show(&to_read()?, watch, format),
            Command::Statusline => status::line::show(),
            Command::Metrics(options) => crate::commands::metrics::show(&to_read()?, &options),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "maestro", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
            Command::Diff(options) => authorship::diff(&to_read()?, &options),
            Command::Blame { path, format } => authorship::blame(&to_read()?, &path, format),
            Command::Commit(options) => authorship::commit(&here()?, &options),
            Command::History(options) => versions::history(&to_read()?, &options),
            Command::Restore(options) => versions::restore(&here()?, &options),
            Command::Gc { lost } => versions::gc(&here()?, lost),
            Command::Send {
                to,
                text,
                more,
                acting,
            } => messages::send(&to_read()?, &acting, to, &[vec![text], more].concat()),
            Command::Inbox { acting, format } => messages::inbox(&to_read()?, &acting, format),
            Command::Adopt { from, acting } => release::adopt(&here()?, &acting, &from),
            Command::Session(command) => session::run(&here()?, &command),
            Command::TrackFile { path, acting } => session::track_file(&here()?, &acting, &path),
            Command::Worker(command) => init::run(Role::Worker, &command),
            Command::Orchestrator(command) => init::run(Role::Orchestrator, &command),
            Command::Log(options) => log::show(&to_read()?, &options),
            Command::Release { paths, acting } => release::release(&here()?, &acting, &paths),
            Command::Explain {
                command,
                acting,
                format,
            } => guard::explain(&command, &acting, format),
            Command::Allow { id } => guard::allow(&here()?, &id),

            Command::Config(format) => config::show(format),
            Command::Trust { yes } => {
                trust::trust(&Context::dry(Env::capture(), &caller::folder()?)?, yes)
            }
            Command::Run(command) => run::run(&command),
            Command::Progress { percent, phase } => run::progress(&to_read()?, percent, &phase),
            Command::Hooks(command) => hooks::run(&to_read()?, &command),
            Command::Workspace(command) => workspace::run(&command),
            Command::Doctor(options) => doctor::run(&options),
            Command::Uninstall { host } => install::uninstall(host),
            Command::Install(options) => install::install(&options),
        }
    }
}
