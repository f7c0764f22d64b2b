//! What a command line will do, read from its syntax. Nothing is run and nothing is kept: all that
//! is known of the machine comes through [`World`].
//!
//! To teach it a program, add a line to the table in `interpreter/programs/mod.rs`.

mod effect;
mod interpreter;
mod patch;
mod quoting;
mod syntax;
mod world;

pub use effect::{Analysis, Effect, GitOp, How, Staging, Step};
pub use patch::{Chunk, FilePatch, apply_chunks, parse_patch};
pub use quoting::{Quoting, quoting};
pub use syntax::Unreadable;
pub use world::{FileKind, World};

const SIZE_LIMIT: usize = 1 << 20;

/// The effects of running `command` in `cwd`. Branches that may run count as run.
pub fn analyse(
    command: &str,
    cwd: &std::path::Path,
    world: &dyn World,
) -> Result<Analysis, Unreadable> {
    if command.len() > SIZE_LIMIT {
        return Err(Unreadable::TooLong);
    }
    Ok(interpreter::Shell::new(world, cwd).finish(&syntax::parse(command)?))
}

#[cfg(test)]
mod tests;
