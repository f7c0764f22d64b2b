//! Prepares an author's view for a command, as `maestro try` runs it.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use maestro_core::{Agent, Author, Context, Digest, FileRecord, RepoFile, Work, text};
use maestro_git::{TreeId, refs, status};

use super::file::FileView;
use super::folder::{ViewFolder, ViewRequest};
use super::own_branch;
use super::placement::{OwnFile, Placement, build_tree, latest_tip, place};
use crate::tracking::committed::write_optional_entry;

use crate::tracking::records::find_records;
use crate::tracking::sweep::sweep;
use crate::tracking::sync_and_load;
use crate::tracking::texts::Texts;

/// Whose lines a view has.
#[derive(Clone, Copy, PartialEq)]
pub enum TrialLines {
    Own,
    Nobodys,
}

/// A view that is ready for a command. No other process uses it until this is dropped.
pub struct Trial<'a> {
    folder: ViewFolder<'a>,
    /// How the view differs from what the caller may expect.
    pub notes: Vec<String>,
}

impl Trial<'_> {
    pub fn root(&self) -> &Path {
        self.folder.root()
    }

    /// What the command needs in its environment.
    pub fn variables(&self) -> &[(&'static str, String)] {
        &self.folder.variables
    }

    /// Returns a word with each path into the checkout made one into the view.
    pub fn redirect(&self, cx: &Context, word: &[u8]) -> Vec<u8> {
        super::redirect_paths(word, &cx.checkout.root, self.root())
    }

    /// Returns the place in the view of a path in the checkout.
    pub fn twin_of(&self, cx: &Context, path: &Path) -> Option<PathBuf> {
        super::twin(path, &cx.checkout.root, self.root())
    }
}

/// Brings the author's view up to date.
pub fn prepare_trial<'a>(cx: &'a Context, me: &Agent, lines: TrialLines) -> Result<Trial<'a>> {
    let _batch = maestro_git::Batch::begin();
    let checkout = &cx.checkout;
    ensure!(
        checkout.is_repository(),
        "{} is in no git repository",
        text::path(&checkout.root)
    );

    // Both walk the whole checkout, which is most of what a warm view costs.
    let (ignored, swept) = std::thread::scope(|scope| {
        let listing = scope.spawn(|| status::list_ignored(checkout));
        let swept = sweep(cx);
        (listing.join(), swept)
    });
    swept?;
    let ignored = ignored.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;

    let mut notes = Vec::new();
    let placement = match lines {
        TrialLines::Own => place_own_lines(cx, me, &mut notes)?,
        TrialLines::Nobodys => place_nothing(cx, me)?,
    };

    let request = ViewRequest {
        owner: me,
        is_baseline: lines == TrialLines::Nobodys,
        branch: placement.branch.as_deref(),
        ignored: &ignored,
        key: key_of(&placement),
    };
    let folder = ViewFolder::open(cx, &request, |scratch_index| {
        tree_of(cx, &placement, scratch_index)
    })?;
    Ok(Trial { folder, notes })
}

fn place_nothing(cx: &Context, me: &Agent) -> Result<Placement> {
    let branch = own_branch::load(cx, me)?.name;
    let parent = match &branch {
        Some(name) => Some(latest_tip(cx, name)?),
        None => refs::head(&cx.checkout)?,
    };
    Ok(Placement {
        branch,
        parent,
        changes: Vec::new(),
        committed: Default::default(),
    })
}

