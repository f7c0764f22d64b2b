//! Splitting a program's arguments into options and operands, the GNU way.

#[derive(Debug, Default)]
pub(crate) struct Args {
    /// Without their dashes.
    options: Vec<(String, Option<String>)>,
    pub(crate) operands: Vec<String>,
    /// How many operands came before `--`, if that was given.
    pub(crate) before_dashes: Option<usize>,
}

impl Args {
    /// `valued` lists, with spaces between, the options that take a value. After `?`, as in `?i`,
    /// a value is optional and must be attached.
    pub(crate) fn parse(words: &[String], valued: &str) -> Self {
        Self::read(words, valued, false)
    }

    /// Options end at the first operand, as for a program that runs another.
    pub(crate) fn leading(words: &[String], valued: &str) -> Self {
        Self::read(words, valued, true)
    }

    fn read(words: &[String], valued: &str, stops: bool) -> Self {
        let takes = |name: &str| valued.split(' ').any(|known| known == name);
        let (mut args, mut words) = (Self::default(), words.iter().cloned());
        while let Some(word) = words.next() {
            if word == "--" {
                args.before_dashes = Some(args.operands.len());
                break;
            } else if let Some(long) = word.strip_prefix("--") {
                args.options.push(match long.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(value.to_owned())),
                    None => (long.to_owned(), takes(long).then(|| words.next()).flatten()),
                });
            } else if let Some(letters) =
                word.strip_prefix('-').filter(|letters| !letters.is_empty())
            {
                for (at, letter) in letters.char_indices() {
                    let (name, attached) = (letter.to_string(), &letters[at + letter.len_utf8()..]);
                    let (required, optional) = (takes(&name), takes(&format!("?{name}")));
                    let value = if attached.is_empty() {
                        required.then(|| words.next()).flatten()
                    } else {
                        Some(attached.to_owned())
                    };
                    args.options
                        .push((name, value.filter(|_| required || optional)));
                    if required || optional {
                        break;
                    }
                }
            } else {
                args.operands.push(word);
                if stops {
                    break;
                }
            }
        }
        args.operands.extend(words);
        args
    }

    fn matching<'a>(&'a self, names: &str) -> impl Iterator<Item = &'a Option<String>> {
        self.options
            .iter()
            .filter(move |(name, _)| names.split(' ').any(|wanted| wanted == name))
            .map(|(_, value)| value)
    }

    /// Whether any of these options, with spaces between, was given.
    pub(crate) fn has(&self, names: &str) -> bool {
        self.matching(names).next().is_some()
    }

    pub(crate) fn has_only(&self, names: &str) -> bool {
        self.matching(names).count() == self.options.len()
    }

    pub(crate) fn values(&self, names: &str) -> Vec<String> {
        self.matching(names).flatten().cloned().collect()
    }

    pub(crate) fn value(&self, names: &str) -> Option<String> {
        self.values(names).pop()
    }
}
