use serde_json::json;

use crate::support::{Session, TestRepo, assert_has, wait_until};

#[test]
fn blame_and_diff_follow_lines_as_they_move() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "four", "FOUR").silent();
    bo.edit("notes.txt", "one\n", "zero\nhalf\none\n")
        .told(&["shared"]);
    assert_eq!(repo.blame("notes.txt"), ["a2 zero", "a2 half", "a1 FOUR"]);
    let diff = repo.maestro(&["diff", "--agent", "a1"]).ok();
    assert_has(&diff, &["-four\n+FOUR\n"]);
    assert!(!diff.contains("zero"));
    repo.put("../ada.patch", diff);
    repo.sh("git stash -q; git apply ../ada.patch");
    assert_eq!(repo.get("notes.txt"), "one\ntwo\nthree\nFOUR\nfive\n");
}

#[test]
fn a_sweep_infers_an_author_whose_lines_deny_no_edit() {
    let repo = TestRepo::new();
    repo.put("../generate", "echo made >> notes.txt; echo new > made.txt");
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.sh("sh ../generate").silent();
    wait_until("the sweep", || repo.logged("found").len() == 2);
    assert_eq!(repo.blame("notes.txt"), ["a1? made"]);
    bo.propose("git checkout .").denied(&["notes.txt by a1"]);
    bo.edit("notes.txt", "made", "remade").passed();
}

#[test]
fn reformatting_keeps_authors_and_a_pull_is_nobodys_edit() {
    let repo = TestRepo::with(&[("a.rs", "fn a() {}\n"), ("b.rs", "old\n")]);
    repo.sh("git switch -qc next; echo new > b.rs; git commit -qam next; git switch -q main");
    repo.put(
        "../format",
        r"printf 'fn a() {}\nfn b() {\n    call(1, 2);\n}\n' > a.rs; git merge -q next",
    );
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.write("a.rs", "fn a() {}\nfn b() { call(1,2); }\n")
        .silent();
    bo.sh("sh ../format").passed();
    assert_eq!(
        repo.blame("a.rs"),
        ["a1 fn b() {", "a1     call(1, 2);", "a1 }"]
    );
    assert_eq!(
        (repo.blame("b.rs"), &repo.status("bo")["files"]),
        (vec![], &json!([]))
    );
}

#[test]
fn what_a_background_command_writes_later_is_inferred_to_be_its_agents() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let mut call = Session::shell_call("npm run watch");
    call["tool_response"] = json!({ "backgroundTaskId": "t1" });
    ada.perform(&call, || ()).silent();
    repo.put("built.txt", "late\n");
    ada.look().silent();
    wait_until("the sweep", || repo.logged("found").len() == 1);
    assert_eq!(repo.blame("built.txt"), ["a1? late"]);
}

#[test]
fn read_only_commands_cause_no_sweep_and_a_burst_causes_few() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    repo.wait_for_sweeps();
    ada.sh("git status; ls | head; grep -r one . || true")
        .silent();
    repo.wait_for_sweeps();
    assert_eq!(repo.logged("sweep").len(), 1);
    let calls: Vec<_> = (0..30).map(|_| Session::shell_call("make")).collect();
    calls.iter().for_each(|call| ada.pre(call).silent());
    calls.iter().for_each(|call| ada.post(call).silent());
    repo.wait_for_sweeps();
    assert!((2..16).contains(&repo.logged("sweep").len()));
}

#[test]
fn a_reader_is_told_once_of_changes_to_what_it_read() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.read("notes.txt").silent();
    ada.read("src/lib.rs").silent();
    bo.edit("notes.txt", "two", "2").silent();
    bo.edit("notes.txt", "five", "5").silent();
    bo.edit("src/lib.rs", "a", "b").silent();
    ada.look().told(&[
        "Changed since you read it: notes.txt (by a2, lines 2), src/lib.rs (by a2, lines 1).",
    ]);
    ada.look().silent();
}

#[test]
fn a_new_session_is_told_of_leftovers_and_can_adopt_them() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.write("half.txt", "done\n").silent();
    let bo = repo.agent("bo");
    assert_has(
        &repo.maestro(&["adopt", "a1", "--agent", "bo"]).failure(),
        &["still here"],
    );
    ada.kill();
    bo.end("other");
    Session::new(&repo, "cy").start("startup").told(&[
        "a1 (task: \"the task of ada\"), dead: half.txt",
        "maestro adopt a1",
    ]);
    repo.maestro(&["adopt", "a1", "--agent", "cy"]).ok();
    assert_eq!(repo.blame("half.txt"), ["a3 done"]);
}
