//! Leaving a host's settings as they were.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use maestro_core::{Env, Error, Host, fs};
use serde::{Deserialize, Serialize};

/// What an install has done to one host.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Receipt {
    /// The settings file before it; `None` if there was none.
    pub(super) original: Option<String>,
    pub(super) rules: Vec<String>,
}

/// Replaces a file of the user's, keeping its mode and any link that leads to it.
pub(super) fn rewrite(file: &Path, text: &str) -> Result<()> {
    let mode = file
        .metadata()
        .map_or(fs::PRIVATE, |meta| meta.permissions().mode() & 0o777);
    Ok(fs::write_atomically(
        &fs::resolve(file),
        text.as_bytes(),
        mode,
    )?)
}

pub(super) fn read(file: &Path) -> Result<Option<String>> {
    Ok(fs::read_optional(file)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
}

impl Receipt {
    fn path(env: &Env, host: Host) -> Result<PathBuf> {
        Ok(env
            .state_dir()
            .ok_or(Error::NoHome)?
            .join(format!("installed-{host}.json")))
    }

    pub(super) fn load(env: &Env, host: Host) -> Result<Option<Self>> {
        Ok(fs::read_optional(&Self::path(env, host)?)?
            .and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Makes sure that there is one, from before any change to `file`.
    pub(super) fn open(env: &Env, host: Host, file: &Path) -> Result<Self> {
        let receipt = Self::load(env, host)?.map_or_else(
            || {
                read(file).map(|original| Self {
                    original,
                    rules: Vec::new(),
                })
            },
            Ok,
        )?;
        receipt.save(env, host).map(|()| receipt)
    }

    pub(super) fn save(&self, env: &Env, host: Host) -> Result<()> {
        Ok(fs::write_atomically(
            &Self::path(env, host)?,
            &serde_json::to_vec(self)?,
            fs::PRIVATE,
        )?)
    }

    /// If `file` means what it did before, gives it back its very bytes.
    pub(super) fn close<T: PartialEq>(
        self,
        env: &Env,
        host: Host,
        file: &Path,
        meaning: impl Fn(&str) -> Option<T>,
    ) -> Result<()> {
        let now = meaning(&read(file)?.unwrap_or_default());
        if now.is_some() && now == meaning(self.original.as_deref().unwrap_or_default()) {
            self.original.map_or_else(
                || Ok(fs::remove_optional(file)?),
                |original| rewrite(file, &original),
            )?;
        }
        Ok(fs::remove_optional(&Self::path(env, host)?)?)
    }
}
