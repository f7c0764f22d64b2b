//! The one matcher for patterns in configuration.

use std::path::Path;

use ::glob::{MatchOptions, Pattern};

/// A pattern from the user's configuration.
pub struct Glob {
    /// `None` if the pattern is invalid, which matches nothing.
    pattern: Option<Pattern>,
    subject: Subject,
}

/// What a pattern is tried on.
enum Subject {
    WholeText,
    /// A path, and each folder above it.
    PathOrFolder,
    /// Each part of a path.
    AnyName,
}

impl Glob {
    /// A pattern for a whole text, such as a command. `*` stands for anything, and nothing else is
    /// special.
    pub fn for_text(pattern: &str) -> Self {
        let mut escaped = String::new();
        for (index, literal) in pattern.split('*').enumerate() {
            // To the library, `**` would mean folders.
            if index > 0 && !escaped.ends_with('*') {
                escaped.push('*');
            }
            escaped.push_str(&Pattern::escape(literal));
        }
        Self {
            pattern: Pattern::new(&escaped).ok(),
            subject: Subject::WholeText,
        }
    }

    /// A pattern for paths, as in `.gitignore`: without a slash it matches a name in any folder,
    /// and a folder covers its files.
    pub fn for_paths(pattern: &str) -> Self {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        if pattern.is_empty() {
            return Self::for_text("*");
        }

        let subject = if pattern.contains('/') {
            Subject::PathOrFolder
        } else {
            Subject::AnyName
        };
        Self {
            pattern: Pattern::new(pattern).ok(),
            subject,
        }
    }

    /// Whether the text or path matches.
    pub fn matches(&self, text: &str) -> bool {
        let Some(pattern) = &self.pattern else {
            return false;
        };
        match self.subject {
            Subject::WholeText => pattern.matches(text),
            Subject::AnyName => text.split('/').any(|name| pattern.matches(name)),
            Subject::PathOrFolder => {
                let options = MatchOptions {
                    require_literal_separator: true,
                    ..MatchOptions::new()
                };
                Path::new(text)
                    .ancestors()
                    .any(|path| pattern.matches_path_with(path, options))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_a_text_pattern_only_the_star_is_special() {
        for (pattern, text, expected) in [
            ("git push *", "git push origin a/b", true),
            ("git push *", "git push", false),
            ("a**b", "a/x/b", true),
            ("*/**/*", "a/b/c", true),
            ("[ -f x ]*", "[ -f x ] && y", true),
            ("a?", "ab", false),
            ("*x*", "one\nx\n.two", true),
            ("", "", true),
            ("", "a", false),
        ] {
            assert_eq!(
                Glob::for_text(pattern).matches(text),
                expected,
                "{pattern:?} on {text:?}"
            );
        }
    }

    #[test]
    fn a_path_pattern_matches_as_gitignore_does() {
        for (pattern, path, expected) in [
            ("*.rs", "src/deep/a.rs", true),
            ("src/*.rs", "src/deep/a.rs", false),
            ("src/**/*.rs", "src/deep/a.rs", true),
            ("./src/deep/", "src/deep/a.rs", true),
            ("[", "[", false),
        ] {
            assert_eq!(
                Glob::for_paths(pattern).matches(path),
                expected,
                "{pattern} on {path}"
            );
        }
    }
}
