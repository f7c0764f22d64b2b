//! Parses lists, pipelines, compound commands and simple commands.

use std::rc::Rc;

use super::parser::{Parser, ends_word, is_name_char};
use super::tree::literal_text;
use super::{
    Assignment, ChainOperator, Node, Operation, Parsed, Part, Quotes, Redirect, SimpleCommand, Word,
};

/// Keywords that end a list.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

/// Commands that assign just as `A=1` does.
const DECLARATIONS: [&str; 5] = ["export", "local", "declare", "readonly", "typeset"];

impl Parser<'_> {
    fn is_at_keyword(&self, keyword: &str) -> bool {
        let Some(after) = self.rest().strip_prefix(keyword) else {
            return false;
        };
        after.chars().next().is_none_or(ends_word)
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.is_at_keyword(keyword) && self.eat(keyword)
    }

    /// Parses a list, and the keyword that must end it.
    fn list_until(&mut self, keyword: &str) -> Parsed<Node> {
        let list = self.list()?;
        if self.eat_keyword(keyword) {
            Ok(list)
        } else {
            self.error()
        }
    }

    pub(super) fn list(&mut self) -> Parsed<Node> {
        self.nested(Self::list_items)
    }

    fn list_items(&mut self) -> Parsed<Node> {
        let mut nodes = Vec::new();
        loop {
            self.skip_blank_lines();
            let is_at_closer = CLOSERS.iter().any(|closer| self.is_at_keyword(closer));
            if is_at_closer || matches!(self.peek(), None | Some(')' | ';')) {
                return Ok(Node::Sequence(nodes));
            }

            let node = self.chain()?;
            if self.eat("&") {
                nodes.push(Node::Background(Box::new(node)));
            } else {
                nodes.push(node);
            }

            let ends_case_arm = self.rest().starts_with(";;") || self.rest().starts_with(";&");
            if !ends_case_arm {
                self.eat(";");
            }
        }
    }

    fn chain(&mut self) -> Parsed<Node> {
        let first = self.pipeline()?;
        let mut rest = Vec::new();
        loop {
            let operator = if self.eat("&&") {
                ChainOperator::And
            } else if self.eat("||") {
                ChainOperator::Or
            } else {
                break;
            };
            self.skip_blank_lines();
            rest.push((operator, self.pipeline()?));
        }

        if rest.is_empty() {
            return Ok(first);
        }
        Ok(Node::Chain(Box::new(first), rest))
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        if self.eat_keyword("time") {
            self.eat_keyword("-p");
        }
        let is_negated = self.eat_keyword("!");

        let mut nodes = vec![self.command()?];
        while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_blank_lines();
            nodes.push(self.command()?);
        }

        let node = if nodes.len() == 1 {
            nodes.remove(0)
        } else {
            Node::Pipeline(nodes)
        };
        if is_negated {
            return Ok(Node::Negated(Box::new(node)));
        }
        Ok(node)
    }

    fn command(&mut self) -> Parsed<Node> {
        self.skip_blanks();
        let mut redirects = Vec::new();
        let node = match self.compound()? {
            Some(node) => node,
            None => self.simple(&mut redirects)?,
        };
        while self.redirect(&mut redirects)? {}

        if redirects.is_empty() {
            return Ok(node);
        }
        Ok(Node::Redirected(Box::new(node), redirects))
    }

    /// Parses a compound command, if one comes next.
    fn compound(&mut self) -> Parsed<Option<Node>> {
        let node = if let Some(arithmetic) = self.arithmetic()? {
            Node::Data(vec![vec![arithmetic]])
        } else if self.eat("(") {
            let body = self.list()?;
            self.expect(")")?;
            Node::Subshell(Box::new(body))
        } else if self.eat_keyword("{") {
            self.list_until("}")?
        } else if self.eat_keyword("[[") {
            self.test()?
        } else if self.eat_keyword("if") {
            self.conditional()?
        } else if self.eat_keyword("case") {
            self.case()?
        } else if self.eat_keyword("for") || self.eat_keyword("select") {
            self.for_loop()?
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            Node::While {
                condition: Box::new(self.list_until("do")?),
                body: Box::new(self.list_until("done")?),
            }
        } else if self.eat_keyword("function") {
            self.skip_blanks();
            let name = self.take_while(|c| !ends_word(c));
            self.eat_empty_parentheses();
            self.function_body(name)?
        } else {
            return Ok(None);
        };
        Ok(Some(node))
    }

    fn eat_empty_parentheses(&mut self) -> bool {
        let start = self.offset;
        for parenthesis in ["(", ")"] {
            self.take_while(|c| c == ' ');
            if !self.eat(parenthesis) {
                self.offset = start;
                return false;
            }
        }
        true
    }

    fn function_body(&mut self, name: &str) -> Parsed<Node> {
        self.skip_blank_lines();
        let body = self.nested(Self::command)?;
        Ok(Node::Function(name.to_owned(), Rc::new(body)))
    }

    fn test(&mut self) -> Parsed<Node> {
        let mut words = Vec::new();
        while !self.eat_keyword("]]") {
            if let Some(word) = self.word()? {
                words.push(word);
            } else {
                // An operator such as `&&` or `<`.
                self.next()?;
            }
        }
        Ok(Node::Test(words))
    }

    fn conditional(&mut self) -> Parsed<Node> {
        let mut arms = Vec::new();
        loop {
            let condition = self.list_until("then")?;
            arms.push((condition, self.list()?));
            if !self.eat_keyword("elif") {
                break;
            }
        }

        self.eat_keyword("else");
        let otherwise = Box::new(self.list_until("fi")?);
        Ok(Node::If { arms, otherwise })
    }

    fn case(&mut self) -> Parsed<Node> {
        let subject = self.required_word()?;
        self.skip_blank_lines();
        self.expect("in")?;

        let mut nodes = vec![Node::Data(vec![subject])];
        loop {
            self.skip_blank_lines();
            if self.eat_keyword("esac") {
                return Ok(Node::Case(nodes));
            }

            // The patterns are skipped, since any arm may run.
            self.eat("(");
            while !self.words()?.is_empty() && self.eat("|") {}
            self.expect(")")?;

            nodes.push(self.list()?);
            let is_terminated = self.eat(";;&") || self.eat(";;") || self.eat(";&");
            if !is_terminated && !self.is_at_keyword("esac") {
                return self.error();
            }
        }
    }

    fn for_loop(&mut self) -> Parsed<Node> {
        self.skip_blanks();
        let arithmetic = self.arithmetic()?;
        let name = self.take_while(is_name_char).to_owned();
        self.skip_blank_lines();

        let words = if self.eat_keyword("in") {
            self.words()?
        } else {
            let all_arguments = Part::Parameter {
                name: "@".into(),
                operation: None,
                quotes: Quotes::Quoted,
            };
            vec![vec![arithmetic.unwrap_or(all_arguments)]]
        };

        self.eat(";");
        self.skip_blank_lines();
        self.expect("do")?;
        let body = Box::new(self.list_until("done")?);
        Ok(Node::For { name, words, body })
    }

    /// Parses a simple command, or the definition of a function, which starts in the same way.
    fn simple(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<Node> {
        let start = self.offset;
        let is_declaration = DECLARATIONS.iter().any(|keyword| self.eat_keyword(keyword));

        let mut assignments = Vec::new();
        let mut words = Vec::new();
        let mut word_spans = Vec::new();
        let mut end;
        loop {
            end = self.offset;
            if self.redirect(redirects)? {
                continue;
            }
            if words.is_empty()
                && let Some(assignment) = self.assignment()?
            {
                assignments.push(assignment);
                continue;
            }

            let word_start = self.offset;
            let Some(word) = self.word()? else { break };
            if words.is_empty()
                && let [Part::Text { text, .. }] = &word[..]
                && self.eat_empty_parentheses()
            {
                return self.function_body(text);
            }
            if !is_declaration {
                words.push(word);
                word_spans.push(word_start..self.offset);
            }
        }

        if self.offset == start || self.peek() == Some('(') {
            return self.error();
        }

        self.commands.push(SimpleCommand {
            span: start..end,
            word_spans,
            words: words.iter().map(literal_text).collect(),
            writes_file: redirects
                .iter()
                .any(|redirect| matches!(redirect, Redirect::Write { .. })),
        });
        Ok(Node::Simple {
            assignments,
            words,
            span: self.in_command_line(start..end),
        })
    }

    /// Parses an assignment, if one comes next.
    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let start = self.offset;
        let name = self.take_while(is_name_char).to_owned();
        let appends = self.eat("+=");
        let has_operator = appends || self.eat("=");
        if name.is_empty() || !has_operator {
            self.offset = start;
            return Ok(None);
        }

        // `A+=x` is read as `A="${A[@]}"x`.
        let mut value = Word::new();
        if appends {
            value.push(Part::Parameter {
                name: name.clone(),
                operation: Some(Operation {
                    operator: "[@]",
                    operand: Word::new(),
                }),
                quotes: Quotes::Quoted,
            });
        }

        if !self.eat("(") {
            value.extend(self.word()?.unwrap_or_default());
            return Ok(Some(Assignment::Scalar(name, value)));
        }

        let mut items = Vec::new();
        if appends {
            items.push(value);
        }
        while !self.eat(")") {
            let before = self.offset;
            items.extend(self.words()?);
            self.skip_blank_lines();
            if self.offset == before {
                return self.error();
            }
        }
        Ok(Some(Assignment::Array(name, items)))
    }
}
