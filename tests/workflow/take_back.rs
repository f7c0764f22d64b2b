//! `discard`, `undo`, `restore --last` and `workspace create --take`, and a person as an author.

use super::{LIST, changed, changed_at, pushed_repo, sharing_the_list};
use crate::support::{TestRepo, assert_contains, assert_lacks};

#[test]
fn a_discard_takes_one_authors_changes_of_every_kind_and_can_be_taken_back() {
    let repo = pushed_repo();
    let [_ada, bo] = sharing_the_list(&repo);
    bo.sh("mkdir deep; echo b > deep/new; git add deep; rm src/lib.rs")
        .passed();
    bo.sh("sh -c 'echo made > \"$(date +made)\"'").passed();
    let before = repo.sh("maestro diff | grep -v '^#'");

    repo.maestro(&["discard", "--agent", "a2"]).success();

    assert_eq!(
        [repo.git_status(), repo.sh("ls")],
        [" M list.txt\n", "list.txt\nsrc\n"]
    );
    assert_eq!(repo.blame(LIST), ["a1 ADA"]);
    bo.poll().notified(&["Your user has discarded", "list.txt"]);
    assert_contains(&repo.sh("maestro restore"), &["nothing to bring back"]);

    repo.sh("maestro restore --undo");
    assert_eq!(repo.sh("maestro diff | grep -v '^#'"), before);
    assert_eq!(repo.blame(LIST), ["a1 ADA", "a2 BO"]);
}

#[test]
fn a_discard_keeps_anothers_words_on_the_same_line() {
    let repo = TestRepo::with_files(&[("a.py", "import a\n")]);
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("a.py", "a\n", "a, b\n").passed();
    ada.stop();
    bo.edit("a.py", "b\n", "b, c\n").passed();

    ada.output_of("maestro discard");

    assert_eq!(repo.blame("a.py"), ["a2 import a, c"]);
    assert_contains(&ada.output_of("maestro diff"), &["No file by a1"]);
}

#[test]
fn nothing_is_taken_back_if_anothers_lines_stand_on_it() {
    let repo = TestRepo::with_files(&[("a.py", "top\n")]);
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.write("own.txt", "x\n").passed();
    ada.edit("a.py", "top\n", "top\nif a:\n    a1\n").passed();
    bo.edit("a.py", "a1\n", "a1\n    b1\n").passed();

    for command in [
        "maestro discard",
        "maestro undo",
        "maestro workspace create side --take",
    ] {
        assert_contains(
            &ada.error_of(command),
            &["nothing was changed", "a.py", "a2"],
        );
        assert_eq!(
            repo.sh("cat own.txt a.py; git branch"),
            "x\ntop\nif a:\n    a1\n    b1\n* main\n"
        );
    }
}

#[test]
fn an_agent_takes_back_only_its_own_work() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    repo.write("person.txt", "x\n");

    for command in [
        "maestro discard --agent a2",
        "MAESTRO_AGENT=a2 maestro discard",
        "maestro undo --agent a2",
        "maestro discard --agent outside",
        "maestro commit -m x --agent outside",
        "maestro workspace create side --take --agent a2",
    ] {
        assert_contains(&ada.error_of(command), &["only to its own work"]);
    }
    assert_eq!(changed(&repo.read(LIST)), "ADA BO");
}

#[test]
fn each_undo_goes_one_turn_further_back_however_the_edits_were_made() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    ada.prompt("second");
    ada.sh("sed -i s/line05/SED/ list.txt").passed();
    ada.prompt("third");
    ada.edit(LIST, "ADA", "BAD").passed();
    bo.edit(LIST, "line04", "NEXT").passed();
    ada.subagent("helper").write("bad.txt", "x\n").passed();
    ada.sh("echo 's/line07/SCRIPT/' | xargs -I{} sh -c \"sed -i {} $(date +list.txt)\"")
        .passed();
    ada.prompt("a turn that changes nothing");

    repo.maestro(&["undo", "--agent", "a1"]).success();
    assert_eq!(
        [changed(&repo.read(LIST)), repo.git_status()],
        ["ADA NEXT SED BO", " M list.txt\n"]
    );
    ada.poll()
        .notified(&["Your user has taken back the changes of your last turn in bad.txt, list.txt"]);

    ada.output_of("maestro undo");
    assert_eq!(repo.blame(LIST), ["a1 ADA", "a2 NEXT", "a2 BO"]);
    ada.output_of("maestro undo --turns 5");
    assert_eq!(repo.blame(LIST), ["a2 NEXT", "a2 BO"]);
    assert_contains(&ada.error_of("maestro undo"), &["no turn"]);
}

