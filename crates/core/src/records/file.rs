use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::is_default;
use crate::{AgentId, Digest, Record, Timestamp};

/// All that is known of one file in one checkout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileRecord {
    /// The checkout's id, and where its root was last seen.
    pub checkout: String,
    pub root: PathBuf,
    pub path: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lock: Option<Lock>,
    pub work: Work,
    /// Work that disappeared without being committed, oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost: Vec<Lost>,
    /// The work before its last commit, which is its authors' again if that commit is undone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub former: Option<Work>,
    /// Size, inode and ctime when it was last read, so that a sweep need not read it again.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stamp: Option<(u64, u64, Timestamp)>,
}

impl FileRecord {
    pub fn has_lost(&self, agent: &AgentId) -> bool {
        self.lost
            .iter()
            .flat_map(|lost| &lost.authors)
            .any(|author| author.agents().contains(agent))
    }
}

impl Record for FileRecord {
    const FOLDER: &str = "files";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    pub agent: AgentId,
    pub call: String,
    pub since: Timestamp,
    /// The call awaits the user's answer: it keeps nobody out, but a change may be its doing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub asking: bool,
    /// What the call will leave, if that is known. It proves authorship when no event follows.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expects: Option<Digest>,
}

/// A file's content and mode. Where one is optional, `None` is "no such file".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blob {
    pub object: Digest,
    /// Permission bits, or [`Blob::SYMLINK`].
    pub mode: u32,
    /// Too large to save: `object` only tells one state from another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: bool,
}

impl Blob {
    pub const SYMLINK: u32 = 0o120_000;

    /// What `maestro history` calls it.
    pub fn version(&self) -> String {
        Digest::of_parts(&[self.object.as_str().as_bytes(), &self.mode.to_le_bytes()])
            .short()
            .to_owned()
    }
}

/// The way from `base` to `now`, with an author for every line that differs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// The committed content; until git has been asked, the content first seen.
    pub base: Option<Blob>,
    pub now: Option<Blob>,
    /// The commit at which `base` was checked, and git's id for the file there (empty: none).
    #[serde(default, skip_serializing_if = "is_default")]
    pub settled: Option<(String, String)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stretches: Vec<Stretch>,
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
}

/// So many lines of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch(pub usize, pub Line);

/// A line of `base`, of `now` or of both. The numbers index [`Work::claims`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    Kept,
    Added(usize),
    /// Added by the first, in the midst of lines that the second had added.
    Inside(usize, usize),
    /// Added by the first, in place of a line that the second had added.
    Over(usize, usize),
    Removed(usize),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub author: Author,
    pub since: Timestamp,
    pub touched: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    pub released: bool,
}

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
    pub fn agents(&self) -> &[AgentId] {
        match self {
            Self::Agent(agent) => std::slice::from_ref(agent),
            Self::Inferred(agents) => agents,
            Self::Outside => &[],
        }
    }

    pub fn is_inferred(&self) -> bool {
        matches!(self, Self::Inferred(_))
    }
}

/// A file's work as it was just before some of it disappeared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lost {
    pub work: Work,
    /// Whose lines went.
    pub authors: Vec<Author>,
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
