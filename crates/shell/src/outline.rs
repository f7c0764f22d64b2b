//! A command line as it was typed: its simple commands and its quoting, with their places.

use crate::quoting::Quoting;
use crate::syntax::{self, ParseError, SimpleCommand, Span};

/// For code that labels or rewrites a command line. Unlike [`crate::analyse`], it expands nothing.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// In the order in which they start.
    pub commands: Vec<SimpleCommand>,
    /// The names after `<`, where nothing in them is expanded.
    pub input_files: Vec<String>,
    /// In the order in which they end, so that an inner region comes before the one around it.
    quoted_regions: Vec<(Span, Quoting)>,
}

impl Outline {
    pub fn of(command: &str) -> Result<Self, ParseError> {
        let script = syntax::parse(command)?;
        let mut commands = script.commands;
        commands.sort_by_cached_key(|command| command.span.start);
        Ok(Self {
            commands,
            input_files: script.input_files,
            quoted_regions: script.quoted_regions,
        })
    }

    /// Returns how the byte at `offset` is quoted.
    pub fn quoting_at(&self, offset: usize) -> Quoting {
        let innermost = self
            .quoted_regions
            .iter()
            .find(|(span, _)| span.contains(&offset));
        innermost.map_or(Quoting::Bare, |(_, quoting)| *quoting)
    }

    /// Returns the innermost simple command that the byte at `offset` is part of.
    pub fn command_at(&self, offset: usize) -> Option<&SimpleCommand> {
        self.commands
            .iter()
            .rfind(|command| command.span.contains(&offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_has_the_quoting_of_the_innermost_region_around_it() {
        let rows = [
            ("cat X", Quoting::Bare),
            ("cat 'a X'", Quoting::Single),
            ("cat \"it's X\"", Quoting::Double),
            ("cat \\'X", Quoting::Bare),
            ("echo \"$(cat X)\"", Quoting::Bare),
            ("echo \"$(cat 'X')\"", Quoting::Single),
            ("echo \"$(ls) X\"", Quoting::Double),
            ("ls # it's X", Quoting::Data),
            ("ls # it's\ncat X", Quoting::Bare),
            ("cat <<END\n'X\nEND", Quoting::Data),
            ("cat <<END\n'\nEND\ncat X", Quoting::Bare),
            ("cat <<< X", Quoting::Bare),
        ];
        for (command, expected) in rows {
            let offset = command.find('X').unwrap();
            assert_eq!(
                Outline::of(command).unwrap().quoting_at(offset),
                expected,
                "{command}"
            );
        }
    }

    #[test]
    fn each_command_keeps_its_place_in_the_source() {
        let source = "cd é && A=1 make \"$(id -u)\" >log # done";
        let outline = Outline::of(source).unwrap();
        let typed: Vec<&str> = outline
            .commands
            .iter()
            .map(|command| &source[command.span.clone()])
            .collect();
        assert_eq!(typed, ["cd é", "A=1 make \"$(id -u)\" >log", "id -u"]);
    }

    #[test]
    fn only_a_word_without_expansions_has_a_text() {
        let outline = Outline::of("A=1 'git' me\"rge\" $BRANCH").unwrap();
        let command = &outline.commands[0];
        assert_eq!(
            [command.program(), command.word(1), command.word(2)],
            [Some("git"), Some("merge"), None]
        );
    }
}
