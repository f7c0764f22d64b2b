//! Who wrote each uncommitted line.

use maestro_core::{ProcessId, Store, Sweeps};
use serde_json::json;

use crate::support::{Session, TestRepo, assert_contains, assert_lacks, shell_call, wait_until};

#[test]
fn blame_follows_lines_as_they_move() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");

    ada.edit("notes.txt", "four", "FOUR").silent();
    bo.edit("notes.txt", "one\n", "zero\nhalf\none\n")
        .notified(&["shared"]);

    assert_eq!(repo.blame("notes.txt"), ["a2 zero", "a2 half", "a1 FOUR"]);
}

#[test]
fn an_agents_diff_has_only_its_lines_and_git_can_apply_it() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "four", "FOUR").silent();
    bo.edit("notes.txt", "one\n", "zero\nhalf\none\n").passed();

    let diff = repo.maestro(&["diff", "--agent", "a1"]).success();

    assert_contains(&diff, &["-four\n+FOUR\n"]);
    assert_lacks(&diff, &["zero"]);
    repo.write("../ada.patch", diff);
    repo.sh("git stash -q; git apply ../ada.patch");
    assert_eq!(repo.read("notes.txt"), "one\ntwo\nthree\nFOUR\nfive\n");
}

#[test]
fn a_sweep_infers_an_author_whose_lines_deny_no_edit() {
    let repo = TestRepo::new();
    repo.write("../generate", "echo made >> notes.txt; echo new > made.txt");
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");

    ada.sh("sh ../generate").silent();
    wait_until("the sweep", || repo.journal("found").len() == 2);

    assert_eq!(repo.blame("notes.txt"), ["a1? made"]);
    bo.propose("git checkout .").denied(&["notes.txt by a1"]);
    bo.edit("notes.txt", "made", "remade").passed();
}

#[test]
fn reformatting_keeps_authors_and_a_pull_is_nobodys_edit() {
    let repo = TestRepo::with_files(&[("a.rs", "fn a() {}\n"), ("b.rs", "old\n")]);
    repo.sh("git switch -qc next; echo new > b.rs; git commit -qam next; git switch -q main");
    repo.write(
        "../format",
        r"printf 'fn a() {}\nfn b() {\n    call(1, 2);\n}\n' > a.rs; git merge -q next",
    );
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.write("a.rs", "fn a() {}\nfn b() { call(1,2); }\n")
        .silent();

    bo.sh("sh ../format").passed();

    assert_eq!(
        repo.blame("a.rs"),
        ["a1 fn b() {", "a1     call(1, 2);", "a1 }"]
    );
    assert_eq!(repo.blame("b.rs"), Vec::<String>::new());
    assert_eq!(repo.agent_status("bo")["files"], json!([]));
}

#[test]
fn what_a_background_command_writes_later_is_inferred_to_be_its_agents() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let mut call = shell_call("npm run watch");
    call["tool_response"] = json!({ "backgroundTaskId": "t1" });
    ada.call_tool(&call, || ()).silent();

    repo.write("built.txt", "late\n");
    ada.poll().silent();
    wait_until("the sweep", || !repo.journal("found").is_empty());

    assert_eq!(repo.blame("built.txt"), ["a1? late"]);
}

#[test]
fn read_only_commands_cause_no_sweep() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    repo.wait_for_sweeps();
    let earlier = repo.journal("sweep").len();

    ada.sh("git status; ls | head; grep -r one . || true")
        .silent();

    repo.wait_for_sweeps();
    assert_eq!(repo.journal("sweep").len(), earlier);
}

#[test]
fn commands_that_end_while_the_sweeper_is_busy_cause_one_more_sweep() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    repo.wait_for_sweeps();
    let store = Store::at(repo.store_dir()).unwrap();
    let key = store.keys::<Sweeps>().unwrap().remove(0);
    let set_sweeper = |sweeper: Option<ProcessId>| {
        let change = |sweeps: &mut Sweeps| sweeps.sweeper = sweeper;
        store.update(&key, change).unwrap();
    };
    let run_make = || ada.call_tool(&shell_call("make"), || ()).silent();

    let earlier = repo.journal("sweep").len();

    // This process poses as the busy sweeper, so the result does not depend on speed.
    set_sweeper(Some(ProcessId::current()));
    for _ in 0..30 {
        run_make();
    }
    assert_eq!(repo.journal("sweep").len(), earlier);

    set_sweeper(None);
    run_make();
    repo.wait_for_sweeps();
    assert_eq!(repo.journal("sweep").len(), earlier + 1);
}

#[test]
fn a_reader_is_told_once_of_changes_to_what_it_read() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.read("notes.txt").silent();
    ada.read("src/lib.rs").silent();

    bo.edit("notes.txt", "two", "2").silent();
    bo.edit("notes.txt", "five", "5").silent();
    bo.edit("src/lib.rs", "a", "b").silent();

    ada.poll().notified(&[
        "Changed since you read it: notes.txt (by a2, lines 2), src/lib.rs (by a2, lines 1).",
    ]);
    ada.poll().silent();
}

#[test]
fn a_living_agents_work_cannot_be_adopted() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let _bo = repo.agent("bo");
    ada.write("half.txt", "done\n").silent();

    let error = repo.maestro(&["adopt", "a1", "--agent", "bo"]).failure();

    assert_contains(&error, &["still here"]);
}

#[test]
fn a_new_session_is_told_of_leftovers_and_can_adopt_them() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.write("half.txt", "done\n").silent();
    ada.kill();

    let briefing = Session::new(&repo, "bo").start("startup");
    briefing.notified(&[
        "a1 (task: \"the task of ada\"), dead: half.txt",
        "maestro adopt a1",
    ]);

    repo.maestro(&["adopt", "a1", "--agent", "bo"]).success();
    assert_eq!(repo.blame("half.txt"), ["a2 done"]);
}
