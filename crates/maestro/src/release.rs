//! `maestro release`.

use std::path::PathBuf;

use anyhow::Result;
use maestro_core::{Context, text};

use crate::caller::{self, Acting};

pub(crate) fn release(cx: &Context, acting: &Acting, paths: &[PathBuf]) -> Result<()> {
    let agent = acting.require(cx)?;
    let files = maestro_work::release(cx, &agent.id, caller::selector(paths)?)?;
    if files.is_empty() {
        say!("{} holds nothing{}.", agent.name, if paths.is_empty() { "" } else { " there" });
    } else {
        let names = text::list(files.iter().map(|file| file.name_from(&cx.checkout.root)), 20);
        say!("{} released {names}. Others may now edit there; the lines stay {0}'s.", agent.name);
    }
    Ok(())
}
