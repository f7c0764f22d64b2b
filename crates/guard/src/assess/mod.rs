//! Turns a command's effects into what it writes and what it puts at risk.

mod backups;
mod commits;
mod discarding;
mod files;
mod git;
mod head;
mod ignored;
mod operations;
mod own_branch;
mod pathspecs;
mod processes;
mod removal;
mod settings;
mod staging;
mod stash;
mod submodules;
mod temporary;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Agent, Checkout, Context, Glob, Mark, RepoFile, generated, text};
use maestro_git::refs;
use maestro_hosts::Change;
use maestro_shell::{Analysis, Effect, GitCall, GitOp, Step};
use maestro_work::DirtyFile;

pub(crate) use self::files::files_under;
pub(crate) use self::head::{revision_of_reset, steps_below_head};
pub(crate) use self::own_branch::source_of;
pub(crate) use self::pathspecs::{covers, is_exclusion, is_pattern};
pub use self::temporary::{find_temporary_risk, is_temporary};
use crate::places;
use crate::risk::{FileAtRisk, Risk, Scope};

/// A command that writes more files than this locks the first ones, and a sweep finds the rest.
const MAX_WRITES: usize = 300;
const MAX_READS: usize = 8;

/// What a shell command will do to files and to other agents' work.
#[derive(Default)]
pub struct Assessment {
    /// The tracked files that it is known to write.
    pub writes: Vec<PlannedWrite>,
    /// Every path that it writes or removes, tracked or not.
    pub targets: Vec<PathBuf>,
    pub risks: Vec<Risk>,
    /// For each risk, the index of its step.
    pub risk_steps: Vec<usize>,
    /// The programs that it runs, each with its arguments.
    pub programs: Vec<Vec<String>>,
    /// One of those is a git command that changes something.
    pub changes_repository: bool,
    pub marks: Vec<Mark>,
    /// The ignored files that it removes, and that were there before the agent. They are saved.
    pub saved_ignored: Vec<String>,
    /// The temporary files that it writes.
    pub temporary_files: Vec<PathBuf>,
    /// The caller's own processes that it kills, each after the index of the step.
    pub(crate) own_victims: Vec<(usize, u32)>,
    /// Why some steps could not be looked into. The others are still assessed.
    pub errors: Vec<anyhow::Error>,
}

pub struct PlannedWrite {
    pub file: RepoFile,
    pub change: Change,
    /// `security.allow_commands` covers the command that makes it.
    pub is_allowed: bool,
}

/// Assesses a command that `me` is about to run. The uncommitted files at risk are saved on the
/// way.
pub fn assess(cx: &Context, me: &Agent, analysis: &Analysis) -> Assessment {
    let mut assessor = Assessor {
        cx,
        me,
        assessment: Assessment::default(),
        is_step_allowed: false,
        is_step_abort: false,
        step_scope: Scope::Named,
        earlier: EarlierSteps::default(),
    };
    for (index, step) in analysis.steps.iter().enumerate() {
        assessor.earlier.heads.begin_step(analysis, index);
        if let Err(error) = assessor.assess_step(step) {
            assessor.assessment.errors.push(error);
        }
    }

    if analysis.opaque {
        assessor.add_mark(Mark::Opaque);
    }
    if analysis.outlives {
        assessor.add_mark(Mark::Outlives);
    }
    assessor.assessment
}

struct Assessor<'a> {
    cx: &'a Context,
    me: &'a Agent,
    assessment: Assessment,
    /// `security.allow_commands` covers the current step.
    is_step_allowed: bool,
    /// The current step gives up a merge or a rebase, or skips one of its commits.
    is_step_abort: bool,
    /// Whether the current step's operands were typed one by one.
    step_scope: Scope,
    earlier: EarlierSteps,
}

