//! Finds the store of the repository that a file is in, which need not be the caller's.

use std::cell::RefCell;

use anyhow::Result;
use maestro_core::{Checkout, Context};

thread_local! {
    /// Each store is opened once, because two handles would wait for each other's lock.
    static OPENED: RefCell<Vec<&'static Context>> = const { RefCell::new(Vec::new()) };
}

/// Returns the context whose store has the records of a checkout's files.
///
/// Files outside any repository belong with the caller's.
pub fn context_of<'a>(cx: &'a Context, checkout: &Checkout) -> Result<&'a Context> {
    if !checkout.is_repository() {
        return Ok(cx);
    }
    let folder = checkout.store_dir(&cx.env)?;
    if folder == cx.store.dir() {
        return Ok(cx);
    }

    OPENED.with_borrow_mut(|opened| {
        let is_wanted = |other: &&Context| {
            other.store.dir() == folder && other.store.is_dry() == cx.store.is_dry()
        };
        if let Some(other) = opened.iter().copied().find(is_wanted) {
            return Ok(other);
        }

        let other: &'static Context = Box::leak(Box::new(cx.at(&checkout.root)?));
        opened.push(other);
        Ok(other)
    })
}

/// Like [`context_of`], but makes no store where no agent has ever worked.
pub fn existing_context_of<'a>(
    cx: &'a Context,
    checkout: &Checkout,
) -> Result<Option<&'a Context>> {
    if checkout.is_repository() && !checkout.store_dir(&cx.env)?.exists() {
        return Ok(None);
    }
    Ok(Some(context_of(cx, checkout)?))
}
