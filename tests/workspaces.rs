//! Workspaces, and conflicts between checkouts.

use std::path::PathBuf;
use std::process::Stdio;

use maestro_core::ProcessId;
use maestro_core::process::Signal;
use serde_json::json;

use crate::support::{
    Output, Session, TestRepo, assert_contains, in_parallel, row, run, wait_until,
};

#[track_caller]
fn create(repo: &TestRepo, name: &str) -> PathBuf {
    let output = repo.maestro(&["workspace", "create", name]).success();
    PathBuf::from(output.strip_suffix('\n').unwrap())
}

/// Runs `maestro workspace remove w`.
fn remove(repo: &TestRepo, options: &[&str]) -> Output {
    let mut command = repo.command("maestro");
    run(command.args(["workspace", "remove", "w"]).args(options))
}

/// The branches, worktrees and files of any workspace, one on each line.
fn leftovers(repo: &TestRepo) -> String {
    repo.sh("git branch --list 'maestro/*'
             git worktree list | tail -n +2
             find ~/.local/state -name notes.txt")
}

#[test]
fn commands_run_when_a_workspace_is_created_and_removed() {
    let repo = TestRepo::with_files(&[("notes.txt", "one\n"), (".gitignore", ".env\n")]);
    repo.set_env("XDG_STATE_HOME", repo.home.join("my state").display());
    repo.write(".env", "KEY=1\n");
    repo.configure(
        r#"
[[on.workspace_create]]
command = 'echo noise; cp "$AMUX_PROJECT_ROOT/.env" .'
[[on.workspace_remove]]
command = 'echo "$MAESTRO_WORKSPACE_NAME $AMUX_WORKSPACE_BASE_BRANCH $(cat .env)" > ~/removed'
"#,
    );

    let path = create(&repo, "w");
    assert_eq!(repo.read(path.join(".env")), "KEY=1\n");

    remove(&repo, &["--force"]).success();
    assert_eq!(repo.read_home("removed"), "w main KEY=1\n");
}

#[test]
fn the_list_has_each_workspaces_branch_agents_and_work() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada").within(create(&repo, "w"));
    ada.write("new.txt", "new\n").silent();

    let list = repo.maestro(&["workspace", "list", "--json"]).json();

    let workspace = &list["workspaces"][0];
    assert_eq!(workspace["branch"], "maestro/w");
    assert_eq!(workspace["agents"], json!(["a1"]));
    assert_eq!(workspace["uncommitted"], json!(["new.txt"]));
    assert_eq!(workspace["ahead"], 0);
}

#[test]
fn a_workspace_with_a_living_agent_is_never_removed() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada").within(create(&repo, "w"));
    ada.write("new.txt", "new\n").silent();

    assert_contains(&remove(&repo, &["--force"]).failure(), &["a1 still works"]);
}

#[test]
fn uncommitted_work_needs_force_and_is_then_saved_on_the_branch() {
    let repo = TestRepo::new();
    let ada = Session::new(&repo, "ada").within(create(&repo, "w"));
    ada.write("new.txt", "new\n").silent();
    ada.sh("maestro commit -m new && echo more > more.txt")
        .silent();
    ada.end("other");

    let refusal = remove(&repo, &[]).failure();
    let outcome = remove(&repo, &["--force"]).success();

    assert_contains(&refusal, &["uncommitted work in more.txt"]);
    assert_contains(&outcome, &["saved on the branch maestro/w"]);
    let saved = repo.git(&["show", "maestro/w:new.txt", "maestro/w:more.txt"]);
    assert_eq!(saved, "new\nmore\n");
}

