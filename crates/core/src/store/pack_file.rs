//! The file format of a pack: a line of JSON that lists its objects, then one zstd frame that has
//! their contents in that order. Versions of one file are alike, so together they take little room.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use zstd::{Decoder, Encoder};

use crate::sys::digest::Digest;
use crate::sys::time::Timestamp;

/// The compressor looks 32 MiB back for text that it has seen.
const WINDOW_LOG: u32 = 25;
/// How many bytes of content go into one pack. To read one object, all of them are unpacked.
pub(super) const CAPACITY: u64 = 1 << WINDOW_LOG;

/// An object in the list of a pack.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Listed {
    pub(super) object: Digest,
    pub(super) length: u64,
    pub(super) saved: Timestamp,
}

/// Objects with their contents, in memory.
#[derive(Debug, Default)]
pub(super) struct Pack {
    pub(super) list: Vec<Listed>,
    contents: Vec<u8>,
}

/// Reads only the list. `None` if it is damaged.
pub(super) fn read_list(path: &Path) -> io::Result<Option<Vec<Listed>>> {
    take_list(&mut BufReader::new(File::open(path)?))
}

fn take_list(reader: &mut impl BufRead) -> io::Result<Option<Vec<Listed>>> {
    let mut line = Vec::new();
    reader.read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line).ok())
}

impl Pack {
    /// Reads a pack, as far as it is sound. `None` if its list is damaged.
    pub(super) fn read(path: &Path) -> io::Result<Option<Self>> {
        let bytes = std::fs::read(path)?;
        let mut rest = bytes.as_slice();
        let Some(list) = take_list(&mut rest)? else {
            return Ok(None);
        };

        // What comes before a damaged place is still good, and each object's digest tells which.
        let mut contents = Vec::new();
        let _ = Decoder::with_buffer(rest)?
            .take(content_length(&list))
            .read_to_end(&mut contents);
        Ok(Some(Self { list, contents }))
    }

    pub(super) fn to_bytes(&self) -> io::Result<Vec<u8>> {
        let mut bytes = serde_json::to_vec(&self.list)?;
        bytes.push(b'\n');

        let mut encoder = Encoder::new(bytes, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        encoder.window_log(WINDOW_LOG)?;
        encoder.long_distance_matching(true)?;
        encoder.set_pledged_src_size(Some(self.contents.len() as u64))?;
        encoder.write_all(&self.contents)?;
        encoder.finish()
    }

    pub(super) fn add(&mut self, listed: Listed, content: &[u8]) {
        self.list.push(listed);
        self.contents.extend_from_slice(content);
    }

    pub(super) fn has_room_for(&self, length: u64) -> bool {
        self.list.is_empty() || self.contents.len() as u64 + length <= CAPACITY
    }

    /// Returns an object's content, unless it is missing or damaged.
    pub(super) fn find(&self, object: &Digest) -> Option<&[u8]> {
        let (_, content) = self
            .objects()
            .find(|(listed, _)| listed.object == *object)?;
        Some(content).filter(|content| Digest::of(content) == *object)
    }

    /// Returns the objects that match their digests.
    pub(super) fn sound_objects(&self) -> impl Iterator<Item = (&Listed, &[u8])> {
        self.objects()
            .filter(|(listed, content)| Digest::of(content) == listed.object)
    }

    fn objects(&self) -> impl Iterator<Item = (&Listed, &[u8])> {
        let mut rest = self.contents.as_slice();
        self.list.iter().map_while(move |listed| {
            let content = rest.split_off(..usize::try_from(listed.length).ok()?)?;
            Some((listed, content))
        })
    }
}

/// How many bytes the objects have when they are unpacked.
pub(super) fn content_length(list: &[Listed]) -> u64 {
    list.iter()
        .fold(0, |sum, listed| sum.saturating_add(listed.length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_pack_never_gives_a_wrong_content() {
        let mut random = fastrand::Rng::with_seed(1);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pack");

        for _ in 0..200 {
            let mut pack = Pack::default();
            let mut originals = Vec::new();
            for _ in 0..random.usize(1..6) {
                let content: Vec<u8> = (0..random.usize(..500)).map(|_| random.u8(..4)).collect();
                let object = Digest::of(&content);
                let listed = Listed {
                    object: object.clone(),
                    length: content.len() as u64,
                    saved: Timestamp(1),
                };
                pack.add(listed, &content);
                originals.push((object, content));
            }

            let mut bytes = pack.to_bytes().unwrap();
            std::fs::write(&path, &bytes).unwrap();
            let read = Pack::read(&path).unwrap().unwrap();
            for (object, content) in &originals {
                assert_eq!(read.find(object), Some(content.as_slice()));
            }

            let place = random.usize(..bytes.len());
            bytes[place] = random.u8(..);
            bytes.truncate(random.usize(place..=bytes.len()));
            std::fs::write(&path, &bytes).unwrap();
            let read = Pack::read(&path).unwrap().unwrap_or_default();
            for (object, content) in &originals {
                assert!(read.find(object).is_none_or(|found| found == content));
            }
        }
    }
}
