//! Git's own settings.

use std::path::Path;

use anyhow::Result;
use maestro_core::Checkout;

use crate::batch;
use crate::command::Git;

/// Reads a true-or-false setting from git's configuration. `None` if it is unset.
pub fn flag(checkout: &Checkout, name: &str) -> Result<Option<bool>> {
    let value = batch::ask_once(Git::new(&checkout.root, ["config", "--bool", name]), "")?;
    Ok(value.map(|value| value == "true"))
}

/// Reads a setting from git's configuration. `None` if it is unset.
pub fn text(checkout: &Checkout, name: &str) -> Result<Option<String>> {
    Git::new(&checkout.root, ["config", name]).none_on_exit_1()
}

/// Whether `git pull` is set up to rebase on a branch. `None` if nothing is set.
pub fn pull_rebases(checkout: &Checkout, branch: Option<&str>) -> Result<Option<bool>> {
    let mut names = vec!["pull.rebase".to_owned()];
    if let Some(branch) = branch {
        names.insert(0, format!("branch.{branch}.rebase"));
    }

    for name in names {
        // Besides a boolean, it can name a kind of rebase.
        let git = Git::new(&checkout.root, ["config", "--type=bool-or-str", &name]);
        if let Some(value) = git.none_on_exit_1()? {
            return Ok(Some(value != "false"));
        }
    }
    Ok(None)
}

/// One line of a configuration file.
#[derive(PartialEq)]
pub(crate) struct Setting {
    pub(crate) key: String,
    /// `None` is a key without `=`, which means true.
    pub(crate) value: Option<String>,
    /// It is the repository's or the checkout's, and not the user's or the system's.
    pub(crate) is_of_repository: bool,
}

impl Setting {
    pub(crate) fn new(key: &str, value: &str) -> Self {
        Self {
            key: key.to_owned(),
            value: Some(value.to_owned()),
            is_of_repository: true,
        }
    }
}

/// Lists the settings that hold in a folder, the one that wins last.
pub(crate) fn list(folder: &Path) -> Result<Vec<Setting>> {
    let output = Git::new(folder, ["config", "--list", "--show-scope", "-z"]).bytes()?;
    let output = String::from_utf8_lossy(&output);
    let fields: Vec<&str> = output.split('\0').collect();

    let mut settings = Vec::new();
    for [scope, entry] in fields.as_chunks().0 {
        let (key, value) = match entry.split_once('\n') {
            Some((key, value)) => (key, Some(value.to_owned())),
            None => (*entry, None),
        };
        settings.push(Setting {
            key: key.to_owned(),
            value,
            is_of_repository: matches!(*scope, "local" | "worktree"),
        });
    }
    Ok(settings)
}

/// Returns the text of a configuration file with these settings.
pub(crate) fn to_file(settings: &[Setting]) -> String {
    let quote = |text: &str| {
        format!(
            "\"{}\"",
            text.replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n")
        )
    };

    let mut file = String::new();
    for setting in settings {
        let Some((section, name)) = setting.key.rsplit_once('.') else {
            continue;
        };
        file += &match section.split_once('.') {
            Some((section, subsection)) => format!("[{section} {}]\n", quote(subsection)),
            None => format!("[{section}]\n"),
        };
        file += &match &setting.value {
            Some(value) => format!("\t{name} = {}\n", quote(value)),
            None => format!("\t{name}\n"),
        };
    }
    file
}