#[test]
fn an_undo_gives_back_the_line_that_the_turn_overwrote() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);
    bo.stop();
    ada.prompt("second");
    ada.edit(LIST, "BO", "OVER").passed();

    ada.output_of("maestro undo");

    assert_eq!(repo.blame(LIST), ["a1 ADA", "a2 BO"]);
}

#[test]
fn restore_can_show_and_bring_back_only_the_last_loss() {
    let repo = pushed_repo();
    let ada = repo.agent("ada");
    ada.edit(LIST, "line03", "REJECTED").passed();
    repo.sh("git checkout -q list.txt");
    ada.edit(LIST, "line15", "GOOD").passed();
    ada.edit("src/lib.rs", "a", "b").passed();
    repo.sh("git reset -q --hard");

    assert_eq!(
        repo.sh("maestro restore --last --dry-run; git status -s"),
        "would restore list.txt\nwould restore src/lib.rs\n"
    );
    repo.sh("maestro restore --last");

    assert_eq!(
        [changed(&repo.read(LIST)), repo.read("src/lib.rs")],
        ["GOOD", "mod b;\n"]
    );
}

#[test]
fn lines_move_to_a_workspace_and_are_their_authors_there() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    ada.write("new.txt", "new\n").passed();

    let there = ada.output_of("maestro workspace create side --take --branch feat-a");

    assert_eq!(
        [repo.git_status(), changed(&repo.read(LIST))],
        [" M list.txt\n", "BO"]
    );
    assert_contains(
        &repo.maestro(&["workspace", "remove", "side"]).failure(),
        &["uncommitted work in list.txt, new.txt"],
    );
    ada.within(there.trim())
        .output_of("maestro commit -m moved");
    assert_eq!(
        [
            changed_at(&repo, "feat-a"),
            repo.git(&["show", "feat-a:new.txt"])
        ],
        ["ADA", "new\n"]
    );
}

#[test]
fn a_person_diffs_commits_and_discards_as_an_author() {
    let repo = pushed_repo();
    let _agents = sharing_the_list(&repo);
    repo.sh("sed -i s/line09/PERSON/ list.txt");

    let diff = repo.sh("maestro diff --agent outside");
    assert_contains(&diff, &["+PERSON"]);
    assert_lacks(&diff, &["+ADA"]);
    repo.sh(
        "maestro commit -m mine --agent outside; sed -i s/line11/JUNK/ list.txt; \
        maestro discard --agent outside",
    );

    assert_eq!(
        [changed_at(&repo, "HEAD"), changed(&repo.read(LIST))],
        ["PERSON", "ADA PERSON BO"]
    );
}

#[test]
fn only_a_persons_message_arrives_as_the_users_words() {
    let repo = pushed_repo();
    let [ada, bo] = sharing_the_list(&repo);

    repo.sh("maestro send a2 stop");
    bo.poll().notified(&["your user's own words:\n> stop"]);
    ada.output_of("maestro send a2 stop --agent outside");
    bo.poll().notified(&["not the user's:\n> stop"]);
}

#[test]
fn a_named_file_that_only_others_changed_is_not_left_out_in_silence() {
    let repo = pushed_repo();
    let [ada, _bo] = sharing_the_list(&repo);
    repo.write("person.txt", "x\n");

    let output = ada.output_of("maestro commit -m x list.txt person.txt");

    assert_contains(&output, &["not yours: changes in person.txt"]);
}

#[test]
fn a_staged_file_is_discarded_before_the_first_commit() {
    let repo = crate::support::TestRepo::with_files(&[]);
    let ada = repo.agent("ada");
    ada.write("new.txt", "new\n").passed();

    ada.output_of("git add new.txt && maestro discard");

    assert_eq!(repo.git_status(), "");
}

#[test]
fn a_discard_is_taken_back_where_a_file_has_replaced_a_folder() {
    let repo = crate::support::TestRepo::new();
    let ada = repo.agent("ada");
    ada.output_of("rm -r src && echo file > src");
    ada.output_of("maestro discard");

    ada.output_of("maestro restore --undo");

    assert_eq!(repo.read("src"), "file\n");
}
