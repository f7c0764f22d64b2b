//! What a tool call is about to do to one file.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use maestro_core::fs;
use maestro_shell::{Chunk, FilePatch, apply_chunks};
use memchr::memmem;

use super::loose::LooseEdit;
use super::quotes;

/// No larger result is worked out, so that an edit cannot exhaust a hook's memory.
const MAX_RESULT_BYTES: u64 = 32 << 20;

/// Why a change's result is not known.
enum Unforeseen {
    Unknown,
    /// It would have so many bytes.
    TooLarge(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    /// Applies the chunks of a patch.
    Patch(Vec<Chunk>),
    /// Replaces the file with this text.
    Write(String),
    /// Replaces pieces of its text, one after the other.
    Replace(Vec<Replacement>),
    /// Replaces pieces of its text, or else the nearest that the tool finds.
    Loose(LooseEdit),
    /// Changes it in a way that cannot be foreseen, but starts from what is there.
    InPlace,
    /// Edits it with these commands in turn, each of which reads stdin and writes only stdout.
    Filter(Vec<Vec<String>>),
    /// An inline script writes it. What that does cannot be foreseen, and is not held against it.
    Scripted,
    /// Git resets it for the agent whose merge or rebase is under way. Others' lines are put back.
    Reset,
    /// Keeps every line: appends, or changes only the mode or the time.
    Append,
    /// Replaces it with a program's output.
    Output,
    /// Replaces it with something else that cannot be foreseen.
    Overwrite,
    Remove,
}

/// Replaces one text with another.
#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    /// Every occurrence, and not only the first.
    pub all: bool,
}

/// Whether a result of `size` bytes is too large to work out. A large file may still double.
fn is_too_large(size: u64, current: &[u8]) -> bool {
    size > MAX_RESULT_BYTES.max(2 * current.len() as u64)
}

impl Change {
    /// Works out what a patch does, once for each file. A file that it moves is read now.
    pub fn of_patch(folder: &Path, files: &[FilePatch]) -> Vec<(PathBuf, Self)> {
        let mut changes: Vec<(PathBuf, Self)> = Vec::new();
        for file in files {
            let (path, change) = Self::of_file_patch(folder, file);
            let earlier = changes
                .iter()
                .position(|(other, _)| *other == path)
                .map(|index| changes.remove(index).1);

            if let FilePatch::Update { to: Some(to), .. } = file
                && let destination = fs::resolve(&folder.join(to))
                && destination != path
            {
                let moved = change.as_write_after(earlier, &path);
                changes.retain(|(other, _)| *other != destination);
                changes.push((path, Self::Remove));
                changes.push((destination, moved));
            } else if earlier.is_some() && !change.replaces_file() {
                let combined = change.as_write_after(earlier, &path);
                changes.push((path, combined));
            } else {
                changes.push((path, change));
            }
        }
        changes
    }

    fn of_file_patch(folder: &Path, file: &FilePatch) -> (PathBuf, Self) {
        match file {
            FilePatch::Add(path, text) => {
                (fs::resolve(&folder.join(path)), Self::Write(text.clone()))
            }
            FilePatch::Delete(path) => (fs::resolve_parent(&folder.join(path)), Self::Remove),
            FilePatch::Update { path, chunks, .. } => {
                (fs::resolve(&folder.join(path)), Self::Patch(chunks.clone()))
            }
        }
    }

    /// Combines an earlier change to the file at `path` and this one into a write of the whole
    /// result.
    fn as_write_after(&self, earlier: Option<Self>, path: &Path) -> Self {
        match self.text_after(earlier, path) {
            Some(text) => Self::Write(text),
            None => Self::Overwrite,
        }
    }

    /// The file's text after `earlier` and then this change, if that can be known.
    fn text_after(&self, earlier: Option<Self>, path: &Path) -> Option<String> {
        // To read a FIFO or a device would never end.
        let metadata = path.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_RESULT_BYTES {
            return None;
        }

        let mut content = std::fs::read(path).ok()?;
        if let Some(earlier) = earlier {
            content = earlier.result(&content)?;
        }
        String::from_utf8(self.result(&content)?).ok()
    }

