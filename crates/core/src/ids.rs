//! One type for each kind of id.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::sys::text;

macro_rules! id_type {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(String);

        impl $name {
            pub fn new(id: impl Into<String>) -> Self {
                Self(id.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        /// Control characters are escaped, because most ids come from outside.
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&text::plain(&self.0))
            }
        }
    };
}

id_type! {
    /// The host's id for a session or a subagent.
    #[derive(Default)]
    AgentId
}

id_type! {
    /// The host's id for one tool call.
    CallId
}

id_type! {
    /// Names a checkout within its store, and stays the same when the repository moves.
    CheckoutId
}

id_type! {
    /// A git commit's full hash.
    CommitId
}

id_type! {
    /// A run's name, such as `R42`.
    RunId
}

impl CommitId {
    /// The first eight digits, for a person to read.
    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}
