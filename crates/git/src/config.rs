//! Git's own settings.

use anyhow::Result;
use maestro_core::Checkout;

use crate::command::Git;

/// Reads a true-or-false setting from git's configuration. `None` if it is unset.
pub fn flag(checkout: &Checkout, name: &str) -> Result<Option<bool>> {
    let value = Git::new(&checkout.root, ["config", "--bool", name]).none_on_exit_1()?;
    Ok(value.map(|value| value == "true"))
}
