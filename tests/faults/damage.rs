//! A disk, a store, a clock or a pid that lets us down.

use std::fs;
use std::path::Path;

use maestro_core::{Agent, FileRecord, Store, Timestamp};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::{Answer, TestRepo, assert_contains, rounds, row, run_with_input};

/// Cuts short a sixth of the files in `dir`, and fills another sixth with noise.
fn damage_files(dir: &Path, random: &mut fastrand::Rng) {
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if !path.is_file() {
            continue;
        }

        // A file's length varies from run to run, and must not change what the next one gets.
        let mut random = random.fork();
        let mut bytes = fs::read(&path).unwrap();
        match random.usize(..6) {
            0 => bytes.truncate(random.usize(..=bytes.len())),
            1 => random.fill(&mut bytes),
            _ => continue,
        }
        fs::write(path, bytes).unwrap();
    }
}

#[test]
fn any_state_file_cut_short_or_filled_with_noise_is_survived_and_set_aside() {
    let mut random = fastrand::Rng::with_seed(5);

    for round in 0..rounds(6, 300) {
        let _row = row(round);
        let repo = TestRepo::new();
        let ada = repo.agent("ada");
        let bo = repo.agent("bo");
        ada.read("notes.txt").silent();
        ada.edit("notes.txt", "one", "ada").silent();
        bo.edit("notes.txt", "five", "bo").passed();
        repo.wait_for_sweeps();

        damage_files(&repo.store_dir(), &mut random);

        for (agent, hook) in [
            (&ada, "pre-tool"),
            (&ada, "post-tool"),
            (&bo, "user-prompt"),
            (&bo, "stop"),
        ] {
            let mut fields = agent.write_call("other.txt", "x");
            fields["prompt"] = "go".into();
            agent.send_despite_faults(hook, fields).passed();
        }
        for command in [
            "status",
            "doctor --fix",
            "doctor",
            "log",
            "metrics",
            "diff",
            "gc",
        ] {
            repo.sh(&format!("maestro {command}"));
        }

        ada.write("fresh.txt", "ada\n").passed();
        bo.write("fresh.txt", "bo\n").denied(&["fresh.txt"]);
        assert_eq!(repo.read("notes.txt"), "ada\ntwo\nthree\nfour\nbo\n");
    }
}

#[test]
fn a_full_disk_lets_calls_through_and_protection_returns_with_the_space() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");

    // After these calls, every file that a hook appends to is longer than the limit below.
    for _ in 0..3 {
        ada.poll().silent();
    }
    let write_on_full_disk = || {
        let hook = ada.hook("pre-tool");
        let mut limited = repo.command("bash");
        limited
            .args(["-c", "ulimit -f 1; exec \"$0\""])
            .arg(hook.get_program());
        for (name, value) in hook.get_envs() {
            limited.env(name, value.unwrap());
        }

        let payload = ada.payload(ada.write_call("notes.txt", "x"));
        Answer::parse(&run_with_input(&mut limited, payload).success())
    };

    write_on_full_disk().warned_user(&["protection is reduced", "free some disk space"]);
    write_on_full_disk().silent();

    ada.write("notes.txt", "ada\n").silent();
    bo.write("notes.txt", "bo\n").denied(&["a1"]);
}

#[test]
fn a_store_deleted_in_mid_session_is_told_of_once_and_comes_back() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    repo.wait_for_sweeps();

    repo.sh("rm -r .git/maestro");

    ada.write("new.txt", "ada\n")
        .warned_user(&["protection is reduced", "the store was deleted"]);
    ada.poll().silent();
    bo.write("new.txt", "bo\n").denied(&["new.txt"]);
}

