//! What a person sees of the agents: their labels, their refusals, the log and the size of their work.

use crate::support::{Session, TestRepo, assert_contains, assert_lacks};

#[test]
fn a_label_is_the_task_through_replies_and_a_clear() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada");
    ada.prompt("Add a total to the cart");
    ada.prompt("yes");
    ada.prompt("looks good, commit it");
    assert_eq!(repo.agent_status("ada")["task"], "Add a total to the cart");

    ada.end("clear");
    let cleared = ada.with(serde_json::json!({ "session_id": "cleared" }));
    cleared.start("clear");
    cleared.prompt("go on");
    assert_eq!(
        repo.agent_status("cleared")["task"],
        "Add a total to the cart"
    );

    cleared.prompt("Now add discounts");
    assert_eq!(repo.agent_status("cleared")["task"], "Now add discounts");
}

#[test]
fn a_bare_allow_lists_each_refusal_that_waits_once() {
    let repo = TestRepo::new();
    let [ada, bo, cy] = ["ada", "bo", "cy"].map(|id| repo.agent(id));
    ada.edit("notes.txt", "one", "ada").passed();
    bo.propose("git stash").denied(&[]);
    bo.edit("notes.txt", "ada", "bo").denied(&[]);
    bo.edit("notes.txt", "ada", "bo").denied(&[]);
    cy.propose("git reset --hard").denied(&[]);
    cy.end("other");

    let list = repo.maestro(&["allow"]).success();
    let ids: Vec<&str> = list
        .lines()
        .filter_map(|line| Some(line.split_once("  a2  ")?.0))
        .collect();
    repo.maestro(&["allow", ids[0]]).success();

    assert_eq!(ids.len(), 2, "{list}");
    assert_lacks(&list, &["a3"]);
    bo.edit("notes.txt", "ada", "bo").passed();
    let left = &repo.maestro(&["status", "--json"]).json()["refusals"];
    assert_eq!(left.as_array().unwrap().len(), 1);
    assert_eq!(left[0]["id"], ids[1]);
    bo.propose("maestro allow").passed();
    bo.propose("maestro allow $(cat id)").asked(&[]);
    bo.propose("./pick | xargs maestro allow").asked(&[]);
    bo.propose("maestro-hooks uninstall").asked(&[]);
}

#[test]
fn the_log_has_one_line_for_each_thing_that_happened() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.read("notes.txt").passed();
    ada.edit("notes.txt", "one", "ada").passed();
    ada.track_file("notes.txt");
    ada.sh("maestro commit -qm first").passed();
    ada.sh("ls").passed();
    ada.stop();
    repo.wait_for_sweeps();

    let log = repo.maestro(&["log"]).success();

    let kinds: Vec<&str> = log
        .lines()
        .map(|line| {
            line.split(" a1 ")
                .last()
                .unwrap()
                .split_whitespace()
                .next()
                .unwrap()
        })
        .collect();
    let kinds: Vec<&str> = kinds.into_iter().filter(|kind| *kind != "slow").collect();
    assert_eq!(
        kinds,
        ["start", "prompt", "tool", "edit", "commit", "tool"],
        "{log}"
    );
    assert_eq!(
        repo.maestro(&["log", "-n", "2"]).success().lines().count(),
        2
    );
    assert_eq!(
        [repo.journal("tool").len(), repo.journal("track").len()],
        [4, 1]
    );
}

#[test]
fn a_summary_of_an_agents_lines_is_what_git_would_print() {
    let repo = TestRepo::with_files(&[("a.txt", "--\n++\nkept\n"), ("src/long_name.rs", "old\n")]);
    let ada = repo.agent("ada");
    ada.write("a.txt", "kept\n+++ new\n").passed();
    ada.write("src/long_name.rs", &"line\n".repeat(12)).passed();
    let of_git = repo.git(&["diff", "--stat"]);
    repo.agent("bo").write("b.txt", "bo\n").passed();

    let summary = repo.maestro(&["diff", "--stat", "--agent", "a1"]).success();

    assert_eq!(summary, format!("# by a1\n{of_git}"));
    assert_contains(
        &repo.maestro(&["diff", "--stat"]).success(),
        &[
            &of_git,
            "# by a2\n b.txt | 1 +\n 1 file changed, 1 insertion(+)\n",
        ],
    );
}