/// What earlier steps of the same line will have done by the time that a later one runs.
#[derive(Default)]
struct EarlierSteps {
    stashed_or_committed: HashSet<PathBuf>,
    staged: HashSet<PathBuf>,
    /// The folder and the pathspecs of each add.
    adds: Vec<(PathBuf, Vec<String>)>,
    /// The files for which a given object has been staged, whatever is on disk.
    staged_objects: HashSet<PathBuf>,
    /// The files that have been taken out of the index.
    untracked: HashSet<PathBuf>,
    /// Staging and committing that have not been looked into, because nothing has depended on them.
    deferred: Vec<(PathBuf, GitOp)>,
    /// One of them is `git init` or `git clone`.
    has_made_repository: bool,
    pushed_stashes: usize,
    /// The entry that the last stash operation applied, and kept.
    applied_stash: Option<usize>,
    deleted_branches: Vec<String>,
    backups: backups::Backups,
    heads: head::ForeseenHeads,
    destination: Option<own_branch::Destination>,
}

impl EarlierSteps {
    fn has_staged(&self, dirty: &DirtyFile) -> bool {
        self.staged.contains(&dirty.file.absolute_as_text())
    }

    fn has_untracked(&self, dirty: &DirtyFile) -> bool {
        self.untracked.contains(&dirty.file.absolute_as_text())
    }

    fn has_staged_object(&self, dirty: &DirtyFile) -> bool {
        self.staged_objects.contains(&dirty.file.absolute_as_text())
    }
}

impl<'a> Assessor<'a> {
    fn assess_step(&mut self, step: &Step) -> Result<()> {
        let command = step.words.join(" ");
        let allowed_commands = &self.cx.config.settings.allow_commands;
        self.is_step_allowed = allowed_commands
            .iter()
            .any(|pattern| Glob::for_text(pattern).matches(&command));
        self.step_scope = if step.bulk { Scope::Many } else { Scope::Named };
        self.assessment.programs.push(step.words.clone());

        operations::assess(self, step)?;
        own_branch::assess(self, step)?;

        let mut removals = Vec::new();
        for effect in &step.effects {
            match effect {
                Effect::Read(path) => self.note_read(path),
                Effect::Write(path, kind) => files::write(self, step, path, kind),
                Effect::Remove(path) => {
                    processes::remove_lock(self, path)?;
                    removals.push(path.as_path());
                }
                Effect::Kill { victims, signal } => {
                    processes::kill(self, victims, signal.as_deref())?;
                }
                Effect::MoveAway(path) => {
                    processes::remove_lock(self, path)?;
                    files::move_away(self, path)?;
                }
                Effect::CopyTree(from, to) => files::copy_tree(self, from, to)?,
                Effect::Patch(folder, patches) => {
                    self.add_mark(Mark::Patches);
                    for (path, change) in Change::of_patch(folder, patches) {
                        self.add_change(&path, change);
                    }
                }
                Effect::Git(folder, operation) => git::assess(self, folder, operation)?,
                Effect::Device(path) => {
                    self.add_risk(Risk::Catastrophic(format!(
                        "overwrite the disk {}",
                        path.display()
                    )));
                }
                Effect::ForkBomb => {
                    self.add_risk(Risk::Catastrophic(
                        "start processes until the machine stalls".to_owned(),
                    ));
                }
                Effect::Maestro(subcommand) => {
                    self.add_mark(Mark::Runs(subcommand.clone()));
                    self.add_mark(Mark::Passes(step.known_arguments()));
                }
            }
        }
        removal::assess(self, &removals)?;

        commits::assess(self, step)?;
        settings::assess(self, step)?;
        temporary::assess(self, step)?;
        self.earlier.backups.follow(step, &self.earlier.heads);
        self.earlier.heads.follow(step);
        if let Some(call) = GitCall::of(step) {
            self.earlier.has_made_repository |=
                matches!(call.subcommand.as_str(), "init" | "clone");
        }
        stash::assess_hook_runner(self, step)
    }

    fn note_read(&mut self, path: &Path) {
        if self.assessment.marks.len() < MAX_READS && path.starts_with(&self.cx.checkout.root) {
            self.add_mark(Mark::Reads(path.to_owned()));
        }
    }

    fn add_mark(&mut self, mark: Mark) {
        if !self.assessment.marks.contains(&mark) {
            self.assessment.marks.push(mark);
        }
    }

