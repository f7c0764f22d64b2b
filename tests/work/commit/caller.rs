//! Which agent a command acts for.

use super::committed;
use crate::support::{Session, TestRepo, assert_contains, row, shell_call};

/// Two subagents of one session, which have each written a file and started a command.
fn siblings<'a>(repo: &'a TestRepo, commands: [&str; 2]) -> Session<'a> {
    let parent = repo.agent("parent");
    for (name, command) in ["one", "two"].into_iter().zip(commands) {
        let child = parent.subagent(name);
        child.write(name, "work\n").passed();
        child.pre_tool(&shell_call(command)).passed();
    }
    parent
}

#[test]
fn siblings_are_told_apart_by_their_arguments() {
    for typed in [
        "make && maestro commit -m first",
        "maestro commit -m \"$(./subject)\"",
    ] {
        let _row = row(typed);
        let repo = TestRepo::new();
        let session = siblings(&repo, [typed, "make && maestro commit -q -m second"]);

        session.run_unhooked("maestro commit -m first").success();

        assert_eq!(committed(&repo, "one"), "work\n");
        assert_eq!(repo.git_status(), "?? two\n");
    }
}

#[test]
fn siblings_that_both_fit_are_asked_to_name_themselves() {
    for command in [
        "commit -m same",
        "restore",
        "release",
        "send a1 hello",
        "adopt a1",
    ] {
        let typed = format!("maestro {command}");
        for commands in [[typed.as_str(); 2], ["./script", "maestro commit -m other"]] {
            let _row = row((command, commands));
            let repo = TestRepo::new();
            let session = siblings(&repo, commands);

            assert_contains(
                &session.run_unhooked(&typed).failure(),
                &["--agent a2", "--agent a3"],
            );
            assert_eq!(repo.git_status(), "?? one\n?? two\n");
        }
    }
}

#[test]
fn a_script_acts_for_the_only_agent_whose_command_is_running() {
    let repo = TestRepo::new();
    let parent = repo.agent("parent");
    let child = parent.subagent("child");
    repo.write_script(repo.home.join("save"), "maestro commit -m saved");
    parent.write("parents", "work\n").passed();
    child.write("childs", "work\n").passed();

    child.sh("~/save").passed();

    assert_eq!(repo.git_status(), "?? parents\n");
}

#[test]
fn a_person_is_not_taken_for_an_agent_that_is_about_to_type_the_same() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.write("half-done", "work\n").silent();
    ada.pre_tool(&shell_call("make && maestro commit -m same"))
        .passed();

    let output = repo.maestro(&["commit", "-m", "same"]);

    assert_contains(&output.failure(), &["--agent"]);
    assert_eq!(repo.git_status(), "?? half-done\n");
}
