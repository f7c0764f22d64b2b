//! A refused line: its steps as they were typed, and the caller's own files.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Agent, Checkout, Context, RepoFile, text};
use maestro_shell::{Analysis, Effect, GitCall, GitOp, Rewrite, SimpleCommand, Span};
use maestro_work::DirtyFile;

use crate::assess::Assessment;
use crate::risk::{FileAtRisk, Risk};

/// More names than this make a line that nobody can check.
const MAX_FILES_NAMED: usize = 60;

/// `Some` if the line has been rewritten, and `None` if no line can do what was meant.
pub(super) type Replaced = Option<()>;

pub(super) struct Line<'a> {
    pub(super) cx: &'a Context,
    pub(super) me: &'a Agent,
    pub(super) analysis: &'a Analysis,
    pub(super) assessment: &'a Assessment,
    pub(super) rewrite: Rewrite<'a>,
}

/// A git command, with its place in the line.
pub(super) struct TypedGit {
    pub(super) call: GitCall,
    pub(super) command: SimpleCommand,
    /// The indexes of the word `git`, and of the subcommand, among the command's words.
    program: usize,
    pub(super) subcommand: usize,
    /// It runs in another folder than its shell, by `-C`.
    is_elsewhere: bool,
}

/// A `git add`, with its place in the line.
pub(super) struct TypedAdd<'a> {
    pub(super) git: TypedGit,
    pub(super) step: usize,
    pub(super) paths: &'a [String],
    pub(super) takes_untracked: bool,
}

/// The script in `bash -c SCRIPT`.
pub(super) struct NestedScript {
    pub(super) text: String,
    pub(super) span: Span,
    pub(super) folder: PathBuf,
}

impl TypedGit {
    /// The end of its last word. Redirections may follow.
    pub(super) fn end(&self) -> usize {
        self.command
            .word_spans
            .last()
            .map_or(self.command.span.end, |span| span.end)
    }

    /// The place from `git` to the subcommand.
    pub(super) fn start(&self) -> Span {
        self.command.word_spans[self.program].start..self.command.word_spans[self.subcommand].end
    }

    /// The place of all that follows the subcommand, but for redirections.
    pub(super) fn arguments(&self) -> Span {
        self.start().end..self.end()
    }

    /// `maestro`, such that it runs in git's folder.
    pub(super) fn maestro(&self) -> String {
        if self.is_elsewhere {
            return format!(
                "env -C {} maestro",
                text::quote(&self.call.folder.to_string_lossy())
            );
        }
        "maestro".to_owned()
    }

    /// `git`, such that it runs in the same folder.
    pub(super) fn git(&self) -> String {
        if self.is_elsewhere {
            return format!(
                "git -C {}",
                text::quote(&self.call.folder.to_string_lossy())
            );
        }
        "git".to_owned()
    }

    /// Names files for a command in its folder, each after a space. `None` if they are too many.
    pub(super) fn name_files<'a>(
        &self,
        files: impl IntoIterator<Item = &'a RepoFile>,
    ) -> Option<String> {
        let mut names = String::new();
        for (count, file) in files.into_iter().enumerate() {
            if count == MAX_FILES_NAMED {
                return None;
            }
            names.push(' ');
            names += &text::quote(&relative_path(&self.call.folder, &file.absolute()));
        }
        Some(names)
    }
}

fn relative_path(folder: &Path, path: &Path) -> String {
    for (levels, ancestor) in folder.ancestors().enumerate() {
        if let Ok(rest) = path.strip_prefix(ancestor) {
            let name = format!("{}{}", "../".repeat(levels), rest.display());
            return if name.starts_with(['-', ':']) {
                format!("./{name}")
            } else {
                name
            };
        }
    }
    path.display().to_string()
}

impl<'a> Line<'a> {
    pub(super) fn risks_of(&self, step: usize) -> impl Iterator<Item = &'a Risk> + use<'a> {
        let risks = self
            .assessment
            .risks
            .iter()
            .zip(&self.assessment.risk_steps);
        risks
            .filter(move |(_, of_step)| **of_step == step)
            .map(|(risk, _)| risk)
    }

