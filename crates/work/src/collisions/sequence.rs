//! Two files that take the same number in a sequence, as migrations and decision records can.

use std::path::Path;

use anyhow::Result;
use maestro_core::{Agent, CommitOwner, Context, RepoFile, fs};
use maestro_git::history;

use super::{Collision, Edit, describe_place, find_other_author, is_other};

/// A name such as `0008_users.up.sql`, `V8__users.sql` or `adr-008-users`.
#[derive(Debug, PartialEq)]
struct Numbered {
    prefix: String,
    number: u32,
    /// It has a prefix or leading zeros.
    looks_counted: bool,
    /// What follows the number, without extensions. Files that belong together share it.
    title: String,
}

impl Numbered {
    fn parse(name: &str) -> Option<Self> {
        let (prefix, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let title = rest
            .strip_prefix(['_', '-'])?
            .trim_start_matches('_')
            .split('.')
            .next()?;

        let is_year = digits.len() == 4 && (digits.starts_with("19") || digits.starts_with("20"));
        let is_date =
            digits.len() > 6 || is_year || (digits.len() == 6 && !digits.starts_with('0'));
        let has_usual_prefix =
            ["", "v", "m", "adr-", "adr", "adr_", "rfc-"].contains(&prefix.to_lowercase().as_str());
        if is_date || !has_usual_prefix || !title.starts_with(char::is_alphabetic) {
            return None;
        }

        let title = title.trim_end_matches("_up").trim_end_matches("_down");
        Some(Self {
            prefix: prefix.to_lowercase(),
            number: digits.parse().ok()?,
            looks_counted: !prefix.is_empty() || digits.starts_with('0'),
            title: title.to_owned(),
        })
    }

    fn clashes_with(&self, other: &Self) -> bool {
        self.prefix == other.prefix && self.number == other.number && self.title != other.title
    }
}

pub(super) fn check(cx: &Context, me: &Agent, edit: &Edit) -> Result<Option<Collision>> {
    if edit.before.is_some() {
        return Ok(None);
    }

    // The number may be on the file, or on a folder of its own.
    for path in Path::new(&edit.file.path).ancestors().take(2) {
        if let Some(own) = Numbered::parse(&fs::base_name(path)) {
            return check_folder(cx, me, edit.file, path.parent().unwrap_or(path), &own);
        }
    }
    Ok(None)
}

fn check_folder(
    cx: &Context,
    me: &Agent,
    file: &RepoFile,
    folder: &Path,
    own: &Numbered,
) -> Result<Option<Collision>> {
    let mut entries = Vec::new();
    for checkout in [file.checkout.clone()]
        .into_iter()
        .chain(file.checkout.siblings())
    {
        for path in fs::list(&checkout.root.join(folder))? {
            if let Some(numbered) = Numbered::parse(&fs::base_name(&path)) {
                entries.push((
                    checkout.file(&fs::name_from(&checkout.root, &path)),
                    numbered,
                ));
            }
        }
    }

    // Where other numbers are shared too they are no sequence, and neither is a lone `404_en.html`.
    let others: Vec<&Numbered> = entries
        .iter()
        .filter(|(entry, numbered)| {
            entry.checkout == file.checkout && numbered.number != own.number
        })
        .map(|(_, numbered)| numbered)
        .collect();
    let shared = others
        .iter()
        .filter(|a| others.iter().any(|b| a.clashes_with(b)))
        .count();
    let follows_another = others.iter().any(|other| other.number + 1 == own.number);
    if shared * 2 > others.len() || !(own.looks_counted || follows_another) {
        return Ok(None);
    }

    let highest = entries
        .iter()
        .map(|(_, numbered)| numbered.number)
        .max()
        .unwrap_or(own.number);
    for (entry, _) in entries
        .iter()
        .filter(|(_, numbered)| numbered.clashes_with(own))
    {
        if let Some(author) = find_author_under(cx, me, entry)?.or(find_committer(cx, me, entry)?) {
            return Ok(Some(Collision {
                topic: format!("number {} {}", folder.display(), own.number),
                text: format!(
                    "{} has taken the number {} already, for {}. The next free one is {}.",
                    author.label(),
                    own.number,
                    describe_place(entry, file),
                    highest + 1
                ),
            }));
        }
    }
    Ok(None)
}

/// Finds the other agent that has made the last commit to a file or folder.
fn find_committer(cx: &Context, me: &Agent, entry: &RepoFile) -> Result<Option<Agent>> {
    let Some(commit) = history::last_change(entry)? else {
        return Ok(None);
    };
    let owner: Option<CommitOwner> = cx.store.load(&commit)?;
    let Some(owner) = owner else { return Ok(None) };
    let makers: Vec<Agent> = cx.store.load_many(owner.agents)?;
    Ok(makers.into_iter().find(|maker| is_other(maker, me)))
}

/// Finds the other agent that has written a file, or one directly in a folder.
fn find_author_under(cx: &Context, me: &Agent, entry: &RepoFile) -> Result<Option<Agent>> {
    if !entry.absolute().is_dir() {
        return find_other_author(cx, me, entry);
    }

    for path in fs::list(&entry.absolute())? {
        let file = entry
            .checkout
            .file(&fs::name_from(&entry.checkout.root, &path));
        if let Some(author) = find_other_author(cx, me, &file)? {
            return Ok(Some(author));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::Numbered;

    #[test]
    fn only_different_titles_under_one_number_clash() {
        for (left, right, clashes) in [
            ("0008_users.sql", "0008_orders.sql", true),
            ("V8__users.sql", "V8__orders.sql", true),
            ("adr-012-queues.md", "ADR-12-caches.md", true),
            ("000008_users.up.sql", "000008_users.down.sql", false),
            ("0008_users.sql", "0009_orders.sql", false),
            ("2026-plans.md", "2026-notes.md", false),
            ("20261229_users.sql", "20261229_orders.sql", false),
            ("12-29-one.md", "12-29-two.md", false),
            ("x86_a.rs", "x86_b.rs", false),
        ] {
            let both = Numbered::parse(left).zip(Numbered::parse(right));
            assert_eq!(
                both.is_some_and(|(a, b)| a.clashes_with(&b)),
                clashes,
                "{left}"
            );
        }
    }
}
