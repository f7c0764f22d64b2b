//! Names that only programs written against an earlier release use.
#![expect(clippy::fn_params_excessive_bools, reason = "the old signatures stay")]

use std::path::Path;

use anyhow::Result;
use maestro_commands::ShouldStop;
use maestro_core::{Context, RunId};
pub use maestro_hosts::progress_line;

use crate::{Landing, UnfinishedWorkers};

pub struct Landed {
    pub commit: String,
    pub workers: Vec<String>,
}

#[deprecated = "use `land_run`"]
pub fn land(
    cx: &Context,
    id: &str,
    partial: bool,
    should_stop: ShouldStop,
    say: &dyn Fn(&str),
) -> Result<Landed> {
    let unfinished = if partial {
        UnfinishedWorkers::LeaveOut
    } else {
        UnfinishedWorkers::Refuse
    };
    let landed = crate::land_run(
        cx,
        &RunId::new(id),
        &Landing {
            unfinished,
            should_stop,
            say,
        },
    )?;
    Ok(Landed {
        commit: landed.commit.into(),
        workers: landed.workers,
    })
}

#[deprecated = "use `supervise_run`"]
pub fn supervise(cx: &Context, id: &str, plugin: &Path, should_stop: ShouldStop) -> Result<()> {
    crate::supervise_run(cx, &RunId::new(id), plugin, should_stop)
}