    /// The files that an add or a commit takes.
    pub(super) fn taken_by(&self, step: usize) -> Option<&'a [FileAtRisk]> {
        self.risks_of(step).find_map(|risk| match risk {
            Risk::Take { files, .. } => Some(files.as_slice()),
            _ => None,
        })
    }

    /// Whether one of the steps is known to write or remove a file of the checkout.
    pub(super) fn writes_in(&self, steps: Range<usize>) -> bool {
        self.writes_any_but(steps, &|_| false)
    }

    /// The same, for the files that `is_exempt` does not pick.
    pub(super) fn writes_any_but(
        &self,
        steps: Range<usize>,
        is_exempt: &dyn Fn(&RepoFile) -> bool,
    ) -> bool {
        let is_work = |file: RepoFile| {
            file.checkout == self.cx.checkout && !file.is_internal() && !is_exempt(&file)
        };
        let mut effects = self.analysis.steps[steps]
            .iter()
            .flat_map(|step| &step.effects);
        effects.any(|effect| match effect {
            Effect::Write(path, _) | Effect::Remove(path) => {
                self.cx.checkout.locate(path).is_some_and(is_work)
            }
            Effect::Patch(..) => true,
            _ => false,
        })
    }

    /// Whether an earlier step than this one runs one of these subcommands, of git's or of ours.
    pub(super) fn has_run(&self, step: usize, subcommands: &[&str]) -> bool {
        self.analysis.steps[..step].iter().any(|earlier| {
            match (GitCall::of(earlier), &earlier.words[..]) {
                (Some(call), _) => subcommands.contains(&call.subcommand.as_str()),
                (None, [program, subcommand, ..]) => {
                    program == "maestro" && subcommands.contains(&subcommand.as_str())
                }
                _ => false,
            }
        })
    }

    /// The first git operation of a step.
    pub(super) fn operation(&self, step: usize) -> Option<&'a GitOp> {
        self.analysis.steps[step]
            .effects
            .iter()
            .find_map(|effect| match effect {
                Effect::Git(_, operation) => Some(operation),
                _ => None,
            })
    }

    /// Whether a step comes from an alias, or from a wrapper that may run nothing but git.
    fn is_indirect(&self, step: usize) -> bool {
        let spans = &self.analysis.spans;
        (0..step)
            .filter(|earlier| spans[*earlier] == spans[step])
            .filter_map(|earlier| self.analysis.steps[earlier].words.first())
            .any(|program| program == "git" || !maestro_shell::is_known_program(program))
    }

    /// Returns a step that is a git command in the caller's checkout, if that was typed as such.
    pub(super) fn git(&self, step: usize) -> Option<TypedGit> {
        let call = GitCall::of(&self.analysis.steps[step])?;
        let command = self.rewrite.command_at(&self.analysis.spans[step])?.clone();
        let is_git = |word: &Option<String>| {
            word.as_deref()
                .is_some_and(|word| word == "git" || word.ends_with("/git"))
        };
        let program = command.words.iter().position(is_git)?;
        let subcommand = (program + 1..command.words.len())
            .find(|index| command.word(*index) == Some(&call.subcommand))?;

        // `xargs` would add operands that we do not see here.
        let has_more_operands = command.words[..program]
            .iter()
            .flatten()
            .any(|word| word == "xargs" || word == "find");
        let is_here = Checkout::around(&call.folder).as_ref() == Some(&self.cx.checkout);
        if has_more_operands || !is_here || call.has_settings || self.is_indirect(step) {
            return None;
        }

        let is_elsewhere = self.analysis.steps[step].folder.as_ref() != Some(&call.folder);
        Some(TypedGit {
            call,
            command,
            program,
            subcommand,
            is_elsewhere,
        })
    }

    /// Returns a step that is a `git add`, if that was typed as such.
    pub(super) fn add(&self, step: usize) -> Option<TypedAdd<'a>> {
        let GitOp::Add { paths, untracked } = self.operation(step)? else {
            return None;
        };
        Some(TypedAdd {
            git: self.git(step)?,
            step,
            paths,
            takes_untracked: *untracked,
        })
    }

    /// Puts `maestro ARGUMENTS` in the place of a git command. Its redirections stay.
    pub(super) fn replace_with_maestro(&mut self, git: &TypedGit, arguments: &str) {
        self.rewrite.replace(
            git.start().start..git.end(),
            format!("{} {arguments}", git.maestro()),
        );
    }

    /// Returns the script that a step is part of, if that is passed to a shell as one literal word.
    pub(super) fn nested_script(&self, step: usize) -> Option<NestedScript> {
        let span = &self.analysis.spans[step];
        let command = self.rewrite.command_at(span)?;
        let is_shell = matches!(
            command.program()?.rsplit('/').next()?,
            "bash" | "sh" | "zsh"
        );
        if !is_shell || !matches!(command.word(1)?, "-c" | "-lc" | "-ec") {
            return None;
        }

        let shell_step = self.analysis.spans.iter().position(|other| other == span)?;
        Some(NestedScript {
            text: command.word(2)?.to_owned(),
            span: command.word_spans[2].clone(),
            folder: self.analysis.steps[shell_step].folder.clone()?,
        })
    }

    /// Names those of the files in which the caller has lines, if there are some and it shares
    /// none. Git stages and stashes whole files.
    pub(super) fn name_unshared_files<'b>(
        &self,
        git: &TypedGit,
        files: impl IntoIterator<Item = &'b FileAtRisk>,
    ) -> Option<String> {
        let own: Vec<&FileAtRisk> = files
            .into_iter()
            .filter(|file| file.dirty.has_lines_of(self.me))
            .collect();
        if own.is_empty() || !own.iter().all(|file| file.is_own()) {
            return None;
        }
        git.name_files(own.iter().map(|file| &file.dirty.file))
    }

    /// Lists the uncommitted files in which the caller has lines.
    pub(super) fn own_files(&self) -> Result<Vec<DirtyFile>> {
        let mut files = maestro_work::scan_status(self.cx, &self.cx.checkout.root, &[])?;
        files.retain(|dirty| dirty.has_lines_of(self.me));
        Ok(files)
    }
}
