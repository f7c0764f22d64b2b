//! The ways in which a place in a command line can be quoted.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quoting {
    Bare,
    Single,
    Double,
    /// A heredoc's body or a comment.
    Data,
}

impl Quoting {
    /// Returns the text that means `literal` at a place which is quoted in this way.
    pub fn escape(self, literal: &str) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "_-./".contains(c);
        match self {
            Self::Bare if literal.chars().all(is_plain) => literal.to_owned(),
            Self::Bare => format!("'{}'", Self::Single.escape(literal)),
            Self::Single => literal.replace('\'', r"'\''"),
            Self::Double => {
                let mut escaped = String::new();
                for c in literal.chars() {
                    if matches!(c, '\\' | '"' | '$' | '`') {
                        escaped.push('\\');
                    }
                    escaped.push(c);
                }
                escaped
            }
            Self::Data => literal.to_owned(),
        }
    }
}
