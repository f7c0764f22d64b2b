//! `maestro blame`.

use std::path::Path;

use anyhow::{Result, ensure};
use maestro_core::{Context, text};
use serde_json::json;

use crate::caller;
use crate::ui::columns::pad;
use crate::ui::style::{bold, diff_line, dim};
use crate::ui::{Format, Names};

pub(crate) fn show(cx: &Context, path: &Path, format: Format) -> Result<()> {
    let file = caller::locate_file(cx, path)?;
    let typed = text::path(path);
    ensure!(
        !file.absolute().is_dir(),
        "{typed} is a folder; name a file, or use `maestro diff`"
    );
    let lines = maestro_work::blame(cx, &file)?;
    ensure!(
        !lines.is_empty() || file.absolute().exists(),
        "there is no file {typed}; check the path"
    );

    let mut names = Names::new(&cx.store);
    if format.json {
        let mut rows = Vec::new();
        for line in lines {
            let row = json!({ "line": line.line, "removed": line.removed, "text": line.text });
            rows.push(names.with_author(row, &line.author));
        }
        say!("{}", json!({ "path": file.path, "lines": rows }));
        return Ok(());
    }

    if lines.is_empty() {
        say!("{} has no uncommitted lines.", text::plain(&file.path));
    }
    for line in lines {
        let author = bold(pad(&names.of_author(&line.author), 7));
        let number = dim(format!("{:>4}", line.line));
        let sign = if line.removed { '-' } else { '+' };
        let change = diff_line(&format!("{sign}{}", text::plain_lines(&line.text)));
        say!("{author} {number} {change}");
    }
    Ok(())
}
