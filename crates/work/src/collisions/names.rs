//! One agent removes or renames a name, and another starts to use it.

use anyhow::Result;
use maestro_core::{Agent, AgentId, Checkout, CommitId, Context, Record, RepoFile, fs};
use maestro_git::{refs, search};
use serde::{Deserialize, Serialize};

use super::definitions::{defines, language_of, may_use_from, mentions, removed_names};
use super::{Collision, Edit, describe_place, find_other_author, is_other};
use crate::tracking::committed::version_in_commit;
use crate::tracking::content::bytes_of;

const REMOVALS_KEPT: usize = 100;

/// Each name costs some git calls, so only so many of one edit are looked into.
const MAX_NAMES_CHECKED: usize = 5;

/// The latest definitions that agents have removed. Any may have been merged or undone since.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct RemovedNames {
    removals: Vec<Removal>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Removal {
    name: String,
    agent: AgentId,
    /// The root of its checkout.
    root: std::path::PathBuf,
    path: String,
}

impl Record for RemovedNames {
    const FOLDER: &str = "names";
}

const KEY: &str = "removed";

/// Records the definitions that an edit has removed, and returns their names.
pub(super) fn record_removals<'a>(
    cx: &Context,
    me: &Agent,
    edit: &Edit<'a>,
) -> Result<Vec<&'a str>> {
    if language_of(&edit.file.path).is_none() {
        return Ok(Vec::new());
    }
    let names = removed_names(edit.before.unwrap_or_default(), edit.after);
    if names.is_empty() {
        return Ok(names);
    }

    cx.store.update(KEY, |record: &mut RemovedNames| {
        for name in &names {
            let removal = Removal {
                name: (*name).to_owned(),
                agent: me.id.clone(),
                root: edit.file.checkout.root.clone(),
                path: edit.file.path.clone(),
            };
            record.removals.retain(|earlier| *earlier != removal);
            record.removals.push(removal);
        }
        let excess = record.removals.len().saturating_sub(REMOVALS_KEPT);
        record.removals.drain(..excess);
    })?;
    Ok(names)
}

/// Finds the names that an edit starts to use, and that another's unmerged work removes.
pub(super) fn check_uses(cx: &Context, me: &Agent, edit: &Edit) -> Result<Vec<Collision>> {
    let mut collisions = Vec::new();
    let Some(language) = language_of(&edit.file.path) else {
        return Ok(collisions);
    };

    let is_newly_used = |removal: &Removal| {
        removal.agent != me.id
            && language_of(&removal.path) == Some(language)
            && mentions(edit.after, &removal.name)
            && !mentions(edit.before.unwrap_or_default(), &removal.name)
            && !defines(edit.after, &removal.name)
            && may_use_from(&edit.file.path, edit.after, &removal.path)
    };
    let record: RemovedNames = cx.store.load(KEY)?.unwrap_or_default();

    for removal in record
        .removals
        .into_iter()
        .filter(is_newly_used)
        .take(MAX_NAMES_CHECKED)
    {
        let theirs = Checkout::discover(&removal.root).file(&removal.path);
        if let Some(remover) = cx.store.load::<Agent>(&removal.agent)?
            && is_other(&remover, me)
            && theirs.checkout.common_dir() == edit.file.checkout.common_dir()
            && is_unmerged_removal(cx, &theirs, &edit.file.checkout, &removal.name)?
        {
            collisions.push(Collision {
                topic: format!("name {} {}", remover.id, removal.name),
                text: format!(
                    "You have started to use `{}`, which {} has removed or renamed in {}. If it \
                     is the same one, that will break when both changes are merged.",
                    removal.name,
                    remover.label(),
                    describe_place(&theirs, edit.file)
                ),
            });
        }
    }
    Ok(collisions)
}

/// Finds the names that an edit has removed, and that another's unmerged work starts to use.
pub(super) fn check_removals(
    cx: &Context,
    me: &Agent,
    file: &RepoFile,
    names: &[&str],
) -> Result<Vec<Collision>> {
    let mut collisions = Vec::new();
    for name in names.iter().take(MAX_NAMES_CHECKED) {
        for checkout in [file.checkout.clone()]
            .into_iter()
            .chain(file.checkout.siblings())
        {
            if let Some((user, place)) = find_new_use(cx, me, file, &checkout, name)?
                && is_unmerged_removal(cx, file, &checkout, name)?
            {
                collisions.push(Collision {
                    topic: format!("name {} {name}", user.id),
                    text: format!(
                        "You have removed or renamed `{name}`, which {} has started to use in {}. \
                         If it is the same one, that will break when both changes are merged: \
                         tell it with `maestro send \
                         {} \"...\"`.",
                        user.label(),
                        describe_place(&place, file),
                        user.name
                    ),
                });
            }
        }
    }
    Ok(collisions)
}

/// Finds another agent's file in a checkout that has a name, and lacked it where the two parted.
fn find_new_use(
    cx: &Context,
    me: &Agent,
    defining: &RepoFile,
    checkout: &Checkout,
    name: &str,
) -> Result<Option<(Agent, RepoFile)>> {
    let agents = cx.store.present()?;
    if !agents
        .iter()
        .any(|agent| agent.checkout == checkout.root && is_other(agent, me))
    {
        return Ok(None);
    }

    for file in files_with(checkout, name, &defining.path)? {
        if let Some(author) = find_other_author(cx, me, &file)?
            && let text = read(&file)?
            && mentions(&text, name)
            && may_use_from(&file.path, &text, &defining.path)
        {
            let earlier = version_in_commit(
                cx,
                &file,
                fork_point(checkout, &defining.checkout)?.as_ref(),
                None,
            )?;
            if !mentions(bytes_of(earlier.as_ref()), name) {
                return Ok(Some((author, file)));
            }
        }
    }
    Ok(None)
}

/// Whether a file had the name where its checkout and the user's parted, and no other file would
/// define it after a merge.
fn is_unmerged_removal(
    cx: &Context,
    defining: &RepoFile,
    users: &Checkout,
    name: &str,
) -> Result<bool> {
    let fork = fork_point(&defining.checkout, users)?;
    let earlier = version_in_commit(cx, defining, fork.as_ref(), None)?;
    if !defines(bytes_of(earlier.as_ref()), name) {
        return Ok(false);
    }

    let mut candidates = files_with(&defining.checkout, name, &defining.path)?;
    if *users != defining.checkout {
        let mut of_user = files_with(users, name, &defining.path)?;
        of_user.retain(|file| file.path != defining.path);
        candidates.extend(of_user);
    }
    for file in candidates {
        if defines(&read(&file)?, name) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn fork_point(ours: &Checkout, theirs: &Checkout) -> Result<Option<CommitId>> {
    match (refs::head(ours)?, refs::head(theirs)?) {
        (Some(left), Some(right)) if left != right => refs::merge_base(ours, &left, &right),
        (head, _) => Ok(head),
    }
}

/// Lists the files that have a word, and are in the language of the file `like`.
fn files_with(checkout: &Checkout, word: &str, like: &str) -> Result<Vec<RepoFile>> {
    let extensions = language_of(like).unwrap_or_default().split(' ');
    let pathspecs: Vec<String> = extensions
        .map(|extension| format!("*.{extension}"))
        .collect();
    let names = search::files_with_word(checkout, word, &pathspecs)?;
    Ok(names.iter().map(|name| checkout.file(name)).collect())
}

fn read(file: &RepoFile) -> Result<Vec<u8>> {
    Ok(fs::read_optional(&file.absolute())?.unwrap_or_default())
}
