//! Finding damaged files and setting them aside, and listing those that expire.

use std::path::{Path, PathBuf};

use super::log::{self, LastRecord};
use super::pack_file::Pack;
use super::packs::read_if_sound;
use super::{Store, Totals, lock};
use crate::error::{IoContext, Result};
use crate::records::{
    Agent, Allowance, AppliedStash, CommitOwner, Entry, EntryKind, FileRecord, Notice,
    OperationOwner, OwnBranch, Plan, Readers, Record, ReportedSession, Roster, Run, ShownRefusal,
    StagedRemovals, StashOwner, Sweeps, Workspace,
};
use crate::sys::digest::Digest;
use crate::sys::fs;
use crate::sys::time::Timestamp;

const EXPIRING_FOLDERS: [&str; 11] = [
    "dispatches",
    "temporary",
    "applied",
    "refusals",
    "syncs",
    "readers",
    "allowances",
    "answers",
    "damaged",
    "duties",
    "told",
];

impl Store {
    /// Lists the files that are of no use once they are old.
    pub fn expiring_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        for folder in EXPIRING_FOLDERS {
            files.extend(fs::list(&self.dir.join(folder))?);
        }
        Ok(files)
    }

    /// Lists the records and segments with no valid line, and the objects and packs that do not
    /// match their names.
    pub fn damaged(&self) -> Result<Vec<PathBuf>> {
        let mut damaged = [
            self.damaged_records::<Agent>()?,
            self.damaged_records::<Allowance>()?,
            self.damaged_records::<AppliedStash>()?,
            self.damaged_records::<CommitOwner>()?,
            self.damaged_records::<FileRecord>()?,
            self.damaged_records::<OperationOwner>()?,
            self.damaged_records::<OwnBranch>()?,
            self.damaged_records::<Plan>()?,
            self.damaged_records::<Readers>()?,
            self.damaged_records::<ReportedSession>()?,
            self.damaged_records::<Roster>()?,
            self.damaged_records::<Run>()?,
            self.damaged_records::<ShownRefusal>()?,
            self.damaged_records::<StagedRemovals>()?,
            self.damaged_records::<StashOwner>()?,
            self.damaged_records::<Sweeps>()?,
            self.damaged_records::<Totals>()?,
            self.damaged_records::<Workspace>()?,
        ]
        .concat();

        damaged.extend(
            self.objects()?
                .into_iter()
                .filter(|path| is_damaged_object(path)),
        );
        damaged.extend(
            self.packs()?
                .into_iter()
                .filter(|path| matches!(read_if_sound(path), Ok(None))),
        );
        damaged.extend(
            self.segments()?
                .into_iter()
                .filter(|path| is_damaged_segment(path)),
        );
        damaged.extend(
            fs::list(&self.dir)?
                .into_iter()
                .filter(|path| is_in_place_of_folder(path)),
        );
        Ok(damaged)
    }

    fn damaged_records<R: Record>(&self) -> Result<Vec<PathBuf>> {
        let mut damaged = Vec::new();
        for key in self.keys::<R>()? {
            let path = self.path(R::FOLDER, &key);
            if matches!(log::read_last::<R>(&path), Ok(LastRecord::Damaged)) {
                damaged.push(path);
            }
        }
        Ok(damaged)
    }

    /// Sets the damaged files aside, tells the agents, and returns how many there were.
    pub fn repair(&self) -> Result<usize> {
        let damaged = self.damaged()?;
        for pack in self.packs()? {
            if damaged.contains(&pack) {
                self.unpack_sound_objects(&pack)?;
            }
        }

        let locked = self.lock()?;
        for path in &damaged {
            self.set_aside(path)?;
        }
        locked.save(Roster::KEY, &self.roster()?)?;

        if !damaged.is_empty() {
            let text = "protection is reduced: damaged state was set aside, \
                        so some claims may be forgotten";
            for agent in self.present()? {
                self.notify(
                    &agent.id,
                    &Notice::Warning {
                        text: text.to_owned(),
                    },
                )?;
            }
        }
        Ok(damaged.len())
    }

    fn unpack_sound_objects(&self, path: &Path) -> Result<()> {
        let pack = Pack::read(path).at("read", path)?.unwrap_or_default();
        for (listed, content) in pack.sound_objects() {
            self.save_object(&listed.object, content)?;
        }
        Ok(())
    }

    /// Whether this process has set a damaged file aside.
    pub fn found_damage(&self) -> bool {
        self.found_damage.get()
    }

    /// Moves a damaged file to `damaged/`, where it can still be examined.
    pub(super) fn set_aside(&self, path: &Path) -> Result<()> {
        let name = fs::name_from(&self.dir, path).replace('/', "-");
        let folder = self.dir.join("damaged");
        let destination = folder.join(format!("{name}-{}", Timestamp::now().0));
        if !self.is_dry() {
            fs::create_private_dir(&folder).at("set aside", path)?;
            fs::optional(std::fs::rename(path, &destination)).at("set aside", path)?;
        }

        self.found_damage.set(true);
        let detail = format!("damaged state was set aside as {}", destination.display());
        self.record(&Entry::new(EntryKind::Fault, None).detail(&detail))
    }
}

fn is_damaged_object(path: &Path) -> bool {
    let is_temporary = path.extension().is_some();
    !is_temporary
        && std::fs::read(path).is_ok_and(|bytes| !path.ends_with(Digest::of(&bytes).as_str()))
}

fn is_damaged_segment(path: &Path) -> bool {
    fs::size(path) > 0 && Store::read_segment(path, 0).is_ok_and(|entries| entries.is_empty())
}

/// Whether a file has a name of the kind that only our folders have.
fn is_in_place_of_folder(path: &Path) -> bool {
    let name = fs::base_name(path);
    path.is_file() && name != lock::FILE_NAME && name.bytes().all(|byte| byte.is_ascii_lowercase())
}
