//! Names that only programs written against an earlier release use.

use std::path::Path;

use anyhow::Result;

use crate::{Git, refs};

impl Git {
    #[deprecated = "use `none_on_any_refusal`, or `none_on_exit_1` where only that means no"]
    pub fn answer(self) -> Result<Option<String>> {
        self.none_on_any_refusal()
    }

    #[deprecated = "use `false_on_any_refusal`"]
    pub fn succeeds(self) -> Result<bool> {
        self.false_on_any_refusal()
    }
    #[deprecated = "use `refs::resolve`"]
    pub fn commit(folder: &Path, name: &str) -> Result<Option<String>> {
        Ok(refs::resolve_user_input(folder, name)?.map(String::from))
    }
}
