//! Random work on one Python file by three agents, a person and a formatter. A model knows what
//! each commit must hold, and which commits must be refused.

use super::{commit, committed};
use crate::support::{Session, TestRepo, assert_contains, rounds, row};

const PATH: &str = "app.py";
const AGENTS: [&str; 3] = ["ada", "bo", "cy"];
const PERSON: &str = "person";

/// Few enough that they are repeated all over the file.
const STATEMENTS: [&str; 4] = ["n=0", "n+=1", "log(n)", "check()"];

/// A piece of the file, with its author until it is committed.
#[derive(Clone)]
struct Piece {
    text: String,
    author: Option<&'static str>,
}

impl Piece {
    fn new(text: &str, author: Option<&'static str>) -> Self {
        Self {
            text: text.to_owned(),
            author,
        }
    }
}

#[derive(Clone)]
struct Function {
    name: Piece,
    /// They share one line, whoever added them.
    parameters: Vec<Piece>,
    body: Vec<Piece>,
}

impl Function {
    fn new(name: &str, author: Option<&'static str>) -> Self {
        Self {
            name: Piece::new(name, author),
            parameters: vec![Piece::new("n", author)],
            body: vec![Piece::new("n=0", author), Piece::new("return n", author)],
        }
    }

    /// Whether a statement of the agent's may count as a part of another's block: that one has
    /// changed lines both above and below it, or the same statement is there twice.
    fn is_entangled(&self, agent: &str) -> bool {
        let has_changed = |pieces: &[Piece], other: &str| {
            let is_formatted = |piece: &Piece| other == PERSON && piece.text.contains("= ");
            pieces
                .iter()
                .any(|piece| piece.author == Some(other) || is_formatted(piece))
        };

        for (index, piece) in self.body.iter().enumerate() {
            if piece.author != Some(agent) {
                continue;
            }
            let (above, below) = (&self.body[..index], &self.body[index + 1..]);
            let is_twice = above.iter().any(|upper| {
                below
                    .iter()
                    .any(|lower| format(&upper.text) == format(&lower.text))
            });
            let surrounds = |other: &str| {
                other != agent
                    && (has_changed(&self.parameters, other) || has_changed(above, other))
                    && has_changed(below, other)
            };
            if is_twice || AGENTS.into_iter().chain([PERSON]).any(surrounds) {
                return true;
            }
        }
        false
    }

    fn has_pieces_by(&self, author: &str) -> bool {
        self.parameters
            .iter()
            .chain(&self.body)
            .any(|piece| piece.author == Some(author))
    }
}

fn render(functions: &[Function], is_shown: impl Fn(&Piece) -> bool) -> String {
    let shown = |pieces: &[Piece]| -> Vec<String> {
        pieces
            .iter()
            .filter(|piece| is_shown(piece))
            .map(|piece| piece.text.clone())
            .collect()
    };

    let mut text = "import os\n".to_owned();
    for function in functions.iter().filter(|function| is_shown(&function.name)) {
        text += &format!(
            "\ndef {}({}):\n",
            function.name.text,
            shown(&function.parameters).join(", ")
        );
        for statement in shown(&function.body) {
            text += &format!("    {statement}\n");
        }
    }
    text
}

/// What the formatter does to some text.
fn format(text: &str) -> String {
    text.replace("n=", "n = ").replace("n+=", "n += ")
}

struct History<'a> {
    repo: &'a TestRepo,
    sessions: [Session<'a>; 3],
    functions: Vec<Function>,
    random: fastrand::Rng,
}

