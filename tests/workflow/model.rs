//! Random work by three agents in one checkout. Each does the same with plain git in a clone of
//! its own, and must not be able to tell the two apart.

use std::path::PathBuf;

use super::{add_origin, teammate_pushes};
use crate::support::{Session, TestRepo, rounds, row};

const FILES: [&str; 2] = ["one.txt", "two.txt"];
const AGENTS: [&str; 3] = ["ada", "bo", "cy"];
/// Each file has a part for each agent, and one for the teammate.
const PARTS: [&str; 4] = ["ada", "bo", "mate", "cy"];
const SNAPSHOT: &str = "grep -r '' --include='*.txt' . | sort -st: -k1,1";

struct Member<'a> {
    name: &'static str,
    session: Session<'a>,
    clone: PathBuf,
    /// The changes of each turn that can be undone, as patches in the home folder.
    turns: Vec<String>,
    has_moved_out: bool,
}

struct World<'a> {
    repo: &'a TestRepo,
    members: Vec<Member<'a>>,
    random: fastrand::Rng,
}

impl World<'_> {
    fn in_clone(&self, member: usize, script: &str) -> String {
        self.repo.sh(&format!(
            "cd '{}'; {script}",
            self.members[member].clone.display()
        ))
    }

    fn take_random_step(&mut self, word: &str) {
        let member = self.random.usize(..AGENTS.len());
        if self.members[member].has_moved_out {
            return;
        }
        let kind = self.random.usize(..25);
        let _row = row((word, AGENTS[member], kind));

        match kind {
            0..=10 => self.take_turn(member, word),
            11..=15 => self.commit(member, word),
            16..=18 => self.undo(member),
            19..=20 => self.discard(member),
            21..=23 => self.sync(member, word),
            _ => self.move_out(member),
        }
    }

    fn take_turn(&mut self, member: usize, word: &str) {
        let name = AGENTS[member];
        self.members[member].session.prompt(word);
        self.in_clone(member, "git add -A");

        for number in 0..self.random.usize(1..=3) {
            let file = FILES[self.random.usize(..FILES.len())];
            let own_lines = self.repo.sh(&format!("grep '^{name}-' {file} || true"));
            let own_lines: Vec<&str> = own_lines.lines().collect();
            let target = self
                .random
                .choice(&own_lines)
                .map_or(format!("start of {name}"), |line| (*line).to_owned());
            let new = format!("{name}-{word}-{number}");

            let script = match self.random.usize(..6) {
                0 => format!("echo {new} > {new}.txt"),
                1 if !own_lines.is_empty() => format!("sed -i '/^{target}$/d' {file}"),
                2 | 3 if !own_lines.is_empty() => format!("sed -i 's/^{target}$/{new}/' {file}"),
                _ => format!("sed -i '/^{target}$/a {new}' {file}"),
            };
            self.members[member].session.sh(&script).passed();
            self.in_clone(member, &script);
        }

        self.in_clone(member, &format!("git add -N .; git diff > ~/{word}.patch"));
        self.members[member].turns.push(word.to_owned());
    }

    fn commit(&mut self, member: usize, word: &str) {
        let name = AGENTS[member];
        let has_changes = !self
            .in_clone(member, "git add -A; git diff --cached --name-only")
            .is_empty();
        let (_, output) = self.members[member]
            .session
            .attempt(&format!("maestro commit -m {word}"));
        assert_eq!(output.code == Some(0), has_changes, "{output:?}");

        if has_changes {
            self.in_clone(member, &format!("git commit -qm {word}"));
        }
        assert_eq!(
            self.repo.git(&["log", "--format=%s %T", name]),
            self.in_clone(member, "git log --format='%s %T'")
        );
    }

    fn undo(&mut self, member: usize) {
        if let Some(word) = self.members[member].turns.pop() {
            self.members[member].session.output_of("maestro undo");
            self.in_clone(
                member,
                &format!("git apply -R --allow-empty ~/{word}.patch"),
            );
        }
    }

    /// Committed lines leave the shared checkout too, so the agent starts a new branch.
    fn discard(&mut self, member: usize) {
        let name = AGENTS[member];
        let session = &self.members[member].session;
        session.output_of("maestro discard && maestro branch --leave");
        self.repo.git(&["branch", "-qD", name]);
        session.output_of(&format!("maestro branch {name}"));
        self.in_clone(
            member,
            "git fetch -q; git reset -q --hard origin/main; git clean -qf",
        );
        self.members[member].turns.clear();
    }

    fn sync(&mut self, member: usize, word: &str) {
        let file = FILES[self.random.usize(..FILES.len())];
        teammate_pushes(
            self.repo,
            &format!("sed -i '/^start of mate$/a mate-{word}' {file}"),
        );
        self.members[member].session.output_of("maestro sync");

        for other in (0..AGENTS.len()).filter(|other| !self.members[*other].has_moved_out) {
            self.members[other].session.output_of(&format!(
                "maestro branch {} --base origin/main",
                AGENTS[other]
            ));
            self.in_clone(other, "git add -A; git pull -q --rebase --autostash");
        }
    }

    fn move_out(&mut self, member: usize) {
        let name = AGENTS[member];
        let there = self.members[member]
            .session
            .output_of(&format!("maestro workspace create {name} --take"));
        assert_eq!(
            self.repo.sh(&format!("cd '{}'; {SNAPSHOT}", there.trim())),
            self.in_clone(member, SNAPSHOT)
        );
        self.members[member].has_moved_out = true;
    }

    fn check(&self) {
        let shared = self.repo.sh(SNAPSHOT);
        for (index, member) in self.members.iter().enumerate() {
            let own = |snapshot: &str| -> Vec<String> {
                snapshot
                    .lines()
                    .filter(|line| line.contains(&format!(":{}-", member.name)))
                    .map(str::to_owned)
                    .collect()
            };
            if member.has_moved_out {
                assert_eq!(own(&shared), Vec::<String>::new());
                continue;
            }

            let private = self.in_clone(index, SNAPSHOT);
            assert_eq!(
                member
                    .session
                    .output_of(&format!("maestro try -- sh -c \"{SNAPSHOT}\"")),
                private
            );
            assert_eq!(own(&shared), own(&private));
        }
    }
}

#[test]
fn each_agent_sees_and_commits_what_it_would_in_a_clone_of_its_own() {
    let parts = PARTS
        .map(|name| {
            format!(
                "start of {name}\n{}end of {name}\n",
                ["a", "b", "c", "d"]
                    .map(|line| format!("{line} of {name}\n"))
                    .concat()
            )
        })
        .concat();

    for seed in 0..rounds(3, 100) {
        let _row = row(("seed", seed));
        let repo = TestRepo::with_files(&FILES.map(|file| (file, parts.as_str())));
        add_origin(&repo);

        let members = AGENTS.map(|name| {
            let session = repo.agent(name);
            session.output_of(&format!("maestro branch {name}"));
            repo.sh(&format!("git clone -q ~/origin.git ~/{name}"));
            Member {
                name,
                session,
                clone: repo.home.join(name),
                turns: Vec::new(),
                has_moved_out: false,
            }
        });
        let mut world = World {
            repo: &repo,
            members: members.into(),
            random: fastrand::Rng::with_seed(seed),
        };

        for step in 0..20 {
            let _row = row(("step", step));
            world.take_random_step(&format!("w{step}"));
            world.check();
        }
        repo.assert_no_faults();
    }
}
