//! Files of JSON lines. Each line starts with a newline, so that a torn one harms no other.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{IoContext, Result, fs};

const TAIL: u64 = 2048;
const COMPACT_AT: u64 = 64 * 1024;

pub(super) enum Last<R> {
    Found(R),
    Missing,
    Damaged,
}

impl<R> Last<R> {
    pub(super) fn into_record(self) -> Option<R> {
        match self {
            Self::Found(record) => Some(record),
            Self::Missing | Self::Damaged => None,
        }
    }
}

/// The last valid record of a log.
pub(super) fn last<R: DeserializeOwned>(path: &Path) -> Result<Last<R>> {
    let Some(mut file) = fs::optional(File::open(path)).at("open", path)? else {
        return Ok(Last::Missing);
    };
    let size = file.seek(SeekFrom::End(0)).at("read", path)?;
    let mut length = TAIL.min(size);
    loop {
        let bytes = fs::read_at(&file, size - length, length).at("read", path)?;
        let mut end = bytes.len();
        for start in memchr::memrchr_iter(b'\n', &bytes) {
            if let Ok(record) = serde_json::from_slice(&bytes[start..end]) {
                return Ok(Last::Found(record));
            }
            end = start;
        }
        if length == size {
            return Ok(if size == 0 {
                Last::Missing
            } else {
                Last::Damaged
            });
        }
        length = size.min(length * 8);
    }
}

/// The valid records from `offset` on, each with the offset of its end.
pub(super) fn read_from<R: DeserializeOwned>(path: &Path, offset: u64) -> Result<Vec<(R, u64)>> {
    let Some(mut file) = fs::optional(File::open(path)).at("open", path)? else {
        return Ok(Vec::new());
    };
    let size = file.seek(SeekFrom::End(0)).at("read", path)?;
    let bytes = fs::read_at(&file, offset, size.saturating_sub(offset)).at("read", path)?;
    let mut next = offset;
    let parse = |line: &[u8]| {
        let end = next + line.len() as u64;
        next = end + 1;
        Some((serde_json::from_slice(line).ok()?, end))
    };
    Ok(bytes
        .split(|byte| *byte == b'\n')
        .filter_map(parse)
        .collect())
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
    file.write_all(line)
        .and_then(|()| file.stream_position())
        .at("write", path)
}

/// Appends one record in one write, and returns the log's new size.
pub(super) fn append(path: &Path, record: &impl Serialize) -> Result<u64> {
    append_line(path, &encode(record, path)?)
}

/// Makes `record` the log's last, and drops the older ones now and then.
pub(super) fn supersede(path: &Path, record: &impl Serialize) -> Result<()> {
    let line = encode(record, path)?;
    if append_line(path, &line)? > COMPACT_AT.max(8 * line.len() as u64) {
        fs::write_atomically(path, &line, fs::PRIVATE)?;
    }
    Ok(())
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
            supersede(&path, &record).unwrap();
            let mut tail = encode(&[7; 30], &path).unwrap();
            tail.truncate(random.usize(..tail.len()));
            if !tail.is_empty() {
                tail.extend((0..random.usize(..20)).map(|_| random.u8(128..)));
            }
            append_line(&path, &tail).unwrap();
            assert_eq!(last::<Vec<u32>>(&path).unwrap().into_record(), Some(record));
        }
        assert!(path.metadata().unwrap().len() < 2 * COMPACT_AT);
    }
}
