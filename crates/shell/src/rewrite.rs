//! Changing a part of a command line, and keeping all the rest as it was typed.

use crate::outline::Outline;
use crate::syntax::{ParseError, SimpleCommand, Span};

/// A command line with the changes that are to be made in it.
pub struct Rewrite<'a> {
    line: &'a str,
    outline: Outline,
    /// They do not overlap.
    changes: Vec<(Span, String)>,
}

impl<'a> Rewrite<'a> {
    pub fn of(line: &'a str) -> Result<Self, ParseError> {
        Ok(Self {
            line,
            outline: Outline::of(line)?,
            changes: Vec::new(),
        })
    }

    /// Returns the command that is exactly at this place.
    pub fn command_at(&self, span: &Span) -> Option<&SimpleCommand> {
        self.outline
            .commands
            .iter()
            .find(|command| command.span == *span)
    }

    pub fn text(&self, span: &Span) -> &'a str {
        &self.line[span.clone()]
    }

    pub fn replace(&mut self, span: Span, text: impl Into<String>) {
        self.changes.push((span, text.into()));
    }

    pub fn insert(&mut self, offset: usize, text: impl Into<String>) {
        self.replace(offset..offset, text);
    }

    /// Returns the place of a command together with those that its output is piped into.
    pub fn with_pipes(&self, command: &Span) -> Span {
        let mut span = command.clone();
        for next in &self.outline.commands {
            if next.span.start >= span.end
                && matches!(self.line[span.end..next.span.start].trim(), "|" | "|&")
            {
                span.end = next.span.end;
            }
        }
        span
    }

    /// Whether an operator such as `&&` comes right after a command.
    pub fn is_followed_by(&self, command: &Span, operator: &str) -> bool {
        self.line[command.end..].trim_start().starts_with(operator)
    }

    /// Whether the line sets a shell variable, which no other shell would see.
    pub fn sets_variable(&self) -> bool {
        let mut commands = self.outline.commands.iter();
        commands.any(|command| command.words.is_empty())
    }

    /// Returns where the first of the commands begins whose output is piped into this one.
    pub fn pipeline_start(&self, command: &Span) -> usize {
        let mut start = command.start;
        for earlier in self.outline.commands.iter().rev() {
            if earlier.span.end <= start
                && matches!(self.line[earlier.span.end..start].trim(), "|" | "|&")
            {
                start = earlier.span.start;
            }
        }
        start
    }

    /// Returns the place of the commands between two others, without the operators around them.
    pub fn between(&self, first: &Span, last: &Span) -> Option<Span> {
        let after_first = self.with_pipes(first).end;
        let start = after_first + self.operator_after(after_first)?;
        let end = last.start - self.operator_before(last.start)?.len();
        if start <= end { Some(start..end) } else { None }
    }

    /// Takes a command out, with the operator that joins it to the others.
    pub fn remove(&mut self, command: &Span) {
        let span = self.with_pipes(command);
        let before = self.operator_before(span.start);
        let is_last = self.line[span.end..].trim().is_empty();
        let is_free = |offset: usize| {
            !self
                .changes
                .iter()
                .any(|(changed, _)| changed.contains(&offset))
        };

        // After `||` it stands for success, which `true` does as well.
        let follows_failure = self.line[..span.start].trim_end().ends_with('|');
        if let Some(operator) = before
            && (operator.contains("&&") || is_last)
            && is_free(span.start - 1)
        {
            self.replace(span.start - operator.len()..span.end, "");
        } else if let Some(length) = self.operator_after(span.end)
            && !follows_failure
            && self
                .outline
                .commands
                .iter()
                .any(|next| next.span.start == span.end + length)
        {
            self.replace(span.start..span.end + length, "");
        } else {
            self.replace(span, "true");
        }
    }

    /// The length of the `&&`, `;` or line end at an offset, with the blanks around it.
    fn operator_after(&self, offset: usize) -> Option<usize> {
        let rest = self.line[offset..].trim_start_matches([' ', '\t']);
        let after = ["&&", ";", "\n"]
            .into_iter()
            .find_map(|operator| rest.strip_prefix(operator))?;
        let mut after = after.trim_start();
        while let Some(next_line) = after.strip_prefix("\\\n") {
            after = next_line.trim_start();
        }
        Some(self.line.len() - offset - after.len())
    }

    /// The `&&`, `;` or line end before an offset, with the blanks around it.
    fn operator_before(&self, offset: usize) -> Option<&'a str> {
        let start = self.line[..offset].trim_end_matches([' ', '\t']);
        let joined = start.trim_end().trim_end_matches('\\').trim_end();
        let before = joined
            .strip_suffix("&&")
            .or_else(|| start.strip_suffix([';', '\n']))?;
        Some(&self.line[before.trim_end_matches([' ', '\t']).len()..offset])
    }

    /// Returns the changed line. `None` if two changes overlap.
    pub fn finish(mut self) -> Option<String> {
        self.changes
            .sort_by_cached_key(|(span, _)| (span.start, span.end));

        let mut line = String::new();
        let mut next = 0;
        for (span, text) in &self.changes {
            line += self.line.get(next..span.start)?;
            line += text;
            next = span.end;
        }
        Some(line + &self.line[next..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn without_x(line: &str) -> String {
        let mut rewrite = Rewrite::of(line).unwrap();
        for command in Outline::of(line).unwrap().commands {
            if command.program() == Some("x") {
                rewrite.remove(&command.span);
            }
        }
        rewrite.finish().unwrap()
    }

    #[test]
    fn a_command_goes_with_its_operator_and_the_rest_means_what_it_did() {
        for (line, expected) in [
            ("x && a", "a"),
            ("a && x; b", "a; b"),
            ("a; x && b", "a; b"),
            ("a; x", "a"),
            ("x 1\nx 2\na", "a"),
            ("x && x && a", "a"),
            ("a && x && x && b", "a && b"),
            ("x 2>&1 | tail -1 && \\\n  a", "a"),
            ("a || x; b", "a || true; b"),
            ("x || a", "true || a"),
            ("if x; then a; fi", "if true; then a; fi"),
            ("if a; then x; fi", "if a; then true; fi"),
            ("{ x; }", "{ true; }"),
        ] {
            assert_eq!(without_x(line), expected, "{line}");
        }
    }
}
