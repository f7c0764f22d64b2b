//! Files of JSON lines. Each line starts with a newline, so that a torn one harms no other.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{IoContext, Result};
use crate::sys::fs;
use crate::sys::time::Timestamp;

/// The name of the file that is appended to. It sorts after those that [`rotate`] has closed.
pub(super) const CURRENT: &str = "current";

/// How much of a log's end is read first, in search of its last record.
const FIRST_READ_BYTES: u64 = 2048;
const COMPACT_AT_BYTES: u64 = 64 * 1024;

pub(super) enum LastRecord<R> {
    Found(R),
    Missing,
    /// The file has content, and no valid line.
    Damaged,
}

impl<R> LastRecord<R> {
    pub(super) fn into_record(self) -> Option<R> {
        match self {
            Self::Found(record) => Some(record),
            Self::Missing | Self::Damaged => None,
        }
    }
}

/// Opens a log, and returns it with its size.
fn open(path: &Path) -> Result<Option<(File, u64)>> {
    let Some(mut file) = fs::optional(File::open(path)).at("open", path)? else {
        return Ok(None);
    };
    let size = file.seek(SeekFrom::End(0)).at("read", path)?;
    Ok(Some((file, size)))
}

/// Reads the last valid record of a log.
pub(super) fn read_last<R: DeserializeOwned>(path: &Path) -> Result<LastRecord<R>> {
    let Some((file, size @ 1..)) = open(path)? else {
        return Ok(LastRecord::Missing);
    };

    let mut length = FIRST_READ_BYTES.min(size);
    loop {
        let bytes = fs::read_at(&file, size - length, length).at("read", path)?;
        let mut end = bytes.len();
        for start in memchr::memrchr_iter(b'\n', &bytes) {
            if let Ok(record) = serde_json::from_slice(&bytes[start..end]) {
                return Ok(LastRecord::Found(record));
            }
            end = start;
        }

        if length == size {
            return Ok(LastRecord::Damaged);
        }
        length = size.min(length * 8);
    }
}

/// Reads the valid records from `offset` on, each with the offset of its end.
pub(super) fn read_from<R: DeserializeOwned>(path: &Path, offset: u64) -> Result<Vec<(R, u64)>> {
    let Some((file, size)) = open(path)? else {
        return Ok(Vec::new());
    };
    let bytes = fs::read_at(&file, offset, size.saturating_sub(offset)).at("read", path)?;

    let mut records = Vec::new();
    let mut start = offset;
    for line in bytes.split(|byte| *byte == b'\n') {
        let end = start + line.len() as u64;
        if let Ok(record) = serde_json::from_slice(line) {
            records.push((record, end));
        }
        start = end + 1;
    }
    Ok(records)
}

/// Appends one record in one write, and returns the log's new size.
pub(super) fn append(path: &Path, record: &impl Serialize) -> Result<u64> {
    append_line(path, &encode(record, path)?)
}

/// Makes `record` the log's last, and drops the older ones now and then.
pub(super) fn replace_last(path: &Path, record: &impl Serialize) -> Result<()> {
    let line = encode(record, path)?;
    let size = append_line(path, &line)?;
    if size > COMPACT_AT_BYTES.max(8 * line.len() as u64) {
        fs::write_atomically(path, &line, fs::PRIVATE)?;
    }
    Ok(())
}

/// Renames a log after the current time. Returns `false` if another process has just done so.
pub(super) fn rotate(path: &Path) -> Result<bool> {
    let name = format!("{:015}-{}", Timestamp::now().0, std::process::id());
    let renamed = std::fs::rename(path, path.with_file_name(name));
    Ok(fs::optional(renamed).at("rename", path)?.is_some())
}

fn encode(record: &impl Serialize, path: &Path) -> Result<Vec<u8>> {
    let mut line = Vec::with_capacity(512);
    line.push(b'\n');
    serde_json::to_writer(&mut line, record)
        .map_err(io::Error::other)
        .at("encode", path)?;
    Ok(line)
}

fn append_line(path: &Path, line: &[u8]) -> Result<u64> {
    let mut file = fs::open_private(path, OpenOptions::new().append(true)).at("write", path)?;
    file.write_all(line).at("write", path)?;
    file.stream_position().at("write", path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_whole_record_survives_any_torn_or_noisy_tail() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..400 {
            let record = vec![round; random.usize(1..2000)];
            replace_last(&path, &record).unwrap();

            let mut tail = encode(&[7; 30], &path).unwrap();
            tail.truncate(random.usize(..tail.len()));
            if !tail.is_empty() {
                tail.extend((0..random.usize(..20)).map(|_| random.u8(128..)));
            }
            append_line(&path, &tail).unwrap();

            assert_eq!(
                read_last::<Vec<u32>>(&path).unwrap().into_record(),
                Some(record)
            );
        }
        assert!(fs::size(&path) < 2 * COMPACT_AT_BYTES);
    }
}
