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
    assert_contains(
        &list,
        &["    git stash\n", "    Edit notes.txt\n", "1: ada"],
    );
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

#[test]
fn undo_allow_and_the_log_reach_back_over_a_clear() {
    let repo = TestRepo::new();
    let [ada, bo] = ["ada", "bo"].map(|id| repo.agent(id));
    ada.write("first.txt", "ada\n").passed();
    ada.prompt("go on");
    ada.write("second.txt", "ada\n").passed();
    bo.write("first.txt", "bo\n").denied(&[]);
    ada.end("clear");
    ada.with(serde_json::json!({ "session_id": "cleared" }))
        .start("clear");

    repo.maestro(&["undo", "--agent", "a1"]).success();
    let id = repo.maestro(&["status", "--json"]).json()["refusals"][0]["id"].take();
    repo.maestro(&["allow", id.as_str().unwrap()]).success();

    assert_eq!(repo.git_status(), "?? first.txt\n");
    bo.write("first.txt", "bo\n").passed();
    assert_contains(
        &repo.maestro(&["log", "--agent", "a1"]).success(),
        &["first.txt", "second.txt by the user"],
    );
}

#[test]
fn lines_that_an_undone_turn_had_overwritten_are_their_authors_again() {
    for overwrite in ["bo\n", "bo\ntwo\nthree\nfour\nfive\n"] {
        let _row = crate::support::row(overwrite);
        let repo = TestRepo::new();
        let [ada, bo] = ["ada", "bo"].map(|id| repo.agent(id));
        ada.edit("notes.txt", "one", "ada").passed();
        bo.write("notes.txt", overwrite).denied(&[]);
        let id = repo.maestro(&["status", "--json"]).json()["refusals"][0]["id"].take();
        repo.maestro(&["allow", id.as_str().unwrap()]).success();
        bo.write("notes.txt", overwrite).passed();

        repo.maestro(&["undo", "--agent", "a2"]).success();

        assert_eq!(repo.blame("notes.txt"), ["a1 ada"]);
        ada.poll().silent();
        assert_lacks(&ada.output_of("maestro commit -m x 2>&1"), &["disappeared"]);
    }
}

#[test]
fn an_agent_whose_branch_is_squashed_is_told_and_its_next_branch_starts_afresh() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "one", "ada").passed();
    ada.sh("maestro branch first && maestro commit -m first")
        .passed();
    repo.sh("git branch upstream $(git commit-tree -p main -m squashed 'first^{tree}')");

    repo.maestro(&["sync", "upstream"]).success();

    ada.poll().notified(&["first is merged"]);
    ada.sh("maestro branch second").passed();
    assert_eq!(
        repo.git(&["rev-parse", "second"]),
        repo.git(&["rev-parse", "upstream"])
    );
}

#[test]
fn an_agent_whose_call_was_declined_no_longer_needs_the_user() {
    let repo = TestRepo::new();
    let transcript = repo.home.join("transcript.jsonl");
    let ada = Session::new(&repo, "ada").with(serde_json::json!({ "transcript_path": transcript }));
    let call = crate::support::shell_call("make deploy");
    ada.pre_tool(&call).passed();
    ada.with(call.clone()).send(
        "stop",
        serde_json::json!({ "hook_event_name": "PermissionRequest" }),
    );
    assert_eq!(
        repo.agent_status("ada")["needs_user"],
        "permission for Bash make deploy"
    );

    repo.write(
        &transcript,
        format!("{{\"tool_use_id\":{}}}\n", call["tool_use_id"]),
    );

    assert!(repo.agent_status("ada")["needs_user"].is_null());
    assert_eq!(repo.agent_status("ada")["state"], "idle");
}
