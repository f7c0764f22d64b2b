use std::path::{Path, PathBuf};

use crate::{Checkout, Config, Env, Result, Store};

/// Where a hook or a command runs, and with what settings.
#[derive(Debug)]
pub struct Context {
    pub env: Env,
    pub checkout: Checkout,
    pub config: Config,
    pub store: Store,
}

impl Context {
    /// All folders outside a repository share one store, but only the agents around ours matter.
    pub fn is_near(&self, agent: &crate::Agent) -> bool {
        let root = &self.checkout.root;
        self.checkout.is_repository()
            || agent.checkout.starts_with(root)
            || root.starts_with(&agent.checkout)
    }

    pub fn open(env: Env, folder: &Path) -> Result<Self> {
        Self::with(env, folder, Store::at)
    }

    /// [`crate::fs::resolve`], at no cost for the checkout's root.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        if path == self.checkout.root {
            self.checkout.root.clone()
        } else {
            crate::fs::resolve(path)
        }
    }

    /// For looking only: nothing is written to the store.
    pub fn dry(env: Env, folder: &Path) -> Result<Self> {
        Self::with(env, folder, Store::dry)
    }

    /// The same kind of context, around another folder.
    pub fn at(&self, folder: &Path) -> Result<Self> {
        Self::with(
            self.env.clone(),
            folder,
            if self.store.is_dry() {
                Store::dry
            } else {
                Store::at
            },
        )
    }

    fn with(env: Env, folder: &Path, store: fn(PathBuf) -> Result<Store>) -> Result<Self> {
        let checkout = Checkout::discover(folder);
        Ok(Self {
            config: Config::load(&checkout, &env, None),
            store: store(checkout.store_dir(&env)?)?,
            checkout,
            env,
        })
    }
}
