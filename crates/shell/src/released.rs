//! Names that only programs written against an earlier release use.

pub use crate::effect::WriteKind as How;
pub use crate::syntax::ParseError as Unreadable;
use crate::{Outline, Quoting};

#[deprecated = "use `Outline::quoting_at`"]
pub fn quoting(command: &str) -> Vec<Quoting> {
    let outline = Outline::of(command).unwrap_or_default();
    (0..command.len())
        .map(|offset| outline.quoting_at(offset))
        .collect()
}

impl Quoting {
    #[deprecated = "use `escape`"]
    pub fn spell(self, literal: &str) -> String {
        self.escape(literal)
    }
}