#[test]
fn a_clock_that_jumps_either_way_leaves_nothing_locked() {
    const DAY_MS: i64 = 86_400_000;

    for shift in [-DAY_MS, DAY_MS] {
        let _row = row(shift);
        let repo = TestRepo::new();
        let ada = repo.agent("ada");
        let bo = repo.agent("bo");
        ada.edit("notes.txt", "one", "ada").silent();
        ada.pre_tool(&ada.write_call("notes.txt", "never written"))
            .silent();
        repo.wait_for_sweeps();

        let shifted = Timestamp(Timestamp::now().0.saturating_add_signed(shift));
        let shift_call = |agent: &mut Agent| agent.calls[0].started = shifted;
        let shift_claim = |file: &mut FileRecord| file.work.claims[0].touched = shifted;
        let store = Store::at(repo.store_dir()).unwrap();
        let file_key = store.keys::<FileRecord>().unwrap().remove(0);
        store.update("ada", shift_call).unwrap();
        store.update(file_key, shift_claim).unwrap();

        bo.edit("notes.txt", "ada", "bo")
            .notified(&["no longer protected"]);
    }
}

#[test]
fn a_reused_pid_keeps_no_dead_agent_alive() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("new.txt", "ada\n").silent();
    ada.kill();

    let take_living_pid = |agent: &mut Agent| agent.process.as_mut().unwrap().pid = 1;
    let store = Store::at(repo.store_dir()).unwrap();
    store.update("ada", take_living_pid).unwrap();

    bo.write("new.txt", "bo\n").notified(&["which has gone"]);
}

#[test]
fn a_moved_repository_keeps_its_claims_and_versions() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "one", "ada").silent();
    repo.wait_for_sweeps();

    repo.sh("cd ..; mv app moved; mkdir app");

    let bo = bo.within(repo.home.join("projects/moved"));
    bo.edit("notes.txt", "ada", "bo").denied(&["a1"]);
    bo.write("new.txt", "bo\n").silent();

    repo.sh("cd ../moved; git checkout -q .; maestro restore");
    assert!(repo.read("../moved/notes.txt").starts_with("ada"));
    let status = repo.sh("cd ../moved; maestro status --json");
    let status: Value = serde_json::from_str(&status).unwrap();
    assert_eq!(status["agents"][1]["files"], json!(["new.txt"]));
}

#[test]
fn a_damaged_version_is_named_when_it_is_needed() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "one", "ada").silent();
    repo.wait_for_sweeps();

    repo.sh("git checkout -q .; for file in .git/maestro/objects/*; do echo noise > $file; done");

    let report = repo.maestro(&["restore", "--agent", "ada"]).stdout;
    assert_contains(&report, &["notes.txt: its saved copy is damaged"]);
}

#[test]
fn doctor_sets_damage_aside_and_the_user_is_told_once() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "one", "ada").silent();
    repo.wait_for_sweeps();
    repo.sh("cd .git/maestro
             echo noise > agents/ada
             echo noise > journal/current
             touch readers");

    let report = repo.maestro(&["doctor", "--fix"]).success();

    assert_contains(&report, &["damaged records"]);
    let set_aside = repo.sh("ls .git/maestro/damaged");
    assert_contains(&set_aside, &["agents-ada", "journal-current", "readers"]);
    bo.read("notes.txt")
        .warned_user(&["some claims may be forgotten"]);
    assert_eq!(ada.prompt("go on").for_user, "");
}

#[test]
fn a_clear_beside_a_damaged_roster_forgets_no_agent() {
    let repo = TestRepo::new();
    let [ada, _bo] = ["ada", "bo"].map(|name| repo.agent(name));
    repo.wait_for_sweeps();
    repo.write(".git/maestro/roster/all", "noise");

    ada.end("clear");
    let _cy = repo.agent("cy");

    let names = ["bo", "cy"].map(|id| repo.agent_status(id)["name"].clone());
    assert_eq!(names, ["a2", "a3"]);
}

#[test]
fn lines_stay_protected_while_the_branchs_ref_is_empty() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "one", "ada").silent();

    repo.write(".git/refs/heads/main", "");

    bo.edit("notes.txt", "ada", "bo").denied(&["a1"]);
}
