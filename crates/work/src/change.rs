//! What a tool call is about to do to one file.

use std::path::{Path, PathBuf};

use maestro_core::fs;
use maestro_shell::{Chunk, FilePatch, apply_chunks};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Patch(Vec<Chunk>),
    /// Replaces the file with this text.
    Write(String),
    Replace(Vec<Replacement>),
    /// Changes it in a way that cannot be foreseen, but starts from what is there.
    InPlace,
    /// Keeps every line: appends, or changes only the mode or the time.
    Append,
    /// Replaces it with a program's output.
    Output,
    /// Replaces it with something else that cannot be foreseen.
    Overwrite,
    Remove,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}

impl Change {
    /// What a patch does, once for each file. A file that is moved is read now.
    pub fn of_patch(folder: &Path, files: &[FilePatch]) -> Vec<(PathBuf, Self)> {
        let mut changes: Vec<(PathBuf, Self)> = Vec::new();
        for file in files {
            let (path, change) = match file {
                FilePatch::Add(path, text) => (fs::resolve(&folder.join(path)), Self::Write(text.clone())),
                FilePatch::Delete(path) => (fs::resolve_parent(&folder.join(path)), Self::Remove),
                FilePatch::Update { path, chunks, .. } => {
                    (fs::resolve(&folder.join(path)), Self::Patch(chunks.clone()))
                }
            };
            let earlier =
                changes.iter().position(|(other, _)| *other == path).map(|index| changes.remove(index).1);
            let moved = if let FilePatch::Update { to: Some(to), .. } = file {
                Some(fs::resolve(&folder.join(to))).filter(|to| *to != path)
            } else {
                None
            };
            if moved.is_none() && (earlier.is_none() || change.is_wholesale()) {
                changes.push((path, change));
                continue;
            }
            let before = std::fs::read(&path)
                .ok()
                .and_then(|bytes| earlier.map_or(Some(bytes.clone()), |earlier| earlier.result(&bytes)));
            let after = before
                .and_then(|before| String::from_utf8(change.result(&before)?).ok())
                .map_or(Self::Overwrite, Self::Write);
            changes.retain(|(other, _)| Some(other) != moved.as_ref());
            changes.extend(moved.is_some().then(|| (path.clone(), Self::Remove)));
            changes.push((moved.unwrap_or(path), after));
        }
        changes
    }

    /// Whether it disregards what is in the file, and so can drop lines that its author never saw.
    pub fn is_wholesale(&self) -> bool {
        matches!(self, Self::Write(_) | Self::Output | Self::Overwrite | Self::Remove)
    }

    /// The content that it will leave, if that can be known.
    pub fn result(&self, current: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Write(text) => Some(text.clone().into_bytes()),
            Self::Patch(chunks) => {
                apply_chunks(chunks, std::str::from_utf8(current).ok()?).map(String::into_bytes)
            }
            Self::Replace(replacements) => {
                let start = String::from_utf8(current.to_vec()).ok()?;
                replacements.iter().try_fold(start, |text, one| one.apply(&text)).map(String::into_bytes)
            }
            Self::InPlace | Self::Append | Self::Output | Self::Overwrite | Self::Remove => None,
        }
    }
}

impl Replacement {
    fn apply(&self, text: &str) -> Option<String> {
        if self.old.is_empty() {
            return text.trim().is_empty().then(|| self.new.clone());
        }
        let replace = |old: &str, new: &str| {
            text.contains(old).then(|| text.replacen(old, new, if self.all { usize::MAX } else { 1 }))
        };
        // The edit tool shows a CRLF file with plain newlines, and converts back.
        let crlf = |part: &str| part.replace("\r\n", "\n").replace('\n', "\r\n");
        let converted = text.contains("\r\n").then(|| replace(&crlf(&self.old), &crlf(&self.new)));
        converted.flatten().or_else(|| replace(&self.old, &self.new))
    }
}
