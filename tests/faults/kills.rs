//! `kill -9` at any point.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use maestro_core::process::{self, Signal};
use serde_json::{Value, json};

use crate::support::server::Server;
use crate::support::{Session, TestRepo, rounds, wait_until};

/// Starts the command, and kills it after a random time below `longest`. Says whether it had
/// finished.
fn kill_midway(
    command: &mut Command,
    input: &str,
    random: &mut fastrand::Rng,
    longest: Duration,
) -> bool {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    // One that needs no input may be gone already.
    drop(child.stdin.take().unwrap().write_all(input.as_bytes()));
    process::poll_until(
        longest.mul_f64(random.f64()),
        Duration::from_micros(100),
        || child.try_wait().unwrap(),
    );
    child.kill().and_then(|()| child.wait()).unwrap().success()
}

/// How long the thing takes here and now, with a margin, so that kills fall all over it.
fn duration(work: impl FnOnce()) -> Duration {
    let start = std::time::Instant::now();
    work();
    start.elapsed().mul_f64(1.2)
}

fn assert_sound(repo: &TestRepo) {
    let store = maestro_core::Store::at(repo.store()).unwrap();
    drop(store.lock().unwrap());
    assert_eq!(
        (store.damaged().unwrap(), repo.logged("fault")),
        (vec![], vec![])
    );
}

#[test]
fn a_killed_hook_loses_no_finished_write_and_leaves_no_second_holder() {
    let (repo, mut random) = (TestRepo::new(), fastrand::Rng::with_seed(1));
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    let longest = duration(|| ada.write("warm.txt", "x").silent()) / 2;
    for round in 0..rounds(40, 1000) {
        let (path, text) = (format!("file-{}", round % 7), format!("{round}\n"));
        let call = ada.write_call(&path, &text);
        let passed = kill_midway(
            &mut ada.hook("pre-tool"),
            &ada.payload(call.clone()),
            &mut random,
            longest,
        );
        let rival = bo.write_call(&path, "bo\n");
        assert!(
            !passed || bo.pre(&rival).decision == "deny",
            "round {round}"
        );
        bo.batch(&rival);
        if !passed {
            // The host goes ahead when a hook dies, and this one's second try stands for that.
            ada.pre(&call).passed();
        }
        repo.put(&path, &text);
        kill_midway(
            &mut ada.hook("post-tool"),
            &ada.payload(call.clone()),
            &mut random,
            longest,
        );
        ada.batch(&call);
        assert_eq!(repo.blame(&path), [format!("a1 {round}")]);
    }
    ada.end("other");
    (0..7).for_each(|number| drop(bo.write(&format!("file-{number}"), "bo\n").passed()));
    assert_sound(&repo);
}

#[test]
fn a_killed_sweep_restore_or_commit_can_be_run_again() {
    let (repo, mut random) = (TestRepo::new(), fastrand::Rng::with_seed(2));
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    bo.edit("notes.txt", "one", "bo").silent();
    ada.write("warm.txt", "x").silent();
    let commit = ["commit", "-m", "step", "--agent", "ada"];
    let longest = duration(|| drop(repo.maestro(&commit).ok()));
    for round in 0..rounds(8, 1000) {
        ada.sh(&format!(
            "echo {round} >> notes.txt; echo {round} > new-{}.txt",
            round % 5
        ))
        .passed();
        let expected = repo.sh("cat notes.txt new-*");
        repo.sh("git reset -q --hard; git clean -qf");
        for args in [&["history"][..], &["restore"], &commit] {
            kill_midway(repo.command("maestro").args(args), "", &mut random, longest);
            let again = repo.maestro(args);
            assert!(
                again.code == Some(0) || again.stderr.contains("no uncommitted lines"),
                "round {round}: {again:?}"
            );
        }
        wait_until("git's own locks to go", || {
            repo.sh("find .git -name '*.lock' ! -path '*/maestro/*'")
                .is_empty()
        });
        assert_eq!(
            (
                repo.sh("cat notes.txt new-*"),
                repo.git(&["status", "--short"])
            ),
            (expected, " M notes.txt\n".to_owned()),
            "round {round}"
        );
        assert_eq!(repo.blame("notes.txt"), ["a2 bo"], "round {round}");
    }
    assert_sound(&repo);
}

#[test]
fn a_killed_sender_skips_and_reorders_nothing() {
    let (repo, mut random) = (TestRepo::new(), fastrand::Rng::with_seed(3));
    let server = Server::start(&repo, false, "s1");
    let (ada, count) = (repo.agent("ada"), rounds(25, 1000));
    for round in 0..count {
        ada.track(&round.to_string());
        process::poll_until(
            Duration::from_millis(random.u64(..30)),
            Duration::from_millis(1),
            || None::<()>,
        );
        repo.kill_background_jobs();
    }
    ada.end("other");
    wait_until("the end", || {
        server
            .accepted
            .lock()
            .unwrap()
            .last()
            .is_some_and(|last| last.body["status"] == "completed")
    });
    let mut files: Vec<u64> = server
        .accepted
        .lock()
        .unwrap()
        .iter()
        .filter_map(|request| {
            request.body["data"]["file"]
                .as_str()?
                .rsplit('/')
                .next()?
                .parse()
                .ok()
        })
        .collect();
    // One that was on its way when the sender died comes again, and may be overtaken by its own
    // repeat.
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(*file));
    assert_eq!(files, (0..count).collect::<Vec<_>>());
}

#[test]
fn a_killed_supervisor_repeats_nothing_that_was_finished() {
    let mut random = fastrand::Rng::with_seed(4);
    for round in 0..rounds(3, 200) {
        let repo = TestRepo::new();
        repo.fake_host(
            "claude",
            "echo $MAESTRO_WORKER >> ~/ran; echo x > $MAESTRO_WORKER.txt",
        );
        let task = |id: &str, needs: &[&str]| json!({ "id": id, "prompt": "x", "needs": needs, "writes": true });
        repo.start_run(
            json!([task("A", &[]), task("B", &["A"]), task("C", &["A"])]),
            &[],
        );
        let supervisor = crate::support::wait_for("the supervisor", || repo.supervisor("R1"));
        process::poll_until(
            Duration::from_millis(random.u64(..300)),
            Duration::from_millis(1),
            || (!supervisor.is_running()).then_some(()),
        );
        supervisor.signal(Signal::KILL);
        wait_until("its end", || !supervisor.is_running());
        Session::new(&repo, "next").start("startup");
        let status = repo.maestro(&["run", "status", "R1", "--json"]).json();
        let done: Vec<&Value> = status["workers"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|worker| worker["state"] == "done")
            .map(|worker| &worker["id"])
            .collect();
        repo.put(repo.home.join("ran"), "");
        assert_eq!(repo.sh("{ maestro run resume R1; maestro run wait R1; maestro run land R1; } >&2; cat A.txt B.txt C.txt; git branch"), "x\nx\nx\n* main\n", "round {round}");
        assert!(
            repo.get(repo.home.join("ran"))
                .lines()
                .all(|again| !done.contains(&&json!(again))),
            "round {round}"
        );
        assert_eq!(repo.worker_processes(), "");
    }
}
