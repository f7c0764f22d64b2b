//! Lists, pipelines, compound commands and redirections.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Assignment, Heredoc, Node, Parsed, Parser, Part, Redirect, Word, ends_word, in_name};

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

impl Parser<'_> {
    fn sees(&self, keyword: &str) -> bool {
        self.rest()
            .strip_prefix(keyword)
            .is_some_and(|after| after.chars().next().is_none_or(ends_word))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.blanks();
        self.sees(keyword) && self.eat(keyword)
    }

    /// A list, and the keyword that must end it.
    fn list_until(&mut self, keyword: &str) -> Parsed<Node> {
        let list = self.list()?;
        if self.keyword(keyword) {
            Ok(list)
        } else {
            self.error()
        }
    }

    pub(super) fn list(&mut self) -> Parsed<Node> {
        self.nested(|parser| {
            let mut nodes = Vec::new();
            loop {
                parser.blank_lines()?;
                if matches!(parser.peek(), None | Some(')' | ';'))
                    || CLOSERS.iter().any(|closer| parser.sees(closer))
                {
                    return Ok(Node::Sequence(nodes));
                }
                let node = parser.chain()?;
                nodes.push(if parser.eat("&") {
                    Node::Background(Box::new(node))
                } else {
                    node
                });
                if !parser.rest().starts_with(";;") && !parser.rest().starts_with(";&") {
                    parser.eat(";");
                }
            }
        })
    }

    fn chain(&mut self) -> Parsed<Node> {
        let (first, mut rest) = (self.pipeline()?, Vec::new());
        while let Some(flag) = [("&&", true), ("||", false)]
            .into_iter()
            .find_map(|(operator, flag)| self.eat(operator).then_some(flag))
        {
            self.blank_lines()?;
            rest.push((flag, self.pipeline()?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            Node::Chain(Box::new(first), rest)
        })
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        if self.keyword("time") {
            self.keyword("-p");
        }
        let negated = self.keyword("!");
        let mut nodes = vec![self.command()?];
        while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.blank_lines()?;
            nodes.push(self.command()?);
        }
        let node = if nodes.len() == 1 {
            nodes.remove(0)
        } else {
            Node::Pipeline(nodes)
        };
        Ok(if negated {
            Node::Negated(Box::new(node))
        } else {
            node
        })
    }

    fn command(&mut self) -> Parsed<Node> {
        self.blanks();
        let mut redirects = Vec::new();
        let node = match self.compound()? {
            Some(node) => node,
            None => self.simple(&mut redirects)?,
        };
        while self.redirect(&mut redirects)? {}
        Ok(if redirects.is_empty() {
            node
        } else {
            Node::Redirected(Box::new(node), redirects)
        })
    }

    fn compound(&mut self) -> Parsed<Option<Node>> {
        Ok(Some(if let Some(inner) = self.arithmetic()? {
            Node::Data(vec![vec![inner]])
        } else if self.eat("(") {
            let body = self.list()?;
            self.expect(")")?;
            Node::Subshell(Box::new(body))
        } else if self.keyword("{") {
            self.list_until("}")?
        } else if self.keyword("[[") {
            self.test()?
        } else if self.keyword("if") {
            self.conditional()?
        } else if self.keyword("case") {
            self.case()?
        } else if self.keyword("for") || self.keyword("select") {
            self.for_loop()?
        } else if self.keyword("while") || self.keyword("until") {
            Node::While {
                condition: Box::new(self.list_until("do")?),
                body: Box::new(self.list_until("done")?),
            }
        } else if self.keyword("function") {
            self.blanks();
            let name = self.take_while(|c| !ends_word(c)).to_owned();
            self.parentheses();
            self.function(name)?
        } else {
            return Ok(None);
        }))
    }

    fn parentheses(&mut self) -> bool {
        let after = self
            .rest()
            .trim_start_matches(' ')
            .strip_prefix('(')
            .and_then(|rest| rest.trim_start_matches(' ').strip_prefix(')'));
        after
            .map(|after| self.at = self.source.len() - after.len())
            .is_some()
    }

    fn function(&mut self, name: String) -> Parsed<Node> {
        self.blank_lines()?;
        Ok(Node::Function(name, Rc::new(self.nested(Self::command)?)))
    }

    fn test(&mut self) -> Parsed<Node> {
        let mut words = Vec::new();
        while !self.keyword("]]") {
            match self.word()? {
                Some(word) => words.push(word),
                None => drop(self.next()?),
            }
        }
        Ok(Node::Test(words))
    }

    fn conditional(&mut self) -> Parsed<Node> {
        let mut arms = vec![(self.list_until("then")?, self.list()?)];
        while self.keyword("elif") {
            arms.push((self.list_until("then")?, self.list()?));
        }
        self.keyword("else");
        Ok(Node::If(arms, Box::new(self.list_until("fi")?)))
    }

    fn case(&mut self) -> Parsed<Node> {
        let mut parts = vec![Node::Data(vec![self.required_word()?])];
        self.blank_lines()?;
        self.expect("in")?;
        loop {
            self.blank_lines()?;
            if self.keyword("esac") {
                return Ok(Node::Branches(parts));
            }
            self.eat("(");
            while !self.words()?.is_empty() && self.eat("|") {}
            self.expect(")")?;
            parts.push(self.list()?);
            if ![";;&", ";;", ";&"].iter().any(|end| self.eat(end)) && !self.sees("esac") {
                return self.error();
            }
        }
    }

    fn for_loop(&mut self) -> Parsed<Node> {
        self.blanks();
        let counted = self.arithmetic()?;
        let name = self.take_while(in_name).to_owned();
        self.blank_lines()?;
        let all_arguments = Part::Parameter {
            name: "@".into(),
            operation: None,
            quoted: true,
        };
        let words = if self.keyword("in") {
            self.words()?
        } else {
            vec![vec![counted.unwrap_or(all_arguments)]]
        };
        self.eat(";");
        self.blank_lines()?;
        self.expect("do")?;
        Ok(Node::For {
            name,
            words,
            body: Box::new(self.list_until("done")?),
        })
    }

    fn words(&mut self) -> Parsed<Vec<Word>> {
        let mut words = Vec::new();
        self.blanks();
        while let Some(word) = self.word()? {
            words.push(word);
            self.blanks();
        }
        Ok(words)
    }

    fn required_word(&mut self) -> Parsed<Word> {
        self.blanks();
        self.word()?.map_or_else(|| self.error(), Ok)
    }

    fn simple(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<Node> {
        let (start, mut assignments, mut words) = (self.at, Vec::new(), Vec::new());
        // `export A=1` and its kin assign just as `A=1` does.
        let declares = ["export", "local", "declare", "readonly", "typeset"]
            .iter()
            .any(|keyword| self.keyword(keyword));
        loop {
            if self.redirect(redirects)? {
                continue;
            }
            if words.is_empty()
                && let Some(assignment) = self.assignment()?
            {
                assignments.push(assignment);
                continue;
            }
            let Some(word) = self.word()? else { break };
            if words.is_empty()
                && let [Part::Text { text, .. }] = &word[..]
                && self.parentheses()
            {
                return self.function(text.clone());
            }
            words.extend((!declares).then_some(word));
        }
        if self.at == start || self.peek() == Some('(') {
            self.error()
        } else {
            Ok(Node::Simple { assignments, words })
        }
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let start = self.at;
        let name = self.take_while(in_name).to_owned();
        let appends = self.eat("+=");
        if name.is_empty() || !appends && !self.eat("=") {
            self.at = start;
            return Ok(None);
        }
        let old = appends.then(|| {
            vec![Part::Parameter {
                name: name.clone(),
                operation: Some(("[@]", Vec::new())),
                quoted: true,
            }]
        });
        if !self.eat("(") {
            return Ok(Some(Assignment::Scalar(
                name,
                [old, self.word()?]
                    .into_iter()
                    .flatten()
                    .flatten()
                    .collect(),
            )));
        }
        let mut items = Vec::from_iter(old);
        while !self.eat(")") {
            let before = self.at;
            items.extend(self.words()?);
            self.blank_lines()?;
            if self.at == before {
                return self.error();
            }
        }
        Ok(Some(Assignment::Array(name, items)))
    }

    /// Reads a redirection, if one comes next.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        self.blanks();
        let start = self.at;
        let descriptor = self.take_while(|c| c.is_ascii_digit());
        let operators = [
            "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">|", ">&", ">",
        ];
        let is_substitution = self.rest().starts_with("<(") || self.rest().starts_with(">(");
        let Some(operator) = operators
            .into_iter()
            .find(|operator| !is_substitution && self.eat(operator))
        else {
            self.at = start;
            return Ok(false);
        };
        let mut target = self.required_word()?;
        let is_descriptor = matches!(&target[..], [Part::Text { text, .. }] if text.chars().all(|c| c.is_ascii_digit() || c == '-'));
        match operator {
            "<<<" => {
                target.push(Part::Text {
                    text: "\n".into(),
                    quoted: true,
                });
                redirects.push(Redirect::Here(Rc::new(OnceCell::from(target))));
            }
            "<<" | "<<-" => {
                let text = Rc::new(OnceCell::new());
                let delimiter = target
                    .iter()
                    .map(|part| {
                        if let Part::Text { text, .. } = part {
                            text.as_str()
                        } else {
                            ""
                        }
                    })
                    .collect();
                let expands = target
                    .iter()
                    .all(|part| matches!(part, Part::Text { quoted: false, .. }));
                self.pending.push(Heredoc {
                    delimiter,
                    strips_tabs: operator == "<<-",
                    expands,
                    text: Rc::clone(&text),
                });
                redirects.push(Redirect::Here(text));
            }
            "<&" | ">&" if is_descriptor => {}
            "<" | "<&" | "<>" => redirects.push(Redirect::Read(target)),
            _ => redirects.push(Redirect::Write {
                target,
                append: operator.ends_with(">>"),
                stdout: matches!(descriptor, "" | "1"),
            }),
        }
        Ok(true)
    }
}
