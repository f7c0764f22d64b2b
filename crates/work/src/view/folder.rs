//! A view on disk: a folder that holds a tree, with all that a command needs to run there.
//!
//! It is kept between uses, with what commands have built in it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use maestro_core::{Agent, AgentId, Checkout, Context, Digest, Error, Lease, Timestamp, fs};
use maestro_git::{Head, Mirror, TreeId, index, refs, status};
use serde::{Deserialize, Serialize};

use super::environment::variables_for;
use super::ignored::bring_ignored_files;

/// How many commands of one author can run at once, each in a folder of its own.
const MAX_FOLDERS: usize = 16;
const KEPT_FOR: Duration = Duration::from_secs(7 * 86_400);
const STATE_FILE: &str = "state.json";

pub(crate) struct ViewRequest<'a> {
    pub(crate) owner: &'a Agent,
    /// It has nobody's lines, and must not meet what was built from the owner's.
    pub(crate) is_baseline: bool,
    /// The branch that is checked out there, if it is not the checkout's.
    pub(crate) branch: Option<&'a str>,
    /// The checkout's ignored files and folders.
    pub(crate) ignored: &'a [String],
    /// Equal keys stand for equal trees.
    pub(crate) key: Digest,
}

/// What is known of a view from its last use.
#[derive(Default, Serialize, Deserialize)]
struct State {
    checkout: PathBuf,
    agent: Option<AgentId>,
    used: Timestamp,
    /// The request's key, and the mirror's fingerprint once it held that tree.
    held: Option<(Digest, Digest)>,
    /// The ignored files and folders that were brought in.
    brought: Vec<String>,
}

impl State {
    /// Without one that can be read, the view is made afresh.
    fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(STATE_FILE)).ok()?).ok()
    }

    fn write(&self, folder: &Path) -> Result<()> {
        Ok(fs::write_atomically(
            &folder.join(STATE_FILE),
            &serde_json::to_vec(self)?,
            fs::PRIVATE,
        )?)
    }
}

pub(crate) struct ViewFolder<'a> {
    pub(crate) mirror: Mirror<'a>,
    /// What commands that run there need in their environment.
    pub(crate) variables: Vec<(&'static str, String)>,
    _lease: Lease<'a>,
}

impl<'a> ViewFolder<'a> {
    /// Takes a folder of the owner's that is not in use, and makes it hold a tree.
    ///
    /// `make_tree` gets a scratch index. It is called only if the folder holds something else.
    pub(crate) fn open(
        cx: &'a Context,
        request: &ViewRequest,
        make_tree: impl FnOnce(&Path) -> Result<TreeId>,
    ) -> Result<Self> {
        let checkout = &cx.checkout;
        let (folder, lease) = take_free_folder(cx, request)?;

        // Hooks run outside a sandbox, and so do not know of these views.
        if fs::base_name(&all_views(cx)?).starts_with(TEMPORARY_VIEWS) {
            remove_old_views(cx)?;
        }
        let mut state = State::read(&folder).unwrap_or_default();
        let held = state.held.take();
        state.checkout.clone_from(&checkout.root);
        state.agent = request.owner.known_id().cloned();
        state.used = Timestamp::now();
        state.write(&folder)?;

        // Some tools name a project after its folder.
        let mirror = Mirror::new(
            checkout,
            folder.join("tree").join(fs::base_name(&checkout.root)),
        );
        mirror.reset(request.branch.map_or(Head::AsInOriginal, Head::Branch))?;

        // A link is no folder, so a pattern such as `.venv/` does not match it.
        mirror.ignore(request.ignored)?;
        for gone in state
            .brought
            .iter()
            .filter(|name| !request.ignored.contains(name))
        {
            super::ignored::remove(&mirror.root().join(gone))?;
        }

        state.held = match held {
            Some((key, fingerprint))
                if key == request.key && fingerprint == mirror.fingerprint()? =>
            {
                Some((key, fingerprint))
            }
            _ => {
                mirror.check_out(make_tree(&folder.join("index"))?.as_str())?;
                Some((request.key.clone(), mirror.fingerprint()?))
            }
        };
        add_submodules(checkout, &mirror)?;
        state.brought = bring_ignored_files(checkout, mirror.root(), request.ignored)?;
        state.write(&folder)?;

        let variables = variables_for(&cx.env, &checkout.root, mirror.root(), request.ignored)?;
        Ok(Self {
            mirror,
            variables,
            _lease: lease,
        })
    }