    /// The program and the arguments of the step that is being assessed.
    fn current_words(&self) -> &[String] {
        self.assessment.programs.last().map_or(&[], Vec::as_slice)
    }

    fn add_risk(&mut self, mut risk: Risk) {
        if let Risk::Lose { files, .. } = &risk
            && let Some(unsaved) = unsaved_data(files)
        {
            self.add_risk(unsaved);
        }

        // A copy is of no use to another agent, which does not know of it.
        if let Risk::Lose { files, .. } = &mut risk {
            files.retain(|file| {
                !file.other_authors.is_empty() || !self.earlier.backups.has_file(&file.dirty)
            });
        }
        if !self.is_step_allowed {
            self.assessment.risks.push(risk);
            self.assessment
                .risk_steps
                .push(self.assessment.programs.len() - 1);
        }
    }

    fn add_target(&mut self, path: &Path) {
        if !self.is_step_allowed {
            self.assessment.targets.push(path.to_owned());
        }
    }

    /// Adds one file as both a target and a write.
    fn add_change(&mut self, path: &Path, change: Change) {
        self.add_target(path);
        self.add_write(path, change);
    }

    /// Has the call lock the file, if it is one that we track.
    fn add_write(&mut self, path: &Path, change: Change) {
        let writes = &mut self.assessment.writes;
        if writes.len() >= MAX_WRITES {
            self.add_mark(Mark::Opaque);
            return;
        }
        if let Some(earlier) = writes
            .iter_mut()
            .find(|write| write.file.absolute() == path || write.file.absolute_as_text() == path)
        {
            earlier.change = combine_changes(&earlier.change, change);
            earlier.is_allowed &= self.is_step_allowed;
            return;
        }

        let here = &self.cx.checkout;
        let Some(file) = here.locate(path) else {
            return;
        };
        if !file.is_internal() && !places::is_disposable(self.cx, path) {
            writes.push(PlannedWrite {
                file,
                change,
                is_allowed: self.is_step_allowed,
            });
        }
    }

    /// Whether an earlier step resets the file, and leaves others' lines to be put back.
    fn is_reset(&self, dirty: &DirtyFile) -> bool {
        let mut writes = self.assessment.writes.iter();
        writes.any(|write| write.file == dirty.file && write.change == Change::Reset)
    }

    /// The branch that is checked out by the time that the current step runs.
    fn branch_by_then(&self, checkout: &Checkout) -> Result<Option<String>> {
        match self.earlier.heads.of(checkout).switched_to {
            Some(branch) => Ok(Some(branch)),
            None => refs::current_branch(checkout),
        }
    }

    /// Has the commits that the call makes in a checkout recorded as the caller's.
    fn note_committing(&mut self, checkout: &Checkout) -> Result<()> {
        self.add_mark(Mark::Commits(checkout.root.clone(), refs::head(checkout)?));
        Ok(())
    }

