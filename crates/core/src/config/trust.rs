//! Approvals of a project's files. They live outside the project, so a clone cannot bring its own.

use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::error::{Error, Result};
use crate::sys::digest::Digest;
use crate::sys::env::Env;
use crate::sys::fs;

/// Whether a value comes from the user, or from a file that the user has approved.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TrustLevel {
    Trusted,
    Untrusted,
}

/// The user's approvals for one project.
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

    /// Whether the user has approved the file with exactly this content.
    pub fn covers(&self, file: &Path, content: &[u8]) -> bool {
        self.marker(file, content)
            .is_some_and(|marker| marker.exists())
    }

    /// Approves the file with exactly this content.
    pub fn approve(&self, file: &Path, content: &[u8]) -> Result<()> {
        let marker = self.marker(file, content).ok_or(Error::NoHome)?;
        fs::write_atomically(&marker, file.as_os_str().as_encoded_bytes(), fs::PRIVATE)
    }

    /// The file whose existence is the approval.
    ///
    /// It goes by the name within the project, so that linked checkouts share approvals.
    fn marker(&self, file: &Path, content: &[u8]) -> Option<PathBuf> {
        let name = file
            .strip_prefix(&self.checkout.root)
            .or_else(|_| file.strip_prefix(self.checkout.project_root()))
            .unwrap_or(file);

        let digest = Digest::of_parts(&[
            self.checkout.project().as_os_str().as_encoded_bytes(),
            name.as_os_str().as_encoded_bytes(),
            content,
        ]);
        Some(self.folder.as_ref()?.join(digest.as_str()))
    }
}
