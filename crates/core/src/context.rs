use std::path::Path;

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
        self.checkout.is_repository() || agent.checkout.starts_with(root) || root.starts_with(&agent.checkout)
    }

    pub fn open(env: Env, folder: &Path) -> Result<Self> {
        let checkout = Checkout::discover(folder);
        Ok(Self {
            config: Config::load(&checkout, &env, None),
            store: Store::open(&checkout, &env)?,
            checkout,
            env,
        })
    }
}
