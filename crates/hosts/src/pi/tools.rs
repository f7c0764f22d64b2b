//! What each of Pi's tools does.

use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::fs;
use serde_json::Value;

use crate::event::{Action, Change, Tolerance};
use crate::tools::{self, ReplacementFields, required_text};

/// `codemode` is here because each call of its script has events of its own.
const READ_ONLY_TOOLS: [&str; 4] = ["codemode", "find", "grep", "ls"];

const REPLACEMENT: ReplacementFields = ReplacementFields {
    old: "oldText",
    new: "newText",
    all: None,
};

pub(super) fn parse_action(tool: &str, input: &Value, cwd: &Path) -> Result<Action> {
    let path = || required_text(tool, input, "path").map(|typed| resolve(typed, cwd));

    Ok(match tool {
        "read" => Action::Read(path()?, tools::lines_from_offset(input)),
        "write" => tools::edit(path()?, tools::write(&input["content"])),
        "edit" => match input["edits"].as_array() {
            Some(edits) => tools::edit(
                path()?,
                REPLACEMENT.loose_change(edits, Tolerance::Spelling),
            ),
            None => tools::edit(path()?, Change::InPlace),
        },
        "bash" => Action::Shell(required_text(tool, input, "command")?.to_owned()),
        _ if READ_ONLY_TOOLS.contains(&tool) => Action::Look,
        _ => Action::Other,
    })
}

/// The file that Pi takes for a path that the model has typed.
fn resolve(typed: &str, cwd: &Path) -> PathBuf {
    let is_wide_space = |character: char| {
        matches!(
            character,
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}'
        )
    };
    let typed = typed
        .strip_prefix('@')
        .unwrap_or(typed)
        .replace(is_wide_space, " ");

    if typed.starts_with("file://") {
        fs::resolve(Path::new(&tools::decode_url(&typed)))
    } else {
        fs::resolve(&cwd.join(tools::expand_home(&typed)))
    }
}

pub(super) fn aliases(tool: &str) -> &'static [&'static str] {
    match tool {
        "read" => &["Read"],
        "write" => &["Write"],
        "edit" => &["Edit"],
        "bash" => &["Bash"],
        "find" => &["Glob"],
        "grep" => &["Grep"],
        _ => &[],
    }
}
