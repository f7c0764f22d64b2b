//! The commands and their arguments.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Parser, Subcommand};

use crate::caller::{self, Acting};
use crate::{config, doctor, guard, install, jobs, log, release, status};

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
    Status(Format),
    /// Show the journal
    #[command(after_help = "Example:\n  maestro log src/main.rs --follow")]
    Log(log::Options),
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
    /// Lay out both plugins
    #[command(after_help = "Example:\n  maestro install --dir ~/maestro-plugins")]
    Install(install::Options),
    #[command(hide = true)]
    Detach {
        #[arg(allow_hyphen_values = true)]
        args: Vec<String>,
    },
    #[command(hide = true, subcommand)]
    Job(jobs::Job),
}

impl Cli {
    pub(crate) fn run(self) -> Result<()> {
        let here = caller::context;
        match self.command {
            Command::Status(format) => status::show(&here()?, format),
            Command::Log(options) => log::show(&here()?, &options),
            Command::Release { paths, acting } => release::release(&here()?, &acting, &paths),
            Command::Explain { command, acting, format } => guard::explain(&command, &acting, format),
            Command::Allow { id } => guard::allow(&here()?, &id),
            Command::Detach { args } => Ok(maestro_core::process::start_job(&args)?),
            Command::Job(job) => job.run(&here()?),
            Command::Config(format) => config::show(format),
            Command::Trust { yes } => config::trust(yes),
            Command::Doctor(options) => doctor::run(&options),
            Command::Install(options) => install::install(&options),
        }
    }
}
