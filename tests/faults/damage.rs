//! A disk, a store, a clock or a pid that lets us down.

use maestro_core::{Agent, FileRecord, Store, Timestamp};
use serde_json::{Value, json};

use crate::support::{Answer, Ran, Session, TestRepo, assert_has, rounds};

/// An answer that may come with a fault.
fn attempt(agent: &Session, hook: &str, fields: Value) -> Answer {
    Answer::parse(&Ran::of(&mut agent.hook(hook), agent.payload(fields).as_bytes()).ok())
}

#[test]
fn any_state_file_cut_short_or_filled_with_noise_is_survived_and_set_aside() {
    let mut random = fastrand::Rng::with_seed(5);
    for round in 0..rounds(6, 300) {
        let repo = TestRepo::new();
        let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
        ada.read("notes.txt").silent();
        ada.edit("notes.txt", "one", "ada").silent();
        bo.edit("notes.txt", "five", "bo").passed();
        repo.wait_for_sweeps();
        let files = walkdir::WalkDir::new(repo.store())
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        for file in files.collect::<Vec<_>>() {
            let mut bytes = std::fs::read(file.path()).unwrap();
            match random.usize(..6) {
                0 => bytes.truncate(random.usize(..=bytes.len())),
                1 => random.fill(&mut bytes),
                _ => continue,
            }
            std::fs::write(file.path(), bytes).unwrap();
        }
        for (agent, hook) in [
            (&ada, "pre-tool"),
            (&ada, "post-tool"),
            (&bo, "user-prompt"),
            (&bo, "stop"),
        ] {
            let mut fields = agent.write_call("other.txt", "x");
            fields["prompt"] = "go".into();
            attempt(agent, hook, fields).passed();
        }
        repo.sh("maestro status; maestro doctor --fix; maestro doctor; maestro log; maestro metrics; maestro diff; maestro gc");
        ada.write("fresh.txt", "ada\n").passed();
        bo.write("fresh.txt", "bo\n").denied(&["fresh.txt"]);
        assert_eq!(
            repo.get("notes.txt"),
            "ada\ntwo\nthree\nfour\nbo\n",
            "round {round}"
        );
    }
}

#[test]
fn a_full_disk_lets_calls_through_and_protection_returns_with_the_space() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    // Every file that a hook appends to is longer than this limit already.
    let full = || {
        let hook = ada.hook("pre-tool");
        let mut limited = repo.command("bash");
        limited
            .args(["-c", "ulimit -f 1; exec \"$0\""])
            .arg(hook.get_program())
            .envs(hook.get_envs().map(|(name, value)| (name, value.unwrap())));
        Answer::parse(
            &Ran::of(
                &mut limited,
                ada.payload(ada.write_call("notes.txt", "x")).as_bytes(),
            )
            .ok(),
        )
    };
    (0..3).for_each(|_| ada.look().silent());
    assert_has(
        &full().passed().for_user,
        &["protection is reduced", "free some disk space"],
    );
    full().silent();
    ada.write("notes.txt", "ada\n").silent();
    bo.write("notes.txt", "bo\n").denied(&["a1"]);
}

#[test]
fn a_store_deleted_in_mid_session_is_told_of_once_and_comes_back() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    repo.wait_for_sweeps();
    repo.sh("rm -r .git/maestro");
    assert_has(
        &ada.write("new.txt", "ada\n").passed().for_user,
        &["protection is reduced", "the store was deleted"],
    );
    ada.look().silent();
    bo.write("new.txt", "bo\n").denied(&["new.txt"]);
}

#[test]
fn a_clock_that_jumps_either_way_leaves_nothing_locked() {
    for shift in [-86_400_000, 86_400_000] {
        let repo = TestRepo::new();
        let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
        ada.edit("notes.txt", "one", "ada").silent();
        ada.pre(&ada.write_call("notes.txt", "never written"))
            .silent();
        let (store, moved) = (
            Store::at(repo.store()).unwrap(),
            Timestamp(Timestamp::now().0.saturating_add_signed(shift)),
        );
        store
            .update("ada", |agent: &mut Agent| agent.calls[0].started = moved)
            .unwrap();
        store
            .update(
                &store.keys::<FileRecord>().unwrap()[0],
                |record: &mut FileRecord| record.work.claims[0].touched = moved,
            )
            .unwrap();
        bo.edit("notes.txt", "ada", "bo")
            .told(&["no longer protected"]);
    }
}

#[test]
fn a_reused_pid_keeps_no_dead_agent_alive() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.write("new.txt", "ada\n").silent();
    ada.kill();
    Store::at(repo.store())
        .unwrap()
        .update("ada", |agent: &mut Agent| {
            agent.process.as_mut().unwrap().pid = 1
        })
        .unwrap();
    bo.write("new.txt", "bo\n").told(&["which has gone"]);
}

#[test]
fn a_moved_repository_keeps_its_claims_and_versions() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "one", "ada").silent();
    repo.wait_for_sweeps();
    repo.sh("cd ..; mv app moved; mkdir app");
    let bo = bo.within(repo.home.join("projects/moved"));
    bo.edit("notes.txt", "ada", "bo").denied(&["a1"]);
    bo.write("new.txt", "bo\n").silent();
    let status: Value = serde_json::from_str(
        &repo.sh("cd ../moved; git checkout -q .; maestro restore >&2; maestro status --json"),
    )
    .unwrap();
    assert_eq!(
        (
            repo.get("../moved/notes.txt").starts_with("ada"),
            &status["agents"][1]["files"]
        ),
        (true, &json!(["new.txt"]))
    );
}

#[test]
fn damage_is_neither_hidden_nor_overstated() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "one", "ada").silent();
    repo.wait_for_sweeps();
    repo.sh("git checkout -q .; for file in .git/maestro/objects/*; do echo noise > $file; done");
    assert_has(
        &repo.maestro(&["restore", "--agent", "ada"]).stdout,
        &["notes.txt: its saved copy is damaged"],
    );
    repo.sh(
        "cd .git/maestro; echo noise > agents/ada; echo noise > journal/current; touch readers",
    );
    assert_has(
        &repo.maestro(&["doctor", "--fix"]).ok(),
        &["damaged records"],
    );
    assert_has(
        &repo.sh("ls .git/maestro/damaged"),
        &["agents-ada", "journal-current", "readers"],
    );
    assert_has(
        &bo.read("notes.txt").for_user,
        &["some claims may be forgotten"],
    );
    assert_eq!(ada.prompt("go on").for_user, "");
}
