//! Works out what a command line will do, from its syntax. Nothing is run and nothing is kept: all
//! that is known of the machine comes through [`World`].
//!
//! To teach it a program, add a line to the table in `interpreter/programs/mod.rs`.

mod conditions;
mod effect;
mod inline_script;
mod interpreter;
mod outline;
mod patch;
mod quoting;
mod released;
mod rewrite;
mod syntax;
mod unified_diff;
mod unknown;
mod world;

use std::path::Path;

pub use conditions::{Condition, Conditions};
pub use effect::{Analysis, Effect, GitOp, Staging, Step, Victim, WriteKind};
pub use interpreter::{Args, GitCall, is_known_program, is_unnamed, sed_as_filter};
pub use outline::Outline;
pub use patch::{Chunk, FilePatch, apply_chunks, parse_patch};
pub use quoting::Quoting;
pub use released::*;
pub use rewrite::Rewrite;
pub use syntax::{ParseError, SimpleCommand, Span};
pub use unknown::is_known;
pub use world::{FileKind, World};

/// Returns the effects of running `command` in `cwd`. Branches that may run count as run.
pub fn analyse(command: &str, cwd: &Path, world: &dyn World) -> Result<Analysis, ParseError> {
    let script = syntax::parse(command)?;
    Ok(interpreter::Shell::new(world, cwd).analyse(&script.root))
}

#[cfg(test)]
mod tests;
