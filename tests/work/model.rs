//! Random histories, checked after every step against a model that knows each line's author.

use crate::support::{Session, TestRepo, rounds, row};

/// Every line is unique.
#[derive(Clone)]
struct Line {
    text: String,
    /// The name of the agent that wrote it, until it is committed.
    author: Option<String>,
}

struct File {
    path: &'static str,
    lines: Vec<Line>,
}

impl File {
    fn new(path: &'static str) -> Self {
        let mut lines = Vec::new();
        for number in 0..8 {
            lines.push(Line {
                text: format!("{path} {number}."),
                author: None,
            });
        }
        Self { path, lines }
    }

    fn content(&self) -> String {
        self.lines
            .iter()
            .map(|line| line.text.clone() + "\n")
            .collect()
    }

    fn committed_content(&self) -> String {
        let committed = self.lines.iter().filter(|line| line.author.is_none());
        committed.map(|line| line.text.clone() + "\n").collect()
    }

    fn blame(&self) -> Vec<String> {
        let mut blame = Vec::new();
        for line in &self.lines {
            if let Some(author) = &line.author {
                blame.push(format!("{author} {}", line.text));
            }
        }
        blame
    }
}

#[derive(Clone)]
struct Agent<'a> {
    name: String,
    session: Session<'a>,
}

impl Agent<'_> {
    fn line(&self, text: &str) -> Line {
        Line {
            text: text.to_owned(),
            author: Some(self.name.clone()),
        }
    }
}

/// A saved version, and the content that it must bring back.
struct Version {
    path: &'static str,
    name: String,
    content: String,
}

/// The real repository beside the model of it.
struct History<'a> {
    repo: &'a TestRepo,
    files: [File; 2],
    living: Vec<Agent<'a>>,
    /// How many agents have ever joined.
    joined: usize,
    versions: Vec<Version>,
}

impl<'a> History<'a> {
    fn new(repo: &'a TestRepo) -> Self {
        let files = [File::new("a.txt"), File::new("b.txt")];
        for file in &files {
            repo.write(file.path, file.content());
        }
        repo.commit_all();

        let mut history = Self {
            repo,
            files,
            living: Vec::new(),
            joined: 0,
            versions: Vec::new(),
        };
        for _ in 0..3 {
            let agent = history.join();
            history.living.push(agent);
        }
        history
    }

    fn join(&mut self) -> Agent<'a> {
        self.joined += 1;
        Agent {
            name: format!("a{}", self.joined),
            session: self.repo.agent(&format!("agent-{}", self.joined)),
        }
    }

    fn take_random_step(&mut self, random: &mut fastrand::Rng, new_text: &str) {
        let agent_index = random.usize(..self.living.len());
        let agent = self.living[agent_index].clone();
        let file = random.usize(..self.files.len());
        let line = random.usize(..self.files[file].lines.len());

        match random.usize(..10) {
            0..=3 => self.edit(&agent, file, line, new_text),
            4 | 5 => self.append(&agent, file, new_text),
            6 | 7 => self.commit(&agent),
            8 => {
                self.die_while_writing(&agent, file, new_text);
                self.living[agent_index] = self.join();
            }
            _ => self.reset_and_restore(file),
        }
    }

    /// Adds a line after a committed one, or changes an uncommitted one.
    fn edit(&mut self, agent: &Agent, file: usize, index: usize, new_text: &str) {
        let path = self.files[file].path;
        let old = self.files[file].lines[index].clone();

        let Some(author) = old.author else {
            let both = format!("{}\n{new_text}", old.text);
            agent.session.edit(path, &old.text, &both).passed();
            self.files[file]
                .lines
                .insert(index + 1, agent.line(new_text));
            return;
        };

        if author == agent.name {
            agent.session.edit(path, &old.text, new_text).passed();
            self.files[file].lines[index] = agent.line(new_text);
        } else if self.living.iter().any(|other| other.name == author) {
            agent
                .session
                .edit(path, &old.text, new_text)
                .denied(&[&old.text]);
        } else {
            self.append(agent, file, new_text);
        }
    }

    fn append(&mut self, agent: &Agent, file: usize, new_text: &str) {
        let file = &mut self.files[file];
        let command = format!("echo '{new_text}' >> {}", file.path);
        agent.session.sh(&command).passed();
        file.lines.push(agent.line(new_text));
    }

    fn commit(&mut self, agent: &Agent) {
        let output = self
            .repo
            .maestro(&["commit", "-m", "step", "--agent", &agent.name]);
        if output.stderr.contains("cannot be separated") {
            return;
        }

        let mut had_lines = false;
        for line in self.files.iter_mut().flat_map(|file| &mut file.lines) {
            if line.author.as_ref() == Some(&agent.name) {
                line.author = None;
                had_lines = true;
            }
        }
        assert_eq!(output.code == Some(0), had_lines, "{output:?}");
    }

    /// The host dies after a write, and before the event that reports it.
    fn die_while_writing(&mut self, agent: &Agent, file: usize, new_text: &str) {
        let file = &mut self.files[file];
        file.lines.insert(0, agent.line(new_text));

        let call = agent.session.write_call(file.path, &file.content());
        agent.session.pre_tool(&call).passed();
        self.repo.write(file.path, file.content());
        agent.session.kill();
    }

    fn reset_and_restore(&self, file: usize) {
        self.repo.git(&["reset", "--hard"]);
        assert_eq!(self.repo.blame(self.files[file].path), Vec::<String>::new());

        for number in 1..=self.joined {
            self.repo
                .maestro(&["restore", "--agent", &format!("a{number}")])
                .success();
        }
    }

    fn assert_matches_the_model(&self) {
        for file in &self.files {
            let committed = self.repo.git(&["show", &format!("HEAD:{}", file.path)]);
            assert_eq!(self.repo.read(file.path), file.content());
            assert_eq!(self.repo.blame(file.path), file.blame());
            assert_eq!(committed, file.committed_content());
        }
    }

    /// Checks that each file's latest version, if it is new, has the file's content.
    fn note_new_versions(&mut self) {
        for file in &self.files {
            let Some(name) = self.repo.versions(file.path).into_iter().next() else {
                continue;
            };
            if self.versions.iter().any(|known| known.name == name) {
                continue;
            }

            let saved = self
                .repo
                .maestro(&["history", file.path, "--version", &name]);
            assert_eq!(saved.success(), file.content());
            self.versions.push(Version {
                path: file.path,
                name,
                content: file.content(),
            });
        }
    }
}

#[test]
fn authorship_matches_the_model_and_every_state_can_be_restored() {
    for seed in 0..rounds(4, 60) {
        let _row = row(("seed", seed));
        let mut random = fastrand::Rng::with_seed(seed);
        let repo = TestRepo::with_files(&[]);
        let mut history = History::new(&repo);

        for step in 0..25 {
            let _row = row(("step", step));
            history.take_random_step(&mut random, &format!("new {step}."));
            history.assert_matches_the_model();
            history.note_new_versions();
        }

        for version in &history.versions {
            repo.maestro(&["restore", version.path, "--version", &version.name])
                .success();
            assert_eq!(repo.read(version.path), version.content);
        }
        repo.assert_no_faults();
    }
}
