//! Approvals of a project's files. They live outside the project, so a clone cannot bring its own.

use std::path::{Path, PathBuf};

use crate::{Checkout, Digest, Env, Error, Result, fs};

pub struct Trust<'a> {
    checkout: &'a Checkout,
    folder: Option<PathBuf>,
}

impl<'a> Trust<'a> {
    pub fn new(checkout: &'a Checkout, env: &Env) -> Self {
        Self {
            checkout,
            folder: env.state_dir().map(|dir| dir.join("trust")),
        }
    }

    /// One marker for each repository, name and exact content, so linked checkouts share approvals.
    fn marker(&self, file: &Path, content: &[u8]) -> Option<PathBuf> {
        let project = self.checkout.project();
        let name = [&self.checkout.root, self.checkout.project_root()]
            .iter()
            .find_map(|root| file.strip_prefix(root).ok());
        let parts = [project, name.unwrap_or(file)].map(|path| path.as_os_str().as_encoded_bytes());
        Some(
            self.folder
                .as_ref()?
                .join(Digest::of_parts(&[parts[0], parts[1], content]).as_str()),
        )
    }

    pub fn covers(&self, file: &Path, content: &[u8]) -> bool {
        self.marker(file, content)
            .is_some_and(|marker| marker.exists())
    }

    pub fn approve(&self, file: &Path, content: &[u8]) -> Result<()> {
        let marker = self.marker(file, content).ok_or(Error::NoHome)?;
        fs::write_atomically(&marker, file.as_os_str().as_encoded_bytes(), fs::PRIVATE)
    }
}
