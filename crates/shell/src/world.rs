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

    /// Without following a link at the end of the path, unless that ends in `/.`.
    fn kind(&self, path: &Path) -> Option<FileKind>;

    fn list(&self, folder: &Path) -> Vec<(String, FileKind)>;

    /// The path without `..` and without symbolic links.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// The output of a git command that only lists things. Asked only when an effect depends on it.
    fn git_output(&self, folder: &Path, args: &[String]) -> Option<String>;
}
