//! From a shell command's effects to what it writes and what it puts at stake. All the guard's
//! looking is done here, so that its rules only decide.

mod files;
mod git;
mod reading;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use maestro_core::{Agent, Checkout, Context, Mark, text};
use maestro_protocol::Invocation;
use maestro_shell::{Analysis, Effect, How, Step};
use maestro_work::{Change, Dirty};

pub use self::reading::{Reading, read_command};
use crate::guard::{AtRisk, Stake};
use crate::writes::Write;
use crate::{PreTool, places};
use maestro_work::Machine;

/// A command that writes more files than this holds the first ones, and a sweep finds the rest.
const FILES_HELD: usize = 300;
const READS_NOTED: usize = 8;

struct Reader<'a> {
    cx: &'a Context,
    me: &'a Agent,
    call: PreTool,
    /// What the user's settings say of the current step.
    allowed: bool,
    earlier: git::Earlier,
}

/// What cannot be read passes, and is left to a sweep.
pub(crate) fn prepare(invocation: &mut Invocation) -> PreTool {
    let cx = invocation.cx;
    let command = invocation.event.command().unwrap_or_default();
    let analysis = maestro_shell::analyse(
        command,
        &cx.resolve(&invocation.event.cwd),
        &Machine(&cx.env),
    );
    let analysis = analysis.unwrap_or_else(|cause| {
        invocation.fault("shell", &anyhow!("the command was not judged: {cause}"));
        Analysis {
            opaque: true,
            ..Analysis::default()
        }
    });
    if analysis.cut_short {
        invocation.fault(
            "shell",
            &anyhow!("the command was judged only in part: it is too involved"),
        );
    }
    let (call, errors) = read(cx, &invocation.agent, &analysis);
    errors
        .iter()
        .take(1)
        .for_each(|error| invocation.fault("shell", error));
    call
}

/// A step that cannot be looked into does not keep the others from being judged.
fn read(cx: &Context, me: &Agent, analysis: &Analysis) -> (PreTool, Vec<anyhow::Error>) {
    let mut reader = Reader {
        cx,
        me,
        call: PreTool::default(),
        allowed: false,
        earlier: git::Earlier::default(),
    };
    let errors = analysis
        .steps
        .iter()
        .filter_map(|step| reader.step(step).err())
        .collect();
    let flags = [
        (analysis.opaque, Mark::Opaque),
        (analysis.outlives, Mark::Outlives),
    ];
    flags
        .into_iter()
        .filter(|(is_set, _)| *is_set)
        .for_each(|(_, mark)| reader.mark(mark));
    (reader.call, errors)
}

impl Reader<'_> {
    fn step(&mut self, step: &Step) -> Result<()> {
        let program = step.words.join(" ");
        self.allowed = self
            .cx
            .config
            .settings
            .allow_commands
            .iter()
            .any(|pattern| text::fits(pattern, &program));
        self.call.programs.push(program);
        let mut removals: Vec<PathBuf> = Vec::new();
        for effect in &step.effects {
            match effect {
                Effect::Read(path)
                    if self.call.marks.len() < READS_NOTED
                        && path.starts_with(&self.cx.checkout.root) =>
                {
                    self.mark(Mark::Reads(path.clone()));
                }
                Effect::Read(_) => {}
                Effect::Write(path, how) => self.write_file(path, how)?,
                Effect::Remove(path) => removals.push(path.clone()),
                Effect::MoveAway(path) => self.move_away(path)?,
                Effect::CopyTree(from, to) => self.copy_tree(from, to)?,
                Effect::Patch(folder, files) => {
                    self.mark(Mark::Patches);
                    Change::of_patch(folder, files)
                        .into_iter()
                        .for_each(|(path, change)| self.change(&path, change));
                }
                Effect::Git(folder, operation) => self.git(folder, operation, step.bulk)?,
                Effect::Device(path) => self.stake(Stake::Catastrophe(format!(
                    "overwrite the disk {}",
                    path.display()
                ))),
                Effect::ForkBomb => self.stake(Stake::Catastrophe(
                    "start processes until the machine stalls".to_owned(),
                )),
                Effect::Maestro(command) => self.mark(Mark::Runs(command.clone())),
            }
        }
        self.remove(&removals, step.bulk)
    }

    fn mark(&mut self, mark: Mark) {
        if !self.call.marks.contains(&mark) {
            self.call.marks.push(mark);
        }
    }

    fn stake(&mut self, stake: Stake) {
        self.call.stakes.extend((!self.allowed).then_some(stake));
    }

    fn target(&mut self, path: &Path) {
        self.call
            .targets
            .extend((!self.allowed).then(|| path.to_owned()));
    }

    /// Has the call hold the file, if it is one that we keep track of.
    fn hold(&mut self, path: &Path, change: Change) {
        let cx = self.cx;
        if self.call.writes.len() >= FILES_HELD {
            return self.mark(Mark::Opaque);
        }
        if let Some(earlier) = self
            .call
            .writes
            .iter_mut()
            .find(|write| write.file.absolute() == path)
        {
            // After two changes the result is unknown, and the harsher one counts.
            earlier.change = match (&earlier.change, change) {
                (Change::Write(_), Change::Append | Change::InPlace) => Change::Overwrite,
                (first, Change::Append)
                | (
                    first @ (Change::Output | Change::Overwrite | Change::Remove),
                    Change::InPlace,
                ) => first.clone(),
                (_, second) => second,
            };
            return;
        }
        let is_tracked = |file: &maestro_core::RepoFile| {
            !file.is_internal()
                && (!file.checkout.is_repository() || file.checkout.shares_store_with(&cx.checkout))
        };
        if let Some(file) = cx
            .checkout
            .locate(path)
            .filter(is_tracked)
            .filter(|_| !places::is_disposable(cx, path))
        {
            let mut write = Write::new(file, change);
            write.allowed = self.allowed;
            self.call.writes.push(write);
        }
    }

    /// Runs `look` in the context of a checkout, which may belong to another repository.
    fn within<T>(
        &self,
        checkout: &Checkout,
        look: impl FnOnce(&Context) -> Result<T>,
    ) -> Result<T> {
        if checkout.shares_store_with(&self.cx.checkout) {
            look(self.cx)
        } else {
            look(&self.cx.at(&checkout.root)?)
        }
    }

    /// The dirty files among `pathspecs` that `wanted` picks, with their owners. This saves them too.
    fn at_risk(
        &self,
        folder: &Path,
        pathspecs: &[String],
        wanted: impl Fn(&Context, &mut Dirty) -> Result<bool>,
    ) -> Result<Vec<AtRisk>> {
        self.within(&Checkout::discover(folder), |cx| {
            let mut found = Vec::new();
            for mut dirty in maestro_work::survey(cx, folder, pathspecs)? {
                if !self.earlier.has_put_away(&dirty) && wanted(cx, &mut dirty)? {
                    found.push(AtRisk {
                        name: dirty.file.name_from(&self.cx.checkout.root),
                        others: dirty.others(cx, self.me)?,
                        dirty,
                    });
                }
            }
            Ok(found)
        })
    }
}

fn change_of(how: &How) -> Change {
    match how {
        How::Content(text) => Change::Write(text.clone()),
        How::Append => Change::Append,
        How::InPlace => Change::InPlace,
        How::Output => Change::Output,
        How::Overwrite => Change::Overwrite,
    }
}
