//! What is known of one file: its lock, its authors, its lost work and its readers.

use std::path::PathBuf;

use maestro_lines::{Overlap, Stretch, Weave};
use serde::{Deserialize, Serialize};

use super::{Call, Record, from_stored, is_default, to_stored};
use crate::checkout::RepoFile;
use crate::ids::{AgentId, CallId, CheckoutId, CommitId};
use crate::sys::digest::Digest;
use crate::sys::time::Timestamp;

/// All that is known of one file in one checkout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    #[deprecated = "use `checkout()`"]
    pub checkout: String,
    /// Where the checkout's root was last seen.
    pub root: PathBuf,
    pub path: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lock: Option<Lock>,
    pub work: Work,
    /// Work that disappeared without being committed, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost: Vec<LostWork>,
    /// The work before its last commit, which is its authors' again if that commit is undone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub former: Option<Work>,
    /// Size, inode and ctime when it was last read, so that a sweep need not read it again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stamp: Option<(u64, u64, Timestamp)>,
}

impl Record for FileRecord {
    const FOLDER: &str = "files";
}

impl FileRecord {
    /// The checkout that holds the file.
    pub fn checkout(&self) -> CheckoutId {
        CheckoutId::new(&self.checkout)
    }

    /// Says which file the record is about, and where that is now.
    pub fn set_file(&mut self, file: &RepoFile) {
        self.checkout = file.checkout.checkout_id().into();
        self.root.clone_from(&file.checkout.root);
        self.path.clone_from(&file.path);
    }

    /// Whether lines of this agent are among the lost work.
    pub fn has_lost(&self, agent: &AgentId) -> bool {
        self.lost
            .iter()
            .flat_map(|lost| &lost.authors)
            .any(|author| author.includes(agent))
    }

    /// Whether work has disappeared, and git has not yet been asked if it has a copy.
    pub fn has_unconfirmed_loss(&self) -> bool {
        self.lost.iter().any(|lost| !lost.confirmed)
    }

    /// Whether the lock was taken for this agent. It may have lapsed since.
    pub fn is_locked_by(&self, agent: &AgentId) -> bool {
        self.lock.as_ref().is_some_and(|lock| lock.agent == *agent)
    }
}

/// Held on a file for one tool call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    pub agent: AgentId,
    #[deprecated = "use `is_for`"]
    pub call: String,
    pub since: Timestamp,
    #[deprecated = "use `is_exclusive`"]
    #[serde(default, skip_serializing_if = "is_default")]
    pub asking: bool,
    /// What the call will leave, if that is known. It proves authorship when no event follows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expects: Option<Digest>,
    /// The call was let through although it may change others' lines.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_unchecked: bool,
    /// The call disregards what is in the file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub replaces_file: bool,
    /// The authors whose lines are put back if the call changes them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spared: Vec<Author>,
    /// The call has git reset the file, so those lines go onto another commit's text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_reset: bool,
    /// The host may run a formatter after the call's own change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub may_be_formatted: bool,
    /// The agent's earlier calls that write the file at the same time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parallel_calls: Vec<CallId>,
}

impl Lock {
    /// A lock that keeps others out, and expects no particular result.
    pub fn new(agent: AgentId, call: Option<&CallId>, since: Timestamp) -> Self {
        Self {
            agent,
            call: to_stored(call),
            since,
            asking: false,
            expects: None,
            is_unchecked: false,
            replaces_file: false,
            spared: Vec::new(),
            is_reset: false,
            may_be_formatted: false,
            parallel_calls: Vec::new(),
        }
    }

    /// Makes it the lock of `earlier`'s calls too, which still run.
    pub fn share_with(&mut self, earlier: &Self) {
        self.parallel_calls = earlier.calls();
        self.parallel_calls.retain(|id| id.as_str() != self.call);
        if self.parallel_calls.is_empty() {
            return;
        }

        // What they leave together is not known.
        self.expects = None;
        self.is_unchecked |= earlier.is_unchecked;
        self.spared.extend_from_slice(&earlier.spared);
    }

    /// Takes calls that have ended off it, and returns whether any other still holds it.
    pub fn outlives(&mut self, ended: &[Call]) -> bool {
        let mut left = self.calls();
        left.retain(|id| !ended.iter().any(|call| call.id().as_ref() == Some(id)));
        let Some(latest) = left.pop() else {
            return false;
        };
        self.call = to_stored(Some(&latest));
        self.parallel_calls = left;
        true
    }

    fn calls(&self) -> Vec<CallId> {
        let mut calls = self.parallel_calls.clone();
        if !self.call.is_empty() {
            calls.push(CallId::new(&self.call));
        }
        calls
    }

    /// Whether it keeps others out.
    pub fn is_exclusive(&self) -> bool {
        !self.asking
    }

    /// Lets others in, as while its call awaits the user's answer. A change may still be its
    /// holder's.
    pub fn make_non_exclusive(&mut self) {
        self.asking = true;
    }

    /// Whether it was taken for this call of its agent.
    pub fn is_for(&self, call: &Call) -> bool {
        self.call == call.id || self.parallel_calls.iter().any(|id| id.as_str() == call.id)
    }
}

/// A file's content and mode. Where one is optional, `None` is "no such file".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob {
    /// The name of the content in the store.
    pub object: Digest,
    /// Permission bits, or [`Blob::SYMLINK`].
    pub mode: u32,
    /// Too large to save: `object` only tells one state from another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: bool,
}

impl Blob {
    /// The mode of a symbolic link, whose content is its target.
    pub const SYMLINK: u32 = 0o120_000;

