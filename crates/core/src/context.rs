//! The surroundings of one hook or command.

use std::path::{Path, PathBuf};

use crate::checkout::Checkout;
use crate::config::Config;
use crate::error::Result;
use crate::records::Agent;
use crate::store::Store;
use crate::sys::env::Env;
use crate::sys::fs;

/// Where a hook or a command runs, and with what settings. Variables of this type are called `cx`.
#[derive(Debug)]
pub struct Context {
    pub env: Env,
    pub checkout: Checkout,
    pub config: Config,
    pub store: Store,
}

impl Context {
    /// Opens the checkout around `folder`, and creates its store if need be.
    pub fn open(env: Env, folder: &Path) -> Result<Self> {
        Self::with_store(env, folder, Store::at)
    }

    /// Like [`Self::open`], but for a dry run: nothing is written to the store.
    pub fn dry(env: Env, folder: &Path) -> Result<Self> {
        Self::with_store(env, folder, Store::dry)
    }

    /// Opens the same kind of context around another folder.
    pub fn at(&self, folder: &Path) -> Result<Self> {
        let env = self.env.clone();
        if self.store.is_dry() {
            Self::dry(env, folder)
        } else {
            Self::open(env, folder)
        }
    }

    /// Makes a dry copy, in which a query can bring records up to date without saving them.
    pub fn to_dry(&self) -> Result<Self> {
        Ok(Self {
            env: self.env.clone(),
            checkout: self.checkout.clone(),
            config: self.config.clone(),
            store: Store::dry(self.store.dir().to_owned())?,
        })
    }

    fn with_store(
        env: Env,
        folder: &Path,
        open_store: fn(PathBuf) -> Result<Store>,
    ) -> Result<Self> {
        let checkout = Checkout::discover(folder);
        let config = Config::load(&checkout, &env, None);
        let store = open_store(checkout.store_dir(&env)?)?;
        Ok(Self {
            env,
            checkout,
            config,
            store,
        })
    }

    /// Whether an agent matters here.
    ///
    /// All folders outside a repository share one store, so there only the agents in a folder above
    /// or below this one count.
    pub fn is_near(&self, agent: &Agent) -> bool {
        let root = &self.checkout.root;
        self.checkout.is_repository()
            || agent.checkout.starts_with(root)
            || root.starts_with(&agent.checkout)
    }

    /// Resolves a path like [`fs::resolve`], at no cost for the checkout's root.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        if path == self.checkout.root {
            self.checkout.root.clone()
        } else {
            fs::resolve(path)
        }
    }
}