    /// Like [`Self::open`], for a tree that has been made.
    pub(crate) fn with_tree(
        cx: &'a Context,
        owner: &Agent,
        branch: Option<&str>,
        tree: &TreeId,
    ) -> Result<Self> {
        let ignored = status::list_ignored(&cx.checkout)?;
        let request = ViewRequest {
            owner,
            is_baseline: false,
            branch,
            ignored: &ignored,
            key: Digest::of(tree.as_str().as_bytes()),
        };
        Self::open(cx, &request, |_| Ok(tree.clone()))
    }

    pub(crate) fn root(&self) -> &Path {
        self.mirror.root()
    }
}

/// How the name starts of the folder that has the views of sandboxed commands.
const TEMPORARY_VIEWS: &str = "maestro-views";

fn all_views(cx: &Context) -> Result<PathBuf> {
    let state_dir = cx.env.state_dir().ok_or(Error::NoHome)?;
    let usual = fs::resolve(&state_dir).join("views");
    if fs::is_writable(&usual) {
        return Ok(usual);
    }

    // In a host's sandbox the home folder is read-only, and only the temporary one is not.
    Ok(fs::create_own_dir(
        &fs::resolve(&cx.env.temp_dir()),
        TEMPORARY_VIEWS,
    )?)
}

fn folder_of(cx: &Context, checkout: &Path, agent: &AgentId, suffix: &str) -> Result<PathBuf> {
    let name = Digest::of_parts(&[
        checkout.as_os_str().as_encoded_bytes(),
        agent.as_str().as_bytes(),
    ]);
    Ok(all_views(cx)?.join(format!("{}-{suffix}", &name.as_str()[..16])))
}

fn try_lease<'a>(cx: &'a Context, folder: &Path) -> Result<Option<Lease<'a>>> {
    Ok(cx
        .store
        .try_lease(&format!("view-{}", fs::base_name(folder)))?)
}

fn take_free_folder<'a>(cx: &'a Context, request: &ViewRequest) -> Result<(PathBuf, Lease<'a>)> {
    let kind = if request.is_baseline {
        "baseline"
    } else {
        "own"
    };
    for number in 1..=MAX_FOLDERS {
        let folder = folder_of(
            cx,
            &cx.checkout.root,
            &request.owner.id,
            &format!("{kind}-{number}"),
        )?;
        if let Some(lease) = try_lease(cx, &folder)? {
            return Ok((folder, lease));
        }
    }
    bail!("{MAX_FOLDERS} commands are running in your views already; end one first")
}

fn add_submodules(checkout: &Checkout, mirror: &Mirror) -> Result<()> {
    if !mirror.root().join(".gitmodules").exists() {
        return Ok(());
    }

    for (path, commit) in index::submodules(mirror.root())? {
        let root = checkout.root.join(&path);
        let Some(submodule) = Checkout::around(&root).filter(|found| found.root == root) else {
            continue;
        };
        // A submodule that has not been updated may lack the commit.
        let Some(commit) = refs::resolve(&root, commit.as_str())?.or(refs::head(&submodule)?)
        else {
            continue;
        };

        let inner = Mirror::new(&submodule, mirror.root().join(&path));
        let ignored = status::list_ignored(&submodule)?;
        inner.reset(Head::Detached(&commit))?;
        inner.ignore(&ignored)?;
        inner.check_out(commit.as_str())?;
        add_submodules(&submodule, &inner)?;
        bring_ignored_files(&submodule, inner.root(), &ignored)?;
    }
    Ok(())
}

/// Whether the agent has a view of its checkout on disk.
pub(crate) fn has_view(cx: &Context, agent: &Agent) -> bool {
    let exists = |suffix: &str| {
        folder_of(cx, &agent.checkout, &agent.id, suffix).is_ok_and(|folder| folder.exists())
    };
    exists("own-1") || exists("baseline-1")
}

/// Removes the views whose agent or checkout has gone, and those that have not been used for long.
pub fn remove_old_views(cx: &Context) -> Result<()> {
    for folder in fs::list(&all_views(cx)?)? {
        let Some(state) = State::read(&folder) else {
            continue;
        };

        let mut is_over = !state.checkout.exists() || !state.used.is_recent(KEPT_FOR);
        if let Some(id) = &state.agent
            && let Some(agent) = cx.store.load::<Agent>(id)?
        {
            is_over |= agent.has_finished()
                && Checkout::discover(&state.checkout).shares_store_with(&cx.checkout);
        }

        if is_over && let Some(_lease) = try_lease(cx, &folder)? {
            // The state goes last, so that a removal which is killed is taken up again.
            fs::remove_folder(&folder.join("tree"))?;
            fs::remove_folder(&folder)?;
        }
    }
    Ok(())
}
