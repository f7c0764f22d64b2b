//! Going over the whole store, for `maestro doctor` and `maestro gc`.

use std::path::PathBuf;

use super::log::{self, Last};
use crate::{
    Agent, Allowance, Digest, FileRecord, Plan, Readers, Record, Reporting, Result, Roster, Run,
    Stasher, Store, Sweeps, Totals, Workspace,
};

impl Store {
    /// Files that are of no use once they are old.
    pub fn perishables(&self) -> Result<Vec<PathBuf>> {
        let lists = [
            "readers",
            "allowances",
            "answers",
            "damaged",
            "duties",
            "told",
        ]
        .map(|folder| crate::fs::list(&self.dir.join(folder)));
        Ok(lists.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    fn damaged_records<R: Record>(&self) -> Result<Vec<PathBuf>> {
        let paths = self
            .keys::<R>()?
            .into_iter()
            .map(|key| self.path(R::FOLDER, &key));
        Ok(paths
            .filter(|path| matches!(log::last::<R>(path), Ok(Last::Damaged)))
            .collect())
    }

    /// The records and segments with no valid line, and the versions that are not what their names say.
    pub fn damaged(&self) -> Result<Vec<PathBuf>> {
        let kinds = [
            Self::damaged_records::<Agent>,
            Self::damaged_records::<Allowance>,
            Self::damaged_records::<FileRecord>,
            Self::damaged_records::<Plan>,
            Self::damaged_records::<Readers>,
            Self::damaged_records::<Reporting>,
            Self::damaged_records::<Roster>,
            Self::damaged_records::<Run>,
            Self::damaged_records::<Stasher>,
            Self::damaged_records::<Sweeps>,
            Self::damaged_records::<Totals>,
            Self::damaged_records::<Workspace>,
        ];
        let mut found = kinds
            .iter()
            .map(|kind| kind(self))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let is_temporary = |path: &PathBuf| path.extension().is_some();
        found.extend(self.objects()?.into_iter().filter(|path| {
            !is_temporary(path)
                && std::fs::read(path)
                    .is_ok_and(|bytes| !path.ends_with(Digest::of(&bytes).as_str()))
        }));
        let is_noise = |path: &PathBuf| {
            path.metadata().is_ok_and(|meta| meta.len() > 0)
                && Self::read_segment(path, 0).is_ok_and(|entries| entries.is_empty())
        };
        found.extend(self.segments()?.into_iter().filter(is_noise));
        // A file where one of our folders belongs.
        let is_misplaced = |path: &PathBuf| {
            path.is_file()
                && !path.ends_with(super::lock::NAME)
                && path
                    .file_name()
                    .is_some_and(|name| name.as_encoded_bytes().iter().all(u8::is_ascii_lowercase))
        };
        found.extend(crate::fs::list(&self.dir)?.into_iter().filter(is_misplaced));
        Ok(found)
    }

    /// Sets the damaged files aside, and counts them.
    pub fn repair(&self) -> Result<usize> {
        let damaged = self.damaged()?;
        let locked = self.lock()?;
        damaged.iter().try_for_each(|path| self.set_aside(path))?;
        locked.save(Roster::KEY, &self.roster()?)?;
        let text =
            "protection is reduced: damaged state was set aside, so some claims may be forgotten"
                .to_owned();
        for agent in self.present()?.iter().filter(|_| !damaged.is_empty()) {
            self.notify(&agent.id, &crate::Notice::Warning { text: text.clone() })?;
        }
        Ok(damaged.len())
    }
}
