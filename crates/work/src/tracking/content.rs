//! A file's content and mode, on disk and in the store.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use maestro_core::{Blob, Digest, IoContext, Result, Store, Timestamp, fs};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Content {
    pub(crate) blob: Blob,
    /// For a skipped file, a stand-in that makes it one binary line.
    pub(crate) bytes: Vec<u8>,
}

pub(crate) fn changed_at(meta: &Metadata) -> Timestamp {
    // ctime, because `mv` and `cp -p` keep mtime.
    Timestamp(
        (meta.ctime() * 1000 + meta.ctime_nsec() / 1_000_000)
            .try_into()
            .unwrap_or(0),
    )
}

/// The bytes of a file that may not exist.
pub(crate) fn bytes(content: Option<&Content>) -> &[u8] {
    content.map_or(&[], |content| &content.bytes)
}

impl Content {
    pub(crate) fn new(bytes: Vec<u8>, mode: u32) -> Self {
        Self {
            blob: Blob {
                object: Digest::of(&bytes),
                mode,
                skipped: false,
            },
            bytes,
        }
    }

    fn skipped(blob: Blob) -> Self {
        Self {
            bytes: format!("\0{}", blob.object).into_bytes(),
            blob,
        }
    }

    /// `None` for anything but a file or a symbolic link.
    pub(crate) fn read(path: &Path, meta: &Metadata, limit: u64) -> Result<Option<Self>> {
        let mode = meta.mode() & 0o777;
        if meta.is_symlink() {
            let target = std::fs::read_link(path).at("read", path)?;
            return Ok(Some(Self::new(
                target.into_os_string().into_encoded_bytes(),
                Blob::SYMLINK,
            )));
        }
        if !meta.is_file() {
            return Ok(None);
        }
        if meta.len() > limit {
            let object = Digest::of(
                format!("{} {} {}", meta.len(), meta.mtime(), meta.mtime_nsec()).as_bytes(),
            );
            return Ok(Some(Self::skipped(Blob {
                object,
                mode,
                skipped: true,
            })));
        }
        Ok(fs::read_optional(path)?.map(|bytes| Self::new(bytes, mode)))
    }

    pub(crate) fn at(path: &Path, limit: u64) -> Result<Option<Self>> {
        let meta = fs::optional(path.symlink_metadata()).at("read", path)?;
        Ok(meta
            .map(|meta| Self::read(path, &meta, limit))
            .transpose()?
            .flatten())
    }

    pub(crate) fn load(store: &Store, blob: &Blob) -> Result<Self> {
        if blob.skipped {
            return Ok(Self::skipped(blob.clone()));
        }
        Ok(Self {
            bytes: store.load_object(&blob.object)?,
            blob: blob.clone(),
        })
    }

    pub(crate) fn write(&self, path: &Path) -> Result<()> {
        path.parent().map_or(Ok(()), |folder| {
            std::fs::create_dir_all(folder).at("create", folder)
        })?;
        match self.blob.mode {
            Blob::SYMLINK => {
                fs::replace_with(path, |link| symlink(OsStr::from_bytes(&self.bytes), link))
            }
            mode => fs::write_atomically(path, &self.bytes, mode),
        }
    }

    pub(crate) fn save(&self, store: &Store) -> Result<()> {
        if self.blob.skipped {
            Ok(())
        } else {
            store.save_object(&self.blob.object, &self.bytes)
        }
    }
}

/// Whether the file exists, and as what git would record: a link, a program or a plain file.
pub(crate) fn git_mode(blob: Option<&Blob>) -> Option<&'static str> {
    blob.map(|blob| match blob.mode {
        Blob::SYMLINK => "120000",
        mode if mode & 0o100 != 0 => "100755",
        _ => "100644",
    })
}
