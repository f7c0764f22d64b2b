//! Older objects, compressed together.
//!
//! A pack never changes. Its successor is on disk for good before it, or any object's own file, is
//! removed, so a kill can leave an object twice and never not at all. Whoever writes packs holds
//! the lease for pruning. Readers need none.

use std::collections::{HashMap, HashSet};

use std::path::{Path, PathBuf};

use super::Store;
use super::pack_file::{CAPACITY, Listed, Pack, content_length, read_list};
use crate::error::{IoContext, Result};
use crate::sys::digest::Digest;
use crate::sys::fs;
use crate::sys::time::Timestamp;

const FOLDER: &str = "packs";

/// An object as it lies on disk. One can lie there twice: in a pack, and in a file of its own.
#[derive(Clone, Debug)]
pub struct StoredObject {
    pub object: Digest,
    pub saved: Timestamp,
    /// The size of its file, or its share of a pack's.
    pub size: u64,
    pub is_packed: bool,
}

/// What this process has read of the packs.
#[derive(Debug, Default)]
pub(super) struct PackCache {
    listed_packs: Vec<PathBuf>,
    pack_by_object: HashMap<Digest, PathBuf>,
    last_read: Option<(PathBuf, Pack)>,
}

impl Store {
    /// Lists the files of all packs.
    pub fn packs(&self) -> Result<Vec<PathBuf>> {
        let mut names = self.keys_in(FOLDER)?;
        names.sort_unstable();
        Ok(names
            .iter()
            .map(|name| self.dir.join(FOLDER).join(name))
            .collect())
    }

    /// Returns the pack that lists an object.
    pub(super) fn find_pack(&self, object: &Digest) -> Result<Option<PathBuf>> {
        let mut cache = self.pack_cache.borrow_mut();

        // Packs are replaced while we read, so the lists count only once the folder is unchanged.
        loop {
            let packs = self.packs()?;
            if packs == cache.listed_packs {
                return Ok(cache.pack_by_object.get(object).cloned());
            }

            cache.pack_by_object.clear();
            for path in &packs {
                for listed in list_of(path)? {
                    cache.pack_by_object.insert(listed.object, path.clone());
                }
            }
            cache.listed_packs = packs;
        }
    }

    /// Reads an object from the packs. `None` if it is not there, or damaged.
    pub(super) fn load_packed(&self, object: &Digest) -> Result<Option<Vec<u8>>> {
        while let Some(path) = self.find_pack(object)? {
            let mut cache = self.pack_cache.borrow_mut();
            let pack = match cache.last_read.take() {
                Some((last_path, pack)) if last_path == path => pack,
                _ => match fs::optional(Pack::read(&path)).at("read", &path)? {
                    Some(pack) => pack.unwrap_or_default(),
                    // It has just been replaced.
                    None => continue,
                },
            };

            let content = pack.find(object).map(<[u8]>::to_vec);
            cache.last_read = Some((path, pack));
            return Ok(content);
        }
        Ok(None)
    }

    /// Lists the objects in packs.
    pub(super) fn packed_objects(&self) -> Result<Vec<StoredObject>> {
        let mut objects = Vec::new();
        for path in self.packs()? {
            let list = list_of(&path)?;
            let bytes_per_byte = fs::size(&path) as f64 / content_length(&list).max(1) as f64;
            for listed in list {
                objects.push(StoredObject {
                    object: listed.object,
                    saved: listed.saved,
                    size: (listed.length as f64 * bytes_per_byte).ceil() as u64,
                    is_packed: true,
                });
            }
        }
        Ok(objects)
    }

    /// Writes packs with these objects, which are added to a pack that is not half full.
    /// `on_packed` gets each object as soon as a pack on disk has it.
    pub(super) fn write_packs(
        &self,
        objects: impl Iterator<Item = Result<(Listed, Vec<u8>)>>,
        on_packed: impl Fn(&Digest) -> Result<()>,
    ) -> Result<()> {
        let (mut replaced, mut pack) = match self.find_pack_with_room()? {
            Some((path, pack)) => (Some(path), pack),
            None => (None, Pack::default()),
        };
        let mut finish = |pack: &Pack| -> Result<()> {
            self.write_pack(pack, replaced.take().as_deref())?;
            for listed in &pack.list {
                on_packed(&listed.object)?;
            }
            Ok(())
        };

        for object in objects {
            let (listed, content) = object?;
            if !pack.has_room_for(listed.length) {
                finish(&std::mem::take(&mut pack))?;
            }
            pack.add(listed, &content);
        }
        finish(&pack)
    }

    /// Returns the newest pack, if it is less than half full. Older ones stay as they are, so that
    /// a pack's objects are of one time, and are pruned together.
    fn find_pack_with_room(&self) -> Result<Option<(PathBuf, Pack)>> {
        let Some(newest) = self.packs()?.pop() else {
            return Ok(None);
        };
        if content_length(&list_of(&newest)?) > CAPACITY / 2 {
            return Ok(None);
        }
        Ok(read_if_sound(&newest)?.map(|pack| (newest, pack)))
    }

    /// Rewrites the packs that have any of these objects, without them.
    pub(super) fn remove_packed(&self, objects: &HashSet<Digest>) -> Result<()> {
        for path in self.packs()? {
            let list = list_of(&path)?;
            let doomed = list
                .iter()
                .filter(|listed| objects.contains(&listed.object))
                .count();
            if doomed == 0 {
                continue;
            }

            if doomed == list.len() {
                fs::remove_optional(&path)?;
                continue;
            }

            // What cannot be read now may be sound, so only `doctor --fix` takes such a pack apart.
            let Some(pack) = read_if_sound(&path)? else {
                continue;
            };
            let mut rest = Pack::default();
            for (listed, content) in pack.sound_objects() {
                if !objects.contains(&listed.object) {
                    rest.add(listed.clone(), content);
                }
            }
            self.write_pack(&rest, Some(&path))?;
        }
        Ok(())
    }

    /// Puts a pack on disk for good, unless it is empty, and then removes the one that it replaces.
    fn write_pack(&self, pack: &Pack, replaced: Option<&Path>) -> Result<()> {
        let folder = self.dir.join(FOLDER);
        if let Some(newest) = pack.list.iter().map(|listed| listed.saved).max() {
            self.upgrade_format()?;

            // The name sorts packs by age, and no two contents have the same.
            let bytes = pack.to_bytes().at("write", &folder)?;
            let path = folder.join(format!("{:015}-{}", newest.0, Digest::of(&bytes)));
            fs::write_durably(&path, &bytes)?;
            if replaced == Some(&path) {
                return Ok(());
            }
        }
        if let Some(replaced) = replaced {
            fs::remove_optional(replaced)?;
        }
        Ok(())
    }

    /// Removes what a killed writer has left among the packs.
    pub(super) fn clear_unfinished_packs(&self) -> Result<()> {
        for path in fs::list(&self.dir.join(FOLDER))? {
            fs::clear_temporary(&path);
        }
        Ok(())
    }
}

/// Reads a pack's list. A pack that is gone or damaged lists nothing.
fn list_of(path: &Path) -> Result<Vec<Listed>> {
    let list = fs::optional(read_list(path)).at("read", path)?;
    Ok(list.flatten().unwrap_or_default())
}

/// Reads a pack. `None` if any of it is damaged.
pub(super) fn read_if_sound(path: &Path) -> Result<Option<Pack>> {
    let pack = Pack::read(path).at("read", path)?;
    Ok(pack.filter(|pack| pack.sound_objects().count() == pack.list.len()))
}
