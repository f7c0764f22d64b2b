//! What a tool call is about to do to one file.

use std::borrow::Cow;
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
                FilePatch::Add(path, text) => {
                    (fs::resolve(&folder.join(path)), Self::Write(text.clone()))
                }
                FilePatch::Delete(path) => (fs::resolve_parent(&folder.join(path)), Self::Remove),
                FilePatch::Update { path, chunks, .. } => {
                    (fs::resolve(&folder.join(path)), Self::Patch(chunks.clone()))
                }
            };
            let earlier = changes
                .iter()
                .position(|(other, _)| *other == path)
                .map(|index| changes.remove(index).1);
            let moved = if let FilePatch::Update { to: Some(to), .. } = file {
                Some(fs::resolve(&folder.join(to))).filter(|to| *to != path)
            } else {
                None
            };
            if moved.is_none() && (earlier.is_none() || change.is_wholesale()) {
                changes.push((path, change));
                continue;
            }
            let before = std::fs::read(&path).ok().and_then(|bytes| {
                earlier.map_or(Some(bytes.clone()), |earlier| earlier.result(&bytes))
            });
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
        matches!(
            self,
            Self::Write(_) | Self::Output | Self::Overwrite | Self::Remove
        )
    }

    /// The content that it will leave, if that can be known.
    pub fn result(&self, current: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Write(text) => Some(text.clone().into_bytes()),
            Self::Patch(chunks) => {
                apply_chunks(chunks, std::str::from_utf8(current).ok()?).map(String::into_bytes)
            }
            Self::Replace(replacements) => {
                let start = Cow::Borrowed(std::str::from_utf8(current).ok().map(str::as_bytes)?);
                replacements
                    .iter()
                    .try_fold(start, |text, one| one.apply(&text).map(Cow::Owned))
                    .map(Cow::into_owned)
            }
            Self::InPlace | Self::Append | Self::Output | Self::Overwrite | Self::Remove => None,
        }
    }
}

impl Replacement {
    fn apply(&self, text: &[u8]) -> Option<Vec<u8>> {
        if self.old.is_empty() {
            return text
                .trim_ascii()
                .is_empty()
                .then(|| self.new.clone().into_bytes());
        }
        let replace = |old: &str, new: &str| {
            let (mut result, mut done) = (Vec::with_capacity(text.len() + new.len()), 0);
            for at in
                memchr::memmem::find_iter(text, old).take(if self.all { usize::MAX } else { 1 })
            {
                result.extend_from_slice(&text[done..at]);
                result.extend_from_slice(new.as_bytes());
                done = at + old.len();
            }
            result.extend_from_slice(&text[done..]);
            (done > 0).then_some(result)
        };
        // The edit tool shows a CRLF file with plain newlines, and converts back.
        let crlf = |part: &str| part.replace("\r\n", "\n").replace('\n', "\r\n");
        let converted = memchr::memmem::find(text, b"\r\n")
            .map(|_| replace(&crlf(&self.old), &crlf(&self.new)));
        converted
            .flatten()
            .or_else(|| replace(&self.old, &self.new))
    }
}
