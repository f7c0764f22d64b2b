//! The files that a call writes, each opened at most once for all the rules.

use anyhow::Result;
use maestro_core::{Context, RepoFile};
use maestro_protocol::Invocation;
use maestro_work::{Change, Tracked};

pub(crate) struct Write {
    pub(crate) file: RepoFile,
    pub(crate) change: Change,
    /// The user's settings allow the command that makes it.
    pub(crate) allowed: bool,
    opened: Option<Opened>,
}

pub(crate) struct Opened {
    pub(crate) tracked: Tracked<'static>,
    /// The content that the call will leave, if that is known.
    pub(crate) result: Option<Vec<u8>>,
}

impl Write {
    pub(crate) fn new(file: RepoFile, change: Change) -> Self {
        Self {
            file,
            change,
            allowed: false,
            opened: None,
        }
    }

    pub(crate) fn open(&mut self, cx: &'static Context) -> Result<&mut Opened> {
        let opened = match self.opened.take() {
            Some(opened) => opened,
            None => {
                let tracked = Tracked::open(cx, self.file.clone())?;
                Opened {
                    result: self.change.result(tracked.bytes()),
                    tracked,
                }
            }
        };
        Ok(self.opened.insert(opened))
    }
}

pub(crate) fn of_edits(invocation: &Invocation) -> Vec<Write> {
    let edits = invocation.event.edits().iter();
    let located = edits.filter_map(|edit| {
        Some(Write::new(
            invocation.cx.checkout.locate(&edit.path)?,
            edit.change.clone(),
        ))
    });
    located.filter(|write| !write.file.is_internal()).collect()
}
