//! A file's content and mode, on disk and in the store.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use maestro_core::{Blob, Digest, IoContext, Result, Store, Timestamp, fs};
use maestro_git::FileMode;

/// Where this is optional, `None` is "no such file".
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Content {
    pub(crate) blob: Blob,
    /// For a file that is too large to read, a stand-in that makes it one binary line.
    pub(crate) bytes: Vec<u8>,
}

/// Returns when the file last changed. This is its ctime, because `mv` and `cp -p` keep mtime.
pub(crate) fn changed_at(metadata: &Metadata) -> Timestamp {
    let milliseconds = metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000;
    Timestamp(milliseconds.try_into().unwrap_or(0))
}

/// Returns the values by which a record knows that the file has not changed.
pub(crate) fn stamp_of(metadata: &Metadata) -> (u64, u64, Timestamp) {
    (metadata.len(), metadata.ino(), changed_at(metadata))
}

/// Returns the bytes of a file. One that does not exist has none.
pub(crate) fn bytes_of(content: Option<&Content>) -> &[u8] {
    content.map_or(&[], |content| &content.bytes)
}

pub(crate) fn blob_of(content: Option<&Content>) -> Option<Blob> {
    content.map(|content| content.blob.clone())
}

/// Returns the file's mode as git records it, if the file exists.
pub(crate) fn git_mode(blob: Option<&Blob>) -> Option<FileMode> {
    blob.map(FileMode::of)
}

/// Whether the file exists, and is too large to save.
pub(crate) fn is_too_large(content: Option<&Content>) -> bool {
    content.is_some_and(|content| content.blob.skipped)
}

/// Whether git would see no difference.
pub(crate) fn is_same_content(left: Option<&Content>, right: Option<&Content>) -> bool {
    let as_git_sees =
        |content: &Content| (content.blob.object.clone(), FileMode::of(&content.blob));
    left.map(as_git_sees) == right.map(as_git_sees)
}

/// A file with a change made in it, or else the lines that conflict: none if the whole file does.
pub(crate) type Transplanted = std::result::Result<Option<Content>, Vec<usize>>;

/// Makes the change from `from` to `to` in `onto`. A conflict names lines of `to`.
pub(crate) fn transplant_content(
    from: Option<&Content>,
    to: Option<&Content>,
    onto: Option<&Content>,
) -> Transplanted {
    if is_same_content(from, to) || is_same_content(to, onto) {
        return Ok(onto.cloned());
    }
    if is_same_content(from, onto) {
        return Ok(to.cloned());
    }
    let (Some(from), Some(to), Some(onto)) = (from, to, onto) else {
        return Err(Vec::new());
    };

    let bytes = maestro_lines::transplant(&from.bytes, &to.bytes, &onto.bytes)
        .map_err(|conflict| conflict.our_lines)?;
    let onto_has_own_mode = FileMode::of(&from.blob) != FileMode::of(&onto.blob);
    let mode = if onto_has_own_mode {
        onto.blob.mode
    } else {
        to.blob.mode
    };

    // The stand-in for a large file must stay marked as one.
    if let Some(large) = [to, onto]
        .into_iter()
        .find(|content| content.blob.skipped && content.bytes == bytes)
    {
        return Ok(Some(large.clone()));
    }
    Ok(Some(Content::new(bytes, mode)))
}

impl Content {
    pub(crate) fn new(bytes: Vec<u8>, mode: u32) -> Self {
        let blob = Blob {
            object: Digest::of(&bytes),
            mode,
            skipped: false,
        };
        Self { blob, bytes }
    }

    pub(super) fn stand_in(blob: Blob) -> Self {
        let bytes = format!("\0{}", blob.object).into_bytes();
        Self { blob, bytes }
    }

    /// Reads a file or a symbolic link. Anything else is `None`.
    pub(crate) fn read(path: &Path, size_limit: u64) -> Result<Option<Self>> {
        match fs::optional(path.symlink_metadata()).at("read", path)? {
            Some(metadata) => Self::read_with_metadata(path, &metadata, size_limit),
            None => Ok(None),
        }
    }

    pub(crate) fn read_with_metadata(
        path: &Path,
        metadata: &Metadata,
        size_limit: u64,
    ) -> Result<Option<Self>> {
        if metadata.is_symlink() {
            let target = std::fs::read_link(path).at("read", path)?;
            return Ok(Some(Self::new(
                target.into_os_string().into_encoded_bytes(),
                Blob::SYMLINK,
            )));
        }
        if !metadata.is_file() {
            return Ok(None);
        }

        let mode = metadata.mode() & 0o777;
        if metadata.len() > size_limit {
            let state = format!(
                "{} {} {}",
                metadata.len(),
                metadata.mtime(),
                metadata.mtime_nsec()
            );
            let blob = Blob {
                object: Digest::of(state.as_bytes()),
                mode,
                skipped: true,
            };
            return Ok(Some(Self::stand_in(blob)));
        }
        Ok(fs::read_optional(path)?.map(|bytes| Self::new(bytes, mode)))
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        if self.blob.skipped {
            let cause = std::io::Error::other("that version is too large to have been saved");
            return Err(cause).at("write", path);
        }
        fs::create_parent(path)?;
        if self.blob.mode == Blob::SYMLINK {
            return fs::replace_with(path, |link| symlink(OsStr::from_bytes(&self.bytes), link));
        }
        fs::write_atomically(path, &self.bytes, self.blob.mode)
    }

    /// Loads a saved version from the store.
    pub(crate) fn load(store: &Store, blob: &Blob) -> Result<Self> {
        if blob.skipped {
            return Ok(Self::stand_in(blob.clone()));
        }
        Ok(Self {
            blob: blob.clone(),
            bytes: store.load_object(&blob.object)?,
        })
    }

    pub(crate) fn load_optional(store: &Store, blob: Option<&Blob>) -> Result<Option<Self>> {
        blob.map(|blob| Self::load(store, blob)).transpose()
    }

    /// Saves it in the store, unless it is too large.
    pub(crate) fn save(&self, store: &Store) -> Result<()> {
        if self.blob.skipped {
            return Ok(());
        }
        store.save_object(&self.blob.object, &self.bytes)
    }
}