    /// Whether it disregards what is in the file, and so can drop lines that its author never saw.
    pub fn replaces_file(&self) -> bool {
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
                Some(apply_chunks(chunks, str::from_utf8(current).ok()?)?.into_bytes())
            }
            Self::Replace(replacements) => replace_in_turn(replacements, current).ok(),
            Self::Loose(edit) => {
                let result = edit.exact_result(str::from_utf8(current).ok()?, MAX_RESULT_BYTES)?;
                Some(result.into_bytes())
            }
            Self::InPlace
            | Self::Filter(_)
            | Self::Scripted
            | Self::Reset
            | Self::Append
            | Self::Output
            | Self::Overwrite
            | Self::Remove => None,
        }
    }

    /// For a loose edit whose result is not known, the content that it leaves at worst.
    pub fn widest_result(&self, current: &[u8]) -> Option<Vec<u8>> {
        let Self::Loose(edit) = self else {
            return None;
        };
        let result = edit.widest_result(str::from_utf8(current).ok()?, MAX_RESULT_BYTES)?;
        Some(result.into_bytes())
    }

    /// The size of its result, if that is too large for [`Self::result`] to work out.
    pub fn excessive_size(&self, current: &[u8]) -> Option<u64> {
        match self {
            Self::Replace(replacements) => match replace_in_turn(replacements, current) {
                Err(Unforeseen::TooLarge(size)) => Some(size),
                _ => None,
            },
            Self::Loose(edit) => {
                let size = edit.exact_size(str::from_utf8(current).ok()?);
                if is_too_large(size, current) {
                    Some(size)
                } else {
                    None
                }
            }
            _ => None,
        }
    }
}

fn replace_in_turn(replacements: &[Replacement], current: &[u8]) -> Result<Vec<u8>, Unforeseen> {
    let text = str::from_utf8(current).map_err(|_| Unforeseen::Unknown)?;
    let mut content = Cow::Borrowed(text.as_bytes());
    for replacement in replacements {
        content = Cow::Owned(replacement.apply(&content)?);
    }
    Ok(content.into_owned())
}

impl Replacement {
    /// The content with the replacement made. That is unknown if the old text is not there.
    fn apply(&self, content: &[u8]) -> Result<Vec<u8>, Unforeseen> {
        if self.old.is_empty() {
            let is_blank = content.trim_ascii().is_empty();
            return if is_blank {
                Ok(self.new.clone().into_bytes())
            } else {
                Err(Unforeseen::Unknown)
            };
        }

        // The edit tool shows a CRLF file with plain newlines, and converts back.
        let to_crlf = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
        let mut spellings = vec![(self.old.clone(), self.new.clone())];
        if memmem::find(content, b"\r\n").is_some() {
            spellings.insert(0, (to_crlf(&self.old), to_crlf(&self.new)));
        }

        for (old, new) in &spellings {
            if memmem::find(content, old.as_bytes()).is_some() {
                return self.replace(content, old, new);
            }
        }

        let text = str::from_utf8(content).map_err(|_| Unforeseen::Unknown)?;
        for (old, new) in &spellings {
            if let Some(found) = quotes::find_with_any_quotes(text, old) {
                return self.replace(content, found, &quotes::curl_like(new, found));
            }
        }
        Err(Unforeseen::Unknown)
    }

    fn replace(&self, content: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Unforeseen> {
        if self.all && new.len() > old.len() {
            let count = memmem::find_iter(content, old).count() as u64;
            let size = content.len() as u64 + count * (new.len() - old.len()) as u64;
            if is_too_large(size, content) {
                return Err(Unforeseen::TooLarge(size));
            }
        }

        let mut result = Vec::with_capacity(content.len() + new.len());
        let mut copied = 0;

        // To delete a text deletes the line end after it too.
        let mut old = old.to_owned();
        if new.is_empty() && !old.ends_with('\n') {
            let spellings = [format!("{old}\n"), format!("{old}\r\n")];
            let is_there = |text: &String| memmem::find(content, text.as_bytes()).is_some();
            old = spellings.into_iter().find(is_there).unwrap_or(old);
        }
        for at in memmem::find_iter(content, &old) {
            result.extend_from_slice(&content[copied..at]);
            result.extend_from_slice(new.as_bytes());
            copied = at + old.len();
            if !self.all {
                break;
            }
        }

        result.extend_from_slice(&content[copied..]);
        Ok(result)
    }
}
