//! The errors of this crate. Each names its cause and a remedy.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::host::Host;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}; {}", path.display(), remedy(cause))]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },

    #[error(
        "{} stayed locked by another process; if this lasts, end the maestro process that is \
         frozen",
        .0.display()
    )]
    Busy(PathBuf),

    #[error(
        "{} holds state of format {found}, newer than this release reads, and was left \
         untouched; upgrade maestro",
        path.display()
    )]
    NewerFormat { path: PathBuf, found: u32 },

    #[error(
        "{} is damaged or missing; `maestro doctor --fix` sets damaged files aside",
        .0.display()
    )]
    Damaged(PathBuf),

    #[error("there is no folder for state outside a repository; set HOME or XDG_STATE_HOME")]
    NoHome,

    #[error("no run was started: {0}")]
    Plan(String),

    #[error("there is no run `{0}` here; `maestro run status` lists them")]
    NoRun(String),

    #[error("`{0}` is not on PATH; install it with `npm install -g {package}`", package = .0.package())]
    NoHost(Host),

    #[error("there is no agent `{0}` here; `maestro status` lists them")]
    NoAgent(String),

    #[error("`{0}` could be {1}; use one of those names")]
    WhichAgent(String, String),
}

fn remedy(cause: &io::Error) -> &'static str {
    match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some disk space"
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "check that this user may read and write there"
        }
        ErrorKind::NotFound => "check that it exists",
        _ => "check the path, or run `maestro doctor`",
    }
}

/// Adds context to an I/O error.
pub trait IoContext<T> {
    /// Names what was attempted, such as `read`, and on which path.
    fn at(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io {
            action,
            path: path.to_owned(),
            cause,
        })
    }
}
