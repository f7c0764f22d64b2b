//! `kill -9` at any point. Time only picks the point: each test holds wherever it falls.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use maestro_core::Store;
use maestro_core::process::{Signal, poll_until};
use serde_json::json;

use crate::support::server::Server;
use crate::support::{Session, TestRepo, find_item, rounds, row, wait_for, wait_until};
use crate::work::store_size::{assert_versions_are, write_versions};

/// Starts a command, and kills it after `delay` unless it has finished by then.
pub(super) fn kill_after(delay: Duration, command: &mut Command, input: &str) -> ExitStatus {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    // A command that needs no input may be gone already.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());

    poll_until(delay, Duration::from_micros(100), || {
        child.try_wait().unwrap()
    });
    child.kill().unwrap();
    child.wait().unwrap()
}

/// How long `work` takes here and now, with a margin, so that kills fall all over it.
pub(super) fn duration_of(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed().mul_f64(1.2)
}

#[track_caller]
pub(super) fn assert_store_is_sound(repo: &TestRepo) {
    let store = Store::at(repo.store_dir()).unwrap();
    // Taking the lock shows that no dead process has it.
    drop(store.lock().unwrap());

    assert_eq!(store.damaged().unwrap(), Vec::<PathBuf>::new());
    repo.assert_no_faults();
}

#[test]
fn a_killed_hook_loses_no_finished_write_and_leaves_no_second_holder() {
    let mut random = Rng::with_seed(1);
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    let one_hook = duration_of(|| ada.write("warm.txt", "x").silent()) / 2;

    for round in 0..rounds(40, 3000) {
        let _row = row(round);
        let path = format!("file-{}", round % 7);
        let content = format!("{round}\n");
        let call = ada.write_call(&path, &content);
        let payload = ada.payload(call.clone());

        let delay = one_hook.mul_f64(random.f64());
        let rival_call = bo.write_call(&path, "bo\n");
        if kill_after(delay, &mut ada.hook("pre-tool"), &payload).success() {
            bo.pre_tool(&rival_call).denied(&[]);
            bo.end_batch(&rival_call);
        } else {
            // The host goes ahead when a hook dies, and this second try stands for that.
            bo.end_batch(&rival_call);
            ada.pre_tool(&call).passed();
        }

        repo.write(&path, &content);
        let delay = one_hook.mul_f64(random.f64());
        kill_after(delay, &mut ada.hook("post-tool"), &payload);
        ada.end_batch(&call);

        assert_eq!(repo.blame(&path), [format!("a1 {round}")]);
    }

    ada.end("other");
    for number in 0..7 {
        bo.write(&format!("file-{number}"), "bo\n").passed();
    }
    assert_store_is_sound(&repo);
}

#[test]
fn a_killed_sweep_restore_or_commit_can_be_run_again() {
    const COMMIT: &[&str] = &["commit", "-m", "step", "--agent", "ada"];

    let mut random = Rng::with_seed(2);
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    bo.edit("notes.txt", "one", "bo").silent();
    ada.write("warm.txt", "x").silent();
    let one_commit = duration_of(|| {
        repo.maestro(COMMIT).success();
    });

    for round in 0..rounds(8, 1000) {
        let _row = row(round);
        let new_file = format!("new-{}.txt", round % 5);
        ada.sh(&format!(
            "echo {round} >> notes.txt; echo {round} > {new_file}"
        ))
        .passed();
        let expected = repo.sh("cat notes.txt new-*");
        repo.sh("git reset -q --hard; git clean -qf");

        for args in [&["history"], &["restore"], COMMIT] {
            let delay = one_commit.mul_f64(random.f64());
            kill_after(delay, repo.command("maestro").args(args), "");

            let again = repo.maestro(args);
            let was_committed = again.stderr.contains("no uncommitted lines");
            assert!(again.code == Some(0) || was_committed, "{again:?}");
        }
        repo.wait_for_git();

        assert_eq!(repo.sh("cat notes.txt new-*"), expected);
        assert_eq!(repo.git_status(), " M notes.txt\n");
        assert_eq!(repo.blame("notes.txt"), ["a2 bo"]);
    }
    assert_store_is_sound(&repo);
}

