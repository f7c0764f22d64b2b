//! Splits a program's arguments into options and operands, the GNU way.
//!
//! A list of option names is one string with spaces between the names, and without dashes.

#[derive(Debug, Default)]
pub struct Args {
    /// Each option's name, and its value.
    options: Vec<(String, Option<String>)>,
    pub operands: Vec<String>,
    /// How many operands came before `--`, if that was given.
    pub(super) operands_before_dashes: Option<usize>,
}

#[derive(PartialEq)]
enum OptionsEnd {
    AtDashes,
    AtFirstOperand,
}

/// Whether a name is in a list that has spaces between its names.
pub(super) fn is_listed(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

impl Args {
    /// `with_value` lists the options that take a value. After `?`, as in `?i`, the value is
    /// optional and must be attached.
    pub(super) fn parse(words: &[String], with_value: &str) -> Self {
        Self::read(words, with_value, OptionsEnd::AtDashes)
    }

    /// Like [`Self::parse`], but options end at the first operand, as for a program that runs
    /// another.
    pub(super) fn parse_leading(words: &[String], with_value: &str) -> Self {
        Self::read(words, with_value, OptionsEnd::AtFirstOperand)
    }

    fn read(words: &[String], with_value: &str, options_end: OptionsEnd) -> Self {
        let mut args = Self::default();
        let mut words = words.iter().cloned();
        while let Some(word) = words.next() {
            if word == "--" {
                args.operands_before_dashes = Some(args.operands.len());
                break;
            }

            if let Some(long) = word.strip_prefix("--") {
                let option = match long.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
                    None if is_listed(long, with_value) => (long.to_owned(), words.next()),
                    None => (long.to_owned(), None),
                };
                args.options.push(option);
            } else if word.starts_with('-') && word != "-" {
                args.read_short_options(&word[1..], with_value, &mut words);
            } else {
                args.operands.push(word);
                if options_end == OptionsEnd::AtFirstOperand {
                    break;
                }
            }
        }

        args.operands.extend(words);
        args
    }

    /// Reads a group such as `-rf` or `-n5`. An option that takes a value ends the group.
    fn read_short_options(
        &mut self,
        letters: &str,
        with_value: &str,
        later_words: &mut impl Iterator<Item = String>,
    ) {
        for (offset, letter) in letters.char_indices() {
            let name = letter.to_string();
            let needs_value = is_listed(&name, with_value);
            if !needs_value && !is_listed(&format!("?{name}"), with_value) {
                self.options.push((name, None));
                continue;
            }

            let attached = &letters[offset + letter.len_utf8()..];
            let value = if !attached.is_empty() {
                Some(attached.to_owned())
            } else if needs_value {
                later_words.next()
            } else {
                None
            };
            self.options.push((name, value));
            return;
        }
    }

    /// Forgets those of the options `names` that come before one of `cancelling`.
    pub(super) fn cancel(&mut self, names: &str, cancelling: &str) {
        let last = self
            .options
            .iter()
            .rposition(|(name, _)| is_listed(name, cancelling));
        let later = self.options.split_off(last.unwrap_or(0));
        self.options.retain(|(name, _)| !is_listed(name, names));
        self.options.extend(later);
    }

    pub(super) fn remove(&mut self, names: &str) {
        self.options.retain(|(name, _)| !is_listed(name, names));
    }

    /// Counts how often any of these options was given.
    pub(super) fn count(&self, names: &str) -> usize {
        self.options
            .iter()
            .filter(|(name, _)| is_listed(name, names))
            .count()
    }

    /// Whether any of these options was given.
    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| is_listed(name, names))
    }

    /// Whether no other option than these was given.
    pub fn has_only(&self, names: &str) -> bool {
        self.options.iter().all(|(name, _)| is_listed(name, names))
    }

    pub fn values(&self, names: &str) -> Vec<String> {
        let given = self
            .options
            .iter()
            .filter(|(name, _)| is_listed(name, names));
        given.filter_map(|(_, value)| value.clone()).collect()
    }

    /// Returns the last value given for any of these options.
    pub fn value(&self, names: &str) -> Option<String> {
        self.values(names).pop()
    }

    /// Whether `--` comes before all operands, which makes them paths for git.
    pub fn has_only_paths(&self) -> bool {
        self.operands_before_dashes == Some(0)
    }

    /// Returns the operands from the one at `index` on.
    pub fn operands_from(&self, index: usize) -> &[String] {
        self.operands.get(index..).unwrap_or_default()
    }
}