    /// Its name in `maestro history`.
    pub fn version(&self) -> String {
        let digest = Digest::of_parts(&[self.object.as_str().as_bytes(), &self.mode.to_le_bytes()]);
        digest.short().to_owned()
    }
}

/// A file's uncommitted work: two contents, and an author for every line that differs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// The committed content. Until git has been asked, the content first seen.
    pub base: Option<Blob>,
    /// The content when it was last seen.
    pub now: Option<Blob>,
    #[deprecated = "use `synced_head()`"]
    #[serde(default, skip_serializing_if = "is_default")]
    pub settled: Option<(String, String)>,
    /// The weave of `base` and `now`, whose lines index `claims`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stretches: Vec<Stretch>,
    /// The earlier states of lines in which one author has changed another's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overlaps: Vec<Overlap>,
    /// HEAD when the file was first seen, until git has been asked what the file held there.
    #[serde(default, skip_serializing_if = "is_default")]
    pub first_head: Option<CommitId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub claims: Vec<Claim>,
    /// The claim that created or deleted the file, or changed its mode.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shape: Option<usize>,
    /// Git ignores the file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignored: bool,
    /// It was last written by redirecting a program's output.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: bool,
    /// It is ignored, no build makes it, and it was saved because a command was to remove it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_only_copy: bool,
}

/// What HEAD was when a file's base was last compared with it.
#[derive(Clone, Debug, PartialEq)]
pub struct SyncedHead {
    /// `None` in a repository without a commit.
    pub commit: Option<CommitId>,
    /// The file's mode and object id in that commit. `None` if it is not there.
    pub entry: Option<String>,
}

impl Work {
    /// The work of a file that nobody has changed.
    pub fn unchanged(content: Option<Blob>) -> Self {
        Self {
            base: content.clone(),
            now: content,
            ..Self::default()
        }
    }

    /// Stores who changed which line.
    pub fn set_weave(&mut self, weave: &Weave) {
        self.stretches = weave.stretches();
        self.overlaps = weave.overlaps().to_vec();
    }

    /// What HEAD was when `base` was last compared with it, if it ever was.
    pub fn synced_head(&self) -> Option<SyncedHead> {
        let (commit, entry) = self.settled.as_ref()?;
        Some(SyncedHead {
            commit: from_stored(commit).map(CommitId::new),
            entry: from_stored(entry).map(str::to_owned),
        })
    }

    /// Notes what `base` has been compared with. `None` asks for a new comparison.
    pub fn set_synced_head(&mut self, head: Option<SyncedHead>) {
        self.settled = head.map(|head| (to_stored(head.commit), to_stored(head.entry)));
    }

    /// Whether `base` was last compared with this commit, or with a HEAD that has none.
    pub fn is_synced_with(&self, head: Option<&CommitId>) -> bool {
        let Some((commit, _)) = &self.settled else {
            return false;
        };
        from_stored(commit) == head.map(CommitId::as_str)
    }

    /// Whether the agent has a claim here, announced or inferred.
    pub fn has_claim_by(&self, agent: &AgentId) -> bool {
        self.claims.iter().any(|claim| claim.author.includes(agent))
    }

    /// Whether any agent has a claim here.
    pub fn has_agent_claim(&self) -> bool {
        self.claims
            .iter()
            .any(|claim| claim.author != Author::Outside)
    }

    /// The index of exactly this author's claim.
    pub fn claim_index(&self, author: &Author) -> Option<usize> {
        self.claims.iter().position(|claim| claim.author == *author)
    }
}

/// One author's uncommitted lines in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub author: Author,
    /// When the author first changed the file.
    pub since: Timestamp,
    /// When the author last changed it.
    pub touched: Timestamp,
    /// The author has given up protection, by `maestro release`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub released: bool,
}

/// Who made a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// A tool call announced the change.
    Agent(AgentId),
    /// These agents had a command running when it happened.
    Inferred(Vec<AgentId>),
    /// No agent: a person, or another program.
    Outside,
}

impl Author {
    /// The agents that made the change, or may have.
    pub fn agents(&self) -> &[AgentId] {
        match self {
            Self::Agent(agent) => std::slice::from_ref(agent),
            Self::Inferred(agents) => agents,
            Self::Outside => &[],
        }
    }

    /// The agent, if there is exactly one.
    pub fn only_agent(&self) -> Option<&AgentId> {
        match self.agents() {
            [agent] => Some(agent),
            _ => None,
        }
    }

    /// Whether this agent made the change, or may have.
    pub fn includes(&self, agent: &AgentId) -> bool {
        self.agents().contains(agent)
    }

    /// Whether a tool call announced the change.
    pub fn is_announced(&self) -> bool {
        matches!(self, Self::Agent(_))
    }

    /// Whether only the time of the change points to its agents.
    pub fn is_inferred(&self) -> bool {
        matches!(self, Self::Inferred(_))
    }
}

/// A file's work as it was just before some of it disappeared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LostWork {
    pub work: Work,
    /// Whose lines went.
    pub authors: Vec<Author>,
    /// Who made them go.
    pub by: Author,
    pub time: Timestamp,
    /// Git has been asked, and holds no copy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub confirmed: bool,
}

/// The agents that have read a file. Kept apart, so that `files` holds only what was changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Readers {
    pub readers: Vec<Reader>,
}

impl Record for Readers {
    const FOLDER: &str = "readers";
}

/// One agent's latest read of a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reader {
    pub agent: AgentId,
    pub time: Timestamp,
    /// The first and last line, if it read only a part.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lines: Option<(usize, usize)>,
    /// It has been told that the file changed since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stale: bool,
}
