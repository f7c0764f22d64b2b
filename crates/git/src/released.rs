//! Names that only programs written against an earlier release use.

use std::path::Path;

use anyhow::Result;

use crate::{Git, refs};

impl Git {
    #[deprecated = "use `refs::resolve`"]
    pub fn commit(folder: &Path, name: &str) -> Result<Option<String>> {
        Ok(refs::resolve_user_input(folder, name)?.map(String::from))
    }
}