#[test]
fn a_killed_sender_skips_and_reorders_nothing() {
    let mut random = Rng::with_seed(3);
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    let ada = repo.agent("ada");
    let count = rounds(25, 1000);

    for round in 0..count {
        ada.track_file(&round.to_string());
        std::thread::sleep(Duration::from_millis(random.u64(..30)));
        repo.kill_background_jobs();
    }
    ada.end("other");
    wait_until("the end", || {
        server.summary().iter().any(|word| word == "completed")
    });

    // A report that was on its way when the sender died comes again, and may be overtaken by its
    // own repeat. So only first arrivals count.
    let mut seen = HashSet::new();
    let mut arrivals = Vec::new();
    for word in server.summary() {
        if let Ok(round) = word.parse::<u64>()
            && seen.insert(round)
        {
            arrivals.push(round);
        }
    }
    assert_eq!(arrivals, Vec::from_iter(0..count));
}

#[test]
fn a_killed_supervisor_repeats_nothing_that_was_finished() {
    let mut random = Rng::with_seed(4);
    let tasks = json!([
        { "id": "A", "prompt": "x", "writes": true },
        { "id": "B", "prompt": "x", "writes": true, "needs": ["A"] },
        { "id": "C", "prompt": "x", "writes": true, "needs": ["A"] },
    ]);

    for round in 0..rounds(3, 200) {
        let _row = row(round);
        let repo = TestRepo::new();
        repo.fake_program(
            "claude",
            "echo $MAESTRO_WORKER >> ~/ran; echo x > $MAESTRO_WORKER.txt",
        );
        repo.start_run(tasks.clone(), &[]);

        let supervisor = wait_for("the supervisor", || repo.supervisor("R1"));
        std::thread::sleep(Duration::from_millis(random.u64(..300)));
        supervisor.signal(Signal::KILL);
        wait_until("its end", || !supervisor.is_running());

        Session::new(&repo, "next").start("startup");
        let before = repo.maestro(&["run", "status", "R1", "--json"]).json();
        repo.write_home("ran", "");
        repo.sh("maestro run resume R1; maestro run wait R1; maestro run land R1");

        assert_eq!(repo.sh("cat A.txt B.txt C.txt"), "x\nx\nx\n");
        assert_eq!(repo.git(&["branch"]), "* main\n");
        for id in repo.read_home("ran").lines() {
            let worker = find_item(&before["workers"], "id", id);
            assert_ne!(worker["state"], "done", "{id} ran again");
        }
        assert_eq!(repo.worker_processes(), "");
    }
}

#[test]
fn a_killed_packing_of_a_format_1_store_loses_no_version() {
    let mut random = Rng::with_seed(5);
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    repo.wait_for_sweeps();

    // With the lease taken, nothing is packed before the test is ready.
    let store = Store::at(repo.store_dir()).unwrap();
    let lease = store.try_lease("prune").unwrap().unwrap();
    let contents = write_versions(&ada, 7);
    repo.sh("echo 1 >.git/maestro/format");
    drop(lease);
    repo.wait_for_sweeps();
    repo.sh("cp -R .git/maestro ~/unpacked");
    let one_gc = duration_of(|| drop(repo.maestro(&["gc"]).success()));

    for round in 0..rounds(8, 300) {
        let _row = row(round);
        repo.sh("rm -r .git/maestro; cp -R ~/unpacked .git/maestro");

        kill_after(
            one_gc.mul_f64(random.f64()),
            repo.command("maestro").arg("gc"),
            "",
        );

        assert_versions_are(&repo, &contents);
        assert!(store.packs().unwrap().is_empty() || store.format().unwrap() == 2);
        repo.maestro(&["gc"]).success();
        assert_eq!(store.format().unwrap(), 2);
        assert_store_is_sound(&repo);
    }
}
