//! Every file is judged in its own repository.

use serde_json::json;

use crate::support::{Session, TestRepo, assert_contains, row, shell_call, tool_call};

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn a_command_from_a_parent_folder_meets_the_repositorys_agents() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "two", "TWO").passed();
    let bo = Session::new(&repo, "bo").within("..");
    bo.start("startup");

    for command in [
        "echo x > app/notes.txt",
        "sed -i s/TWO/2/ app/notes.txt",
        "git -C app add -A",
        "rm -rf app",
    ] {
        let _row = row(command);
        bo.pre_tool(&shell_call(command)).denied(&["notes.txt"]);
    }

    let call = shell_call("sed -i s/five/FIVE/ app/notes.txt");
    bo.call_tool(&call, || {
        ada.edit("notes.txt", "one", "ONE")
            .denied(&["being written by a2"]);
        repo.sh("sed -i s/five/FIVE/ notes.txt");
    })
    .passed();
    ada.edit("notes.txt", "FIVE", "5").denied(&["a2"]);

    bo.sh("python3 -c \"open('app/notes.txt', 'w').write('x')\"")
        .notified(&["back as they were"]);
    bo.end("other");
    assert_eq!(repo.agent_status("bo")["state"], "ended");
}

#[test]
fn one_patch_is_judged_in_two_repositories() {
    let repo = TestRepo::new();
    repo.configure("security.workspace_only = false");
    repo.sh("git clone -q . ../other");
    let ada = Session::new(&repo, "ada").within("../other");
    ada.edit("notes.txt", "two", "TWO").passed();

    let patch = "*** Begin Patch\n*** Update File: notes.txt\n-one\n+1\n\
                 *** Update File: ../other/notes.txt\n-TWO\n+2\n*** End Patch";
    let bo = Session::new(&repo, "bo").with(json!({ "turn_id": "t" }));

    bo.pre_tool(&tool_call("apply_patch", json!({ "command": patch })))
        .denied(&["other/notes.txt", "TWO"]);
}

#[test]
fn one_approval_covers_a_whole_outside_repository() {
    let repo = TestRepo::new();
    repo.sh("git clone -q . ../other");
    let ada = repo.agent("ada");

    let call = ada.write_call("../other/src/lib.rs", "x\n");
    ada.pre_tool(&call).asked(&["outside this checkout"]);
    ada.post_tool(&call);

    ada.write("../other/notes.txt", "y\n").silent();
}

fn repo_with_submodule() -> TestRepo {
    let repo = TestRepo::new();
    repo.sh("git clone -q . ~/library
         git -c protocol.file.allow=always submodule -q add ~/library sub");
    repo.commit_all();
    repo
}

#[test]
fn a_line_is_denied_exactly_if_real_git_then_loses_work_in_a_submodule() {
    let commands = [
        ("git submodule update --force", true),
        ("git submodule update --init", false),
        ("git submodule foreach git reset --hard", true),
        (
            "git submodule foreach --recursive 'git checkout -- .'",
            true,
        ),
        ("git submodule foreach git status", false),
        ("git submodule deinit -f sub", true),
        ("git rm -f sub", true),
        ("rm -rf sub", true),
        ("git reset --hard --recurse-submodules", true),
        ("git reset --hard", false),
    ];

    for (command, is_harmful) in commands {
        let _row = row(command);
        let repo = repo_with_submodule();
        let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
        ada.edit("sub/notes.txt", "two", "TWO").passed();

        let answer = bo.propose(command);
        repo.sh(command);

        assert_eq!(
            !repo.sh("cat sub/notes.txt || true").contains("TWO"),
            is_harmful
        );
        if is_harmful {
            answer.denied(&["sub/notes.txt"]);
        } else {
            answer.silent();
        }
    }
}

#[test]
fn a_sweep_enters_submodules() {
    let repo = repo_with_submodule();
    repo.write_script("generate", "echo made >> sub/notes.txt");
    let ada = repo.agent("ada");

    ada.output_of("./generate");
    repo.wait_for_sweeps();
    repo.sh("git submodule -q update --force");
    ada.output_of("maestro restore");

    assert_contains(&repo.read("sub/notes.txt"), &["made"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_work_too() {
    let repo = TestRepo::new();
    repo.write_script("generate", r"echo made > $(printf 'caf\351.txt')");
    repo.commit_all();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));

    ada.output_of("./generate");
    bo.propose("git clean -fd").denied(&[r"caf\xe9.txt by a1"]);

    bo.propose("rm c*.txt").denied(&[r"caf\xe9.txt"]);

    repo.sh("git clean -qfd");
    ada.output_of("maestro restore");
    assert_eq!(repo.sh("cat caf*"), "made\n");
    repo.sh("maestro diff --agent a1 | git apply --check -R");

    ada.output_of("maestro commit -am made");
    assert_eq!(
        repo.sh("git show --format= --name-only"),
        "\"caf\\351.txt\"\n"
    );
    assert_eq!(repo.git_status(), "");
    repo.assert_no_faults();
}
