//! Committing one agent's lines and nobody else's. Nothing here writes a file that another agent
//! can see until the commit is ready: see `docs/work.md`.

mod forward;
mod hooks;
mod parts;
mod publish;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use maestro_core::{Agent, Context, Entry, Logged, RepoFile, fs, text};

pub use self::forward::fast_forward;
use self::hooks::Hooks;
use self::parts::Part;
use crate::tracking::settle::{TreeEntry, head};
use crate::{Git, Repository};

const ATTEMPTS: usize = 50;

pub struct CommitRequest<'a> {
    pub agent: &'a Agent,
    pub message: &'a str,
    /// Limits the commit to the files that it picks, and takes their inferred changes too.
    pub named: Option<&'a dyn Fn(&RepoFile) -> bool>,
    pub runs_hooks: bool,
}

pub struct Committed {
    pub commit: String,
    pub files: Vec<String>,
    /// Files with changes that seem to be the agent's, and were left out.
    pub inferred: Vec<String>,
    /// What the repository's hooks printed, and what became of their fixes.
    pub remarks: String,
}

pub fn commit(cx: &Context, request: &CommitRequest) -> Result<Committed> {
    let checkout = &cx.checkout;
    ensure!(
        checkout.is_repository(),
        "{} is in no git repository",
        text::path(&checkout.root)
    );
    Repository(checkout).ensure_not_midway()?;
    let _turn = take_turn(cx)?;
    let hooks = Hooks::find(cx, request.runs_hooks)?;
    crate::sweep(cx)?;
    for _ in 0..ATTEMPTS {
        let parent = head(checkout)?;
        let Some((parts, inferred)) = parts::gather(cx, request, &parent)? else {
            continue;
        };
        if parts.is_empty() {
            let hint = format!(
                "; its commands seem to have changed {}: name what is to be committed",
                text::list(&inferred, 20)
            );
            bail!(
                "{} has no uncommitted lines here{}",
                request.agent.name,
                if inferred.is_empty() { "" } else { &hint }
            );
        }
        let (mut tree, mut message, mut remarks) = (
            build_tree(cx, &parent, &parts)?,
            request.message.to_owned(),
            String::new(),
        );
        if let Some(hooks) = &hooks {
            (tree, message) = hooks.before(request.agent, &tree, &message, &mut remarks)?;
        }
        let commit = create(cx, &tree, &parent, &message)?;
        let subject = text::excerpt(message.trim_start().lines().next().unwrap_or_default(), 200);
        let Some(files) = publish::publish(cx, &parts, &parent, &commit, &subject)? else {
            continue;
        };
        parts
            .iter()
            .try_for_each(|part| part.note_committed(cx, &commit))?;
        cx.store.record(
            &Entry::new(Logged::Commit, Some(&request.agent.id))
                .detail(&format!("{commit:.8} {subject}")),
        )?;
        hooks
            .iter()
            .try_for_each(|hooks| hooks.after(&mut remarks))?;
        return Ok(Committed {
            commit,
            files,
            inferred,
            remarks,
        });
    }
    bail!("HEAD kept moving, so nothing was committed; try again")
}

/// One of our commands at a time moves a checkout's HEAD.
fn take_turn(cx: &Context) -> Result<maestro_core::OnDuty<'_>> {
    Ok(cx.store.await_duty(
        &format!("commit {}", cx.checkout.id()),
        Duration::from_secs(900),
    )?)
}

/// One line for `git update-index -z --index-info`. No entry removes the path.
fn index_line(path: &str, entry: Option<&TreeEntry>, like: &str) -> String {
    match entry {
        Some(entry) => format!("{} {}\t{path}\0", entry.mode, entry.id),
        None => format!("0 {}\t{path}\0", "0".repeat(like.len())),
    }
}

/// The parent's tree with the parts in it, made in an index of our own.
fn build_tree(cx: &Context, parent: &str, parts: &[Part]) -> Result<String> {
    let index = cx.store.dir().join(format!(
        "index-{}",
        maestro_core::Digest::of(cx.checkout.id().as_bytes()).short()
    ));
    // Ours is the only commit at work here, so a lock is one that a killed process left.
    fs::remove_optional(&index.with_extension("lock"))?;
    let git = |args: &[&str]| private(&cx.checkout.root, &index, args);
    git(&[
        "read-tree",
        if parent.is_empty() { "--empty" } else { parent },
    ])
    .bytes()?;
    let lines: String = parts
        .iter()
        .map(|part| index_line(&part.file.path, part.entry.as_ref(), parent))
        .collect();
    git(&["update-index", "-z", "--index-info"])
        .input(lines)
        .bytes()?;
    let tree = git(&["write-tree"]).text()?;
    fs::remove_optional(&index)?;
    Ok(tree)
}

fn private(root: &Path, index: &Path, args: &[&str]) -> Git {
    Git::new(root, args).env("GIT_INDEX_FILE", index)
}

fn create(cx: &Context, tree: &str, parent: &str, message: &str) -> Result<String> {
    let repository = Repository(&cx.checkout);
    let message = repository.git(["stripspace"]).input(message).bytes()?;
    ensure!(
        !message.is_empty(),
        "the commit message is empty; give one with -m"
    );
    // `commit-tree` does not look at this setting.
    let signing = repository.is_set("commit.gpgsign")?.then_some("-S");
    let parent = (!parent.is_empty())
        .then_some(["-p", parent])
        .into_iter()
        .flatten();
    repository
        .git(["commit-tree", tree])
        .args(parent)
        .args(signing)
        .input(message)
        .untimed()
        .text()
        .context("nothing was committed")
}