    /// Returns the context of a checkout, which may belong to another repository.
    fn context_of(&self, checkout: &Checkout) -> Result<&'a Context> {
        maestro_work::context_of(self.cx, checkout)
    }

    fn put_at_risk(&self, cx: &Context, dirty: DirtyFile) -> Result<FileAtRisk> {
        Ok(FileAtRisk {
            name: dirty.file.name_from(&self.cx.checkout.root),
            other_authors: dirty.other_authors(cx, self.me)?,
            dirty,
        })
    }

    /// Saves the uncommitted files among `pathspecs`, and returns those that `is_at_risk` picks.
    fn scan(
        &self,
        folder: &Path,
        pathspecs: &[String],
        is_at_risk: impl Fn(&DirtyFile) -> bool,
    ) -> Result<Vec<FileAtRisk>> {
        self.scan_with(folder, pathspecs, |_, dirty| Ok(is_at_risk(dirty)))
    }

    /// Like [`Self::scan`], for a choice that needs a further look at the file.
    fn scan_with(
        &self,
        folder: &Path,
        pathspecs: &[String],
        is_at_risk: impl Fn(&Context, &mut DirtyFile) -> Result<bool>,
    ) -> Result<Vec<FileAtRisk>> {
        let cx = self.context_of(&Checkout::discover(folder))?;
        self.pick(
            cx,
            maestro_work::scan_status(cx, folder, pathspecs)?,
            is_at_risk,
        )
    }

    /// Like [`Self::scan`], for a command that loses nothing. It need not list all of bulk data.
    fn scan_briefly(
        &self,
        folder: &Path,
        pathspecs: &[String],
        is_at_risk: impl Fn(&DirtyFile) -> bool,
    ) -> Result<Vec<FileAtRisk>> {
        let cx = self.context_of(&Checkout::discover(folder))?;
        self.pick(
            cx,
            maestro_work::scan_status_briefly(cx, folder, pathspecs)?,
            |_, dirty| Ok(is_at_risk(dirty)),
        )
    }

    fn pick(
        &self,
        cx: &Context,
        scanned: Vec<DirtyFile>,
        is_at_risk: impl Fn(&Context, &mut DirtyFile) -> Result<bool>,
    ) -> Result<Vec<FileAtRisk>> {
        let mut files = Vec::new();
        for mut dirty in scanned {
            let is_safe_by_then = self
                .earlier
                .stashed_or_committed
                .contains(&dirty.file.absolute_as_text());
            if !is_safe_by_then && is_at_risk(cx, &mut dirty)? {
                files.push(self.put_at_risk(cx, dirty)?);
            }
        }
        Ok(files)
    }

    /// Whether any other agent has ever been in its repository. If none has, staging needs no look
    /// at all.
    fn has_had_other_agents(&self, checkout: &Checkout) -> Result<bool> {
        let Some(cx) = maestro_work::existing_context_of(self.cx, checkout)? else {
            return Ok(false);
        };
        let roster = cx.store.roster()?;
        let own_names = u64::from(roster.present.contains(&self.me.id));
        Ok(roster.named > own_names || roster.present.iter().any(|id| *id != self.me.id))
    }
}

/// Returns the risk of losing untracked data in bulk, unless a build would make all of it again.
fn unsaved_data(files: &[FileAtRisk]) -> Option<Risk> {
    let is_generated = |file: &FileAtRisk| {
        Path::new(&file.dirty.file.path)
            .ancestors()
            .any(generated::is_generated_without_git)
    };
    let unsaved = files
        .iter()
        .find(|file| file.dirty.is_bulk() && !is_generated(file))?;
    let name = text::plain(&unsaved.name);
    Some(Risk::Irreversible(format!(
        "remove {name} and others, which are too much untracked data to save"
    )))
}

/// Returns one change that stands for two in a row. The harsher one counts.
fn combine_changes(first: &Change, second: Change) -> Change {
    if second.replaces_file() {
        return second;
    }

    match (first, second) {
        (Change::Filter(earlier), Change::Filter(later)) => {
            Change::Filter([earlier.clone(), later].concat())
        }
        (Change::Append, second @ (Change::Append | Change::Scripted)) => second,
        (Change::Scripted, Change::Append | Change::Scripted) => Change::Scripted,
        (Change::Output | Change::Overwrite | Change::Remove | Change::Reset, _) => first.clone(),
        // The result is no longer known.
        (Change::Write(_), _) => Change::Overwrite,
        _ => Change::InPlace,
    }
}

#[cfg(test)]
mod tests {
    use maestro_hosts::Change::{Append, Filter, InPlace, Overwrite, Remove, Scripted, Write};

    use super::combine_changes;

    #[test]
    fn of_two_changes_to_one_file_the_harsher_counts() {
        let rows = [
            (Write("a".into()), Append, Overwrite),
            (InPlace, Append, InPlace),
            (Filter(Vec::new()), Append, InPlace),
            (Scripted, Filter(Vec::new()), InPlace),
            (Remove, InPlace, Remove),
            (Append, InPlace, InPlace),
            (Remove, Write("a".into()), Write("a".into())),
        ];
        for (first, second, expected) in rows {
            assert_eq!(
                combine_changes(&first, second.clone()),
                expected,
                "{first:?}, then {second:?}"
            );
        }
    }
}