#[test]
fn a_workspace_is_removed_only_once_its_commits_are_merged() {
    let repo = TestRepo::new();
    // An earlier workspace of this name has left its branch, so this one takes another.
    repo.git(&["branch", "maestro/w"]);
    let path = create(&repo, "w");
    repo.set_env("WORKSPACE", path.display());
    repo.sh(r#"cd "$WORKSPACE"
               git commit -q --allow-empty -m x
               echo x > x; git add x; git commit -qm x"#);

    assert_contains(&remove(&repo, &[]).failure(), &["2 unmerged commits"]);

    repo.git(&["merge", "-q", "maestro/w-2"]);
    assert_eq!(remove(&repo, &[]).success(), "Removed w.\n");
    assert!(!path.exists());
}

#[test]
fn a_detached_commit_is_kept_even_if_the_workspaces_branch_is_gone() {
    let repo = TestRepo::new();
    repo.sh(r#"cd "$(maestro workspace create w)"
               git checkout -q --detach; git branch -qD maestro/w
               echo only > only; git add only; git commit -qm only"#);

    assert_contains(&remove(&repo, &[]).failure(), &["1 unmerged commit"]);

    remove(&repo, &["--force"]).success();
    assert_eq!(repo.git(&["show", "maestro/w:only"]), "only\n");
}

#[test]
fn an_unmerged_branch_survives_whichever_git_call_crashes() {
    // The fake git counts its calls, and dies of a signal at one of them.
    const CRASHING_GIT: &str = r#"
        echo "$*" >> ~/git-calls
        if [ "$(wc -l < ~/git-calls)" -eq "$CRASH_AT" ]; then kill -SEGV $$; fi
        exec "$REAL_GIT" "$@""#;

    for options in [&[][..], &["--force"]] {
        for crash_at in 1.. {
            let _row = row((options, crash_at));
            let repo = TestRepo::new();
            repo.set_env("WORKSPACE", create(&repo, "w").display());
            repo.sh(r#"cd "$WORKSPACE"; echo only > only; git add only; git commit -qm only"#);
            repo.set_env("REAL_GIT", repo.sh("command -v git").trim());
            repo.set_env("CRASH_AT", crash_at);
            repo.fake_program("git", CRASHING_GIT);

            remove(&repo, options);

            let calls = repo.read_home("git-calls").lines().count();
            repo.set_env("CRASH_AT", 0);
            assert_eq!(repo.git(&["show", "maestro/w:only"]), "only\n");
            if calls < crash_at {
                break;
            }
        }
    }
}

#[test]
fn a_submodules_only_commits_keep_a_workspace_from_being_removed() {
    let repo = TestRepo::new();
    repo.sh("git config --global protocol.file.allow always
             git clone -q . ../library
             git submodule -q add ../library vendor
             git commit -qm vendor");
    repo.sh(r#"cd "$(maestro workspace create w)"
               git submodule -q update --init
               git -C vendor commit -q --allow-empty -m only
               git commit -qam bump"#);

    let refusal = remove(&repo, &["--force"]).failure();

    assert_contains(&refusal, &["the submodule vendor", "push them first"]);
}

#[test]
fn a_name_that_is_no_plain_word_is_refused() {
    let repo = TestRepo::new();

    for name in ["../up", "a b", ".hidden", "x.lock", ""] {
        let _row = row(name);
        let error = repo.maestro(&["workspace", "create", name]).failure();
        assert_contains(&error, &["cannot name a workspace"]);
    }
}

#[test]
fn a_failed_create_leaves_nothing() {
    let repo = TestRepo::new();
    repo.configure(
        "[[on.workspace_create]]\ncommand = 'echo broken >&2; exit 3'\non_error = 'fail'",
    );

    let error = repo.maestro(&["workspace", "create", "w"]).failure();

    assert_contains(&error, &["exited with 3: broken"]);
    assert_eq!(leftovers(&repo), "");
}

/// Starts `maestro workspace create`, and signals it while its set-up command runs.
fn signal_during_create(repo: &TestRepo, signal: Signal) {
    repo.configure(
        "[[on.workspace_create]]\n\
         command = 'touch ~/busy; while [ -e notes.txt ]; do sleep 0.05; done'",
    );
    let mut command = repo.command("maestro");
    command
        .args(["workspace", "create", "w"])
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    wait_until("the set-up", || repo.home.join("busy").exists());

    ProcessId::of(child.id()).signal(signal);

    assert!(!child.wait().unwrap().success());
}

#[test]
fn an_interrupted_create_leaves_nothing() {
    let repo = TestRepo::new();

    signal_during_create(&repo, Signal::TERM);

    assert_eq!(leftovers(&repo), "");
}

#[test]
fn a_killed_create_is_cleaned_up_by_the_next_command() {
    let repo = TestRepo::new();

    signal_during_create(&repo, Signal::KILL);

    let list = repo.maestro(&["workspace", "list"]).success();
    assert_contains(&list, &["no workspace"]);
    assert_eq!(leftovers(&repo), "");
}

#[test]
fn creates_run_at_once_and_one_name_has_one_winner() {
    let repo = TestRepo::new();

    let mut outputs = in_parallel(&["a", "b", "c", "d", "d", "d"], |name| {
        repo.maestro(&["workspace", "create", name])
    });

    outputs.retain(|output| output.code == Some(0));
    assert_eq!(outputs.len(), 4);
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 5);
}

#[test]
fn only_an_edit_that_would_conflict_is_told_and_only_once() {
    for others_work in ["uncommitted", "committed"] {
        let _row = row(others_work);
        let repo = TestRepo::new();
        let ada = repo.agent("ada");
        let bo = Session::new(&repo, "bo").within(create(&repo, "w"));
        ada.edit("notes.txt", "two", "ada").silent();
        ada.write("new.txt", "ada\n").silent();
        if others_work == "committed" {
            ada.sh("maestro commit -m ada").silent();
        }

        bo.edit("notes.txt", "five", "5").silent();
        let status = repo.maestro(&["status", "--json"]).json();
        assert_eq!(status["conflicts"], json!([]));

        bo.edit("notes.txt", "two", "bo").notified(&[
            "notes.txt will conflict",
            "a1 (task: \"the task of ada\") has changed lines 2 too",
        ]);
        bo.edit("notes.txt", "bo", "bo again").silent();
        bo.write("new.txt", "bo\n")
            .notified(&["a1", "created it too"]);

        let status = repo.maestro(&["status"]).success();
        assert_contains(
            &status,
            &[
                "conflict new.txt: a1",
                "conflict notes.txt, lines 2: a1",
                "a2 in w",
            ],
        );
    }
}

#[test]
fn a_workspace_follows_a_repository_that_has_moved() {
    let repo = TestRepo::new();
    create(&repo, "w");

    let output = repo.sh("cd ..; mv app moved; cd moved
                          maestro workspace list
                          maestro workspace remove w");

    assert_contains(&output, &["0 ahead of main", "Removed w."]);
}