/// An agent works together with its parent and its subagents, so their lines count as its own.
fn place_own_lines(cx: &Context, me: &Agent, notes: &mut Vec<String>) -> Result<Placement> {
    let mut record = own_branch::load(cx, me)?;
    let mut family = vec![me.clone()];
    for other in cx.store.present()? {
        if other.id != me.id && other.is_self_parent_or_child(me) {
            record
                .committed
                .extend(own_branch::load(cx, &other)?.committed);
            family.push(other);
        }
    }
    record.committed.sort_by_key(|change| change.time);
    let is_own = |author: &Author| family.iter().any(|agent| agent.is_sole(author));

    let mut files = Vec::new();
    for (file, work, texts) in
        files_with_lines(cx, |author| family.iter().any(|agent| agent.may_be(author)))?
    {
        if work.ignored {
            continue;
        }
        let mut picked: Vec<usize> = (0..work.claims.len()).collect();
        picked.retain(|claim| is_own(&work.claims[*claim].author));
        if picked.is_empty() {
            notes.push(format!(
                "The view lacks the changes in {}, which may be another agent's.",
                text::plain(&file.path)
            ));
            continue;
        }

        // A view without the lines that these stand on would fail for no reason of theirs.
        let view = loop {
            let view = FileView::new(cx, &work, &texts, &|claim| picked.contains(&claim))?;
            let Some(needed) = view
                .dependency
                .filter(|needed| !picked.contains(&needed.claim))
            else {
                break view;
            };
            picked.push(needed.claim);
            let author = describe_author(cx, &work.claims[needed.claim].author);
            notes.push(format!(
                "The view also has the lines of {author} in {}, because yours are \
                bound up with them.",
                text::plain(&file.path)
            ));
        };
        files.push(OwnFile {
            file,
            base: texts.base,
            view: view.content,
        });
    }

    place(
        cx,
        &record,
        refs::head(&cx.checkout)?.as_ref(),
        files,
        |_| true,
    )
}

/// Syncs and returns this checkout's files in which an author that `is_wanted` picks has lines.
pub(crate) fn files_with_lines(
    cx: &Context,
    is_wanted: impl Fn(&Author) -> bool,
) -> Result<Vec<(RepoFile, Work, Texts)>> {
    let has_lines = |work: &Work| work.claims.iter().any(|claim| is_wanted(&claim.author));
    let is_candidate = |record: &FileRecord| {
        record.checkout() == cx.checkout.checkout_id()
            && (has_lines(&record.work) || record.lock.is_some())
    };

    let mut files = Vec::new();
    for (file, _) in find_records(cx, is_candidate)? {
        if let Some((work, texts)) = sync_and_load(cx, &file)?
            && has_lines(&work)
            && !file.is_internal()
        {
            files.push((file, work, texts));
        }
    }
    Ok(files)
}

/// Names an author for a reader.
pub(crate) fn describe_author(cx: &Context, author: &Author) -> String {
    if *author == Author::Outside {
        return "a person or another program".to_owned();
    }
    let names: Vec<String> = author
        .agents()
        .iter()
        .map(|agent| cx.store.name_of(agent))
        .collect();
    names.join(" or ")
}

/// Returns a value that is equal for placements with the same tree, without making that.
fn key_of(placement: &Placement) -> Digest {
    let mut key = format!("{:?}", placement.parent);
    for (file, content) in &placement.changes {
        key += &format!(
            "\0{}\0{:?}",
            file.path,
            content.as_ref().map(|content| &content.blob)
        );
    }
    Digest::of(key.as_bytes())
}

fn tree_of(cx: &Context, placement: &Placement, scratch_index: &Path) -> Result<TreeId> {
    let mut entries = Vec::new();
    for (file, content) in &placement.changes {
        let entry = write_optional_entry(file, content.as_ref())?;
        entries.push((file.path.clone(), entry));
    }
    build_tree(cx, placement.parent.as_ref(), &entries, scratch_index)
}

/// Returns a command line that runs `line` in a view. `options` are those of `maestro try`.
pub fn line_in_view(line: &str, options: &str) -> String {
    let line = line.trim();
    let start = format!("maestro try {options}--");

    // What follows a pipe, such as `tail`, reads no files of the view.
    let program = line
        .split('|')
        .next()
        .unwrap_or_default()
        .replace("2>&1", "");
    let first_word = program.split(' ').next().unwrap_or_default();
    let is_one_command =
        !line.contains([';', '\n']) && !line.contains("&&") && !line.contains("||");
    if is_one_command
        && !program.contains(['(', '{', '<', '>', '&', '*', '`', '!'])
        && !first_word.contains('=')
    {
        return format!("{start} {line}");
    }
    format!("{start} bash -c {}", text::quote(line))
}