impl History<'_> {
    fn take_random_step(&mut self, name: &str) {
        let agent = self.random.usize(..AGENTS.len());
        match self.random.usize(..12) {
            0..=6 => {
                self.add_piece(AGENTS[agent], name);
                let session = &self.sessions[agent];
                session.prompt("go on");
                session
                    .edit(
                        PATH,
                        &self.repo.read(PATH),
                        &render(&self.functions, |_| true),
                    )
                    .passed();
                session.stop();
            }
            7 => {
                self.add_piece(PERSON, name);
                self.save_unannounced();
            }
            8 => {
                for piece in self
                    .functions
                    .iter_mut()
                    .flat_map(|function| &mut function.body)
                {
                    piece.text = format(&piece.text);
                }
                self.save_unannounced();
            }
            _ => self.commit(AGENTS[agent]),
        }
    }

    fn save_unannounced(&self) {
        self.repo.write(PATH, render(&self.functions, |_| true));
    }

    fn add_piece(&mut self, author: &'static str, name: &str) {
        let index = self.random.usize(..self.functions.len());
        let function = &mut self.functions[index];
        match self.random.usize(..5) {
            0 => self
                .functions
                .insert(index + 1, Function::new(name, Some(author))),
            1 | 2 => function.parameters.push(Piece::new(name, Some(author))),
            _ => {
                // Beside an equal line, nobody could tell which of the two is the new one.
                let position = self.random.usize(..function.body.len());
                let neighbours = &function.body[position.saturating_sub(1)..=position];
                let is_new_here = |text: &&str| {
                    neighbours
                        .iter()
                        .all(|piece| format(&piece.text) != format(text))
                };
                let choices: Vec<&str> = STATEMENTS.into_iter().filter(is_new_here).collect();
                let statement = choices[self.random.usize(..choices.len())];
                function
                    .body
                    .insert(position, Piece::new(statement, Some(author)));
            }
        }
    }

    fn commit(&mut self, agent: &'static str) {
        let is_in_view = |piece: &Piece| piece.author.is_none_or(|author| author == agent);
        let mut touched = self
            .functions
            .iter()
            .filter(|function| function.has_pieces_by(agent))
            .peekable();
        if touched.peek().is_none() {
            return;
        }
        let needs_anothers_function = touched.any(|function| !is_in_view(&function.name));

        let output = commit(self.repo, agent, &[]);
        let _row = row((agent, self.repo.read(PATH)));
        let may_be_refused = self
            .functions
            .iter()
            .any(|function| function.is_entangled(agent));
        if needs_anothers_function || (may_be_refused && output.code != Some(0)) {
            assert_contains(&output.failure(), &["cannot be separated"]);
            return;
        }
        output.success();
        assert_eq!(
            format(&committed(self.repo, PATH)),
            format(&render(&self.functions, is_in_view))
        );

        for function in &mut self.functions {
            let pieces = function.parameters.iter_mut().chain(&mut function.body);
            for piece in pieces.chain([&mut function.name]) {
                piece.author.take_if(|author| *author == agent);
            }
        }
    }
}

#[test]
fn each_commit_is_exactly_its_authors_pieces_and_is_refused_only_inside_anothers() {
    // These have functions and statements that look like their neighbours.
    let hard_seeds = [49, 125, 126, 140, 264, 345, 389, 444];
    for seed in (0..rounds(12, 200)).chain(hard_seeds) {
        let _row = row(("seed", seed));
        let functions =
            Vec::from(["first", "second", "third"].map(|name| Function::new(name, None)));
        let repo = TestRepo::with_files(&[(PATH, &render(&functions, |_| true))]);
        // As a sweep may, this brings the record up to date before the commit itself can.
        if seed % 2 == 1 {
            let hook = format!("test $1 != committed || maestro blame {PATH} >/dev/null");
            repo.write_script(".git/hooks/reference-transaction", &hook);
        }
        let mut history = History {
            repo: &repo,
            sessions: AGENTS.map(|name| repo.agent(name)),
            functions,
            random: fastrand::Rng::with_seed(seed),
        };

        for step in 0..20 {
            let _row = row(("step", step));
            history.take_random_step(&format!("name{step}"));
        }
        for agent in AGENTS {
            history.commit(agent);
        }
        repo.assert_no_faults();
    }
}
