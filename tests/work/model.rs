//! Random histories, checked after every step against a model that knows each line's author.

use crate::support::{Session, TestRepo, rounds};

/// Every line is unique. One that is not committed has the name of the agent that wrote it.
#[derive(Clone, Default)]
struct File(Vec<(String, Option<String>)>);

impl File {
    fn text(&self, wanted: impl Fn(&Option<String>) -> bool) -> String {
        self.0
            .iter()
            .filter(|(_, author)| wanted(author))
            .map(|(line, _)| format!("{line}\n"))
            .collect()
    }

    fn blame(&self) -> Vec<String> {
        self.0
            .iter()
            .filter_map(|(line, author)| Some(format!("{} {line}", author.as_ref()?)))
            .collect()
    }
}

const NAMES: [&str; 2] = ["a.txt", "b.txt"];

fn play(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut files = NAMES.map(|name| {
        File(
            (0..8)
                .map(|number| (format!("{name} {number}."), None))
                .collect(),
        )
    });
    let repo = TestRepo::with(&[
        (NAMES[0], &files[0].text(|_| true)),
        (NAMES[1], &files[1].text(|_| true)),
    ]);
    let join = |number: usize| (format!("a{number}"), repo.agent(&format!("agent-{number}")));
    let mut agents: Vec<(String, Session)> = (1..=3).map(join).collect();
    let (mut joined, mut states) = (3, Vec::new());
    for step in 0..25 {
        let (who, which) = (random.usize(..3), random.usize(..2));
        let (name, agent) = agents[who].clone();
        let (path, file, new) = (NAMES[which], &mut files[which], format!("new {step}."));
        let at = random.usize(..file.0.len());
        let (old, author) = file.0[at].clone();
        match random.usize(..10) {
            0..=3 if author.is_none() => {
                agent.edit(path, &old, &format!("{old}\n{new}")).passed();
                file.0.insert(at + 1, (new, Some(name)));
            }
            0..=3 if author.as_ref() == Some(&name) => {
                agent.edit(path, &old, &new).passed();
                file.0[at].0 = new;
            }
            0..=3 if agents.iter().any(|(name, _)| Some(name) == author.as_ref()) => {
                drop(agent.edit(path, &old, &new).denied(&[&old]))
            }
            0..=5 => {
                agent.sh(&format!("echo '{new}' >> {path}")).passed();
                file.0.push((new, Some(name)));
            }
            6 | 7 => {
                let ran = repo.maestro(&["commit", "-m", "step", "--agent", &name]);
                let own = files
                    .iter_mut()
                    .flat_map(|file| &mut file.0)
                    .filter(|(_, author)| author.as_ref() == Some(&name));
                match ran.stderr.contains("cannot be separated") {
                    true => {}
                    false => assert_eq!(
                        own.map(|(_, author)| author.take()).count() > 0,
                        ran.code == Some(0),
                        "{ran:?}"
                    ),
                }
            }
            8 => {
                // The host dies after the write and before the event that reports it.
                file.0.insert(0, (new, Some(name)));
                agent
                    .pre(&agent.write_call(path, &file.text(|_| true)))
                    .passed();
                repo.put(path, file.text(|_| true));
                agent.kill();
                joined += 1;
                agents[who] = join(joined);
            }
            _ => {
                repo.git(&["reset", "--hard"]);
                assert_eq!(repo.blame(path), Vec::<String>::new());
                for number in 1..=joined {
                    repo.maestro(&["restore", "--agent", &format!("a{number}")])
                        .ok();
                }
            }
        }
        for (path, file) in NAMES.iter().zip(&files) {
            let found = (
                repo.get(path),
                repo.blame(path),
                repo.git(&["show", &format!("HEAD:{path}")]),
            );
            assert_eq!(
                found,
                (
                    file.text(|_| true),
                    file.blame(),
                    file.text(Option::is_none)
                ),
                "seed {seed}, step {step}"
            );
            if let Some(version) = repo
                .versions(path)
                .into_iter()
                .next()
                .filter(|version| !states.iter().any(|(_, known, _)| known == version))
            {
                assert_eq!(
                    repo.maestro(&["history", path, "--version", &version]).ok(),
                    found.0
                );
                states.push((path, version, found.0));
            }
        }
    }
    for (path, version, text) in states {
        repo.maestro(&["restore", path, "--version", &version]).ok();
        assert_eq!(repo.get(path), text, "seed {seed}");
    }
    assert_eq!(repo.logged("fault"), Vec::<serde_json::Value>::new());
}

#[test]
fn authorship_matches_the_model_and_every_state_can_be_restored() {
    (0..rounds(4, 60)).for_each(play);
}
