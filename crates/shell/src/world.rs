//! The questions that an analysis may ask about the machine.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Folder,
    Link,
}

/// The machine as the command will find it. Every question is free of side effects.
pub trait World {
    fn variable(&self, name: &str) -> Option<String>;

    /// Whether the command may have this variable although [`Self::variable`] does not know it.
    fn may_hide_variable(&self, _name: &str) -> bool {
        false
    }

    /// Returns what is at `path`. A link at its end is not followed, unless the path ends in `/.`.
    fn kind(&self, path: &Path) -> Option<FileKind>;

    fn list(&self, folder: &Path) -> Vec<(String, FileKind)>;

    /// Returns the text of a file, such as a patch or a list of operands.
    fn read(&self, _file: &Path) -> Option<String> {
        None
    }

    /// Returns the path without `..` and without symbolic links.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// Like [`Self::resolve`], but a link at the very end stays itself.
    fn resolve_parent(&self, path: &Path) -> PathBuf {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => self.resolve(parent).join(name),
            _ => self.resolve(path),
        }
    }

    /// Runs a git command that only lists things. Called only when an effect depends on the list.
    fn git_output(&self, folder: &Path, args: &[String]) -> Option<String>;

    /// Runs a program that only lists files or processes. Called only when an effect depends on
    /// them.
    fn listing_output(&self, _folder: &Path, _command: &[String]) -> Option<String> {
        None
    }

    /// Returns the roots of the submodules of the checkout around a folder, nested ones too.
    fn submodules(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}
