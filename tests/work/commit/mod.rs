//! `maestro commit`.

mod caller;
mod git_state;
mod hooks;
mod lines;
mod model;
mod oracle;
mod shell_edits;

use crate::support::{Output, Session, TestRepo, assert_contains, run};

/// Commits as an agent, with its name as the message.
fn commit(repo: &TestRepo, agent: &str, args: &[&str]) -> Output {
    let mut command = repo.command("maestro");
    run(command
        .args(["commit", "-m", agent, "--agent", agent])
        .args(args))
}

/// A file as it is at HEAD.
fn committed(repo: &TestRepo, path: &str) -> String {
    repo.git(&["show", &format!("HEAD:{path}")])
}

/// Whether the git on the PATH is of this major and minor version, or later.
fn has_git(repo: &TestRepo, least: [u32; 2]) -> bool {
    let version = repo.git(&["--version"]);
    let mut numbers = version
        .split([' ', '.'])
        .filter_map(|part| part.parse::<u32>().ok());
    [numbers.next().unwrap(), numbers.next().unwrap()] >= least
}

#[test]
fn each_agent_commits_only_its_own_lines_and_files() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "two", "TWO").silent();
    bo.edit("notes.txt", "three", "THREE").passed();
    bo.write("bo.txt", "bo\n").passed();
    ada.sh("rm src/lib.rs; echo ada > 'né w.txt'").passed();
    repo.git(&["add", "notes.txt", "bo.txt"]);

    commit(&repo, "ada", &[]).success();

    let committed_files = repo.git(&["ls-tree", "-rz", "--name-only", "HEAD"]);
    assert_eq!(committed_files, "notes.txt\0né w.txt\0");
    assert_eq!(
        repo.git(&["show", "HEAD:notes.txt"]),
        "one\nTWO\nthree\nfour\nfive\n"
    );

    assert_eq!(repo.read("notes.txt"), "one\nTWO\nTHREE\nfour\nfive\n");
    assert_eq!(repo.git_status(), "A  bo.txt\nM  notes.txt\n");
    assert_eq!(repo.blame("notes.txt"), ["a2 THREE"]);
    assert_contains(
        &commit(&repo, "ada", &[]).failure(),
        &["no uncommitted lines"],
    );
}

#[test]
fn what_another_had_staged_stays_staged_beside_the_commit() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    bo.edit("notes.txt", "three", "THREE").silent();
    repo.git(&["add", "notes.txt"]);
    bo.edit("notes.txt", "five", "FIVE").silent();
    ada.edit("notes.txt", "two", "TWO").passed();

    commit(&repo, "ada", &[]).success();

    let staged = repo.git(&["show", ":notes.txt"]);
    assert_eq!(staged, "one\nTWO\nTHREE\nfour\nfive\n");
}

#[test]
#[ignore = "needs ssh-keygen: run by `make test-tools`"]
fn the_first_commit_of_a_repository_is_signed_if_git_would_sign_it() {
    let repo = TestRepo::with_files(&[]);
    repo.sh("ssh-keygen -qt ed25519 -N '' -f ~/key
             git config gpg.format ssh
             git config user.signingkey ~/key
             git config commit.gpgsign true");
    repo.agent("ada").write("a.txt", "a\n").silent();

    commit(&repo, "ada", &[]).success();

    let object = repo.git(&["cat-file", "commit", "HEAD"]);
    assert_contains(&object, &["BEGIN SSH SIGNATURE"]);
    assert_eq!(repo.git_status(), "");
}

#[test]
fn inferred_changes_are_listed_and_taken_only_when_named() {
    let repo = TestRepo::new();
    repo.write("../generate", "echo new > made.txt");
    let ada = repo.agent("ada");
    ada.write("a.txt", "a\n").silent();
    ada.sh("sh ../generate").silent();

    let report = commit(&repo, "ada", &[]).success();
    assert_contains(&report, &["only inferred", "made.txt"]);
    assert_eq!(repo.git_status(), "?? made.txt\n");

    commit(&repo, "ada", &["made.txt"]).success();
    assert_eq!(repo.git_status(), "");
}

#[test]
fn lines_inside_anothers_are_refused_until_those_are_committed() {
    const STATE: &str = "git rev-parse HEAD; git ls-files -s";
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "five\n", "five\nopen\nclose\n")
        .silent();
    bo.edit("notes.txt", "open\n", "open\nbody\n").passed();
    let before = repo.sh(STATE);

    let refusal = commit(&repo, "bo", &[]).failure();
    assert_contains(
        &refusal,
        &["cannot be separated", "notes.txt", "Let a1 commit first"],
    );
    assert_eq!(repo.sh(STATE), before);

    commit(&repo, "ada", &[]).success();
    commit(&repo, "bo", &[]).success();
    assert_eq!(repo.git_status(), "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf_8_hides_no_other_file_of_the_commit() {
    let repo = TestRepo::new();
    let add_latin_1_name = r#"touch "$(printf 'caf\351')"; git add -A"#;
    repo.write_script(".git/hooks/pre-commit", add_latin_1_name);
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "one", "ada").silent();

    commit(&repo, "ada", &[]).success();

    assert_eq!(repo.git(&["status", "--short", "notes.txt"]), "");
}

#[test]
fn eight_agents_committing_beside_plain_commits_lose_nothing() {
    let slots: String = (0..8).map(|number| format!("slot {number}\n")).collect();
    let repo = &TestRepo::with_files(&[("shared.txt", &slots)]);
    let mut agents = Vec::new();
    for number in 0..8 {
        let agent = repo.agent(&format!("agent-{number}"));
        let slot = format!("slot {number}");
        agent
            .edit("shared.txt", &slot, &format!("by {number}"))
            .passed();
        agents.push(agent);
    }

    std::thread::scope(|scope| {
        for number in 0..8 {
            scope.spawn(move || commit(repo, &format!("agent-{number}"), &[]).success());
        }
        repo.sh("for n in 1 2 3 4 5 6; do
                     echo $n > plain$n
                     until git add plain$n && git commit -qm plain; do sleep 0.02; done
                 done");
    });

    assert_eq!(repo.git_status(), "");
    assert_eq!(repo.git(&["rev-list", "--count", "HEAD"]), "15\n");
    assert_eq!(
        repo.sh("git log --format=%s -- shared.txt | sort"),
        "agent-0\nagent-1\nagent-2\nagent-3\nagent-4\nagent-5\nagent-6\nagent-7\nchange\n"
    );
}

const FIRST_BLOCK: &str = "fn one() {\n    1\n}\n\n";
const SECOND_BLOCK: &str = "\
fn two() {
    let a = 2;
    let b = 2;
    let c = 2;
    a + b + c
}
";

/// Ada changes a line of the first block and stops. Bo then turns the whole file into `content`.
fn rewrite_around_anothers_line<'a>(repo: &'a TestRepo, content: &str) -> [Session<'a>; 2] {
    repo.write("a.rs", [FIRST_BLOCK, SECOND_BLOCK].concat());
    repo.commit_all();

    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("a.rs", "1", "100").silent();
    ada.stop().silent();
    bo.edit("a.rs", &repo.read("a.rs"), content).passed();
    [ada, bo]
}

#[test]
fn removing_a_block_with_anothers_line_commits_the_whole_removal() {
    let repo = TestRepo::new();
    let _agents = rewrite_around_anothers_line(&repo, SECOND_BLOCK);

    commit(&repo, "bo", &[]).success();
    commit(&repo, "ada", &[]).failure();

    assert_eq!(repo.git(&["show", "HEAD:a.rs"]), SECOND_BLOCK);
}

#[test]
fn moving_a_block_with_anothers_line_never_commits_half_of_it() {
    let repo = TestRepo::new();
    let moved = [SECOND_BLOCK, &FIRST_BLOCK.replace('1', "100")].concat();
    let _agents = rewrite_around_anothers_line(&repo, &moved);

    commit(&repo, "bo", &[]).failure();
    commit(&repo, "ada", &[]).failure();

    assert_eq!(
        repo.git(&["show", "HEAD:a.rs"]),
        [FIRST_BLOCK, SECOND_BLOCK].concat()
    );
}

#[test]
fn a_rename_is_committed_without_the_lines_that_others_had_added() {
    let repo = TestRepo::new();
    repo.write("src/lib.rs", "mod a;\n// a person's\n");
    repo.agent("ada")
        .sh("git mv src/lib.rs src/core.rs")
        .passed();

    commit(&repo, "ada", &[]).success();

    assert_eq!(
        repo.sh("git ls-tree -r --name-only HEAD src"),
        "src/core.rs\n"
    );
    assert_eq!(repo.git(&["show", "HEAD:src/core.rs"]), "mod a;\n");
    assert_eq!(repo.blame("src/core.rs"), ["outside // a person's"]);
}

#[test]
fn a_commit_takes_what_its_own_command_line_wrote_and_can_be_redone() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");

    ada.sh("echo six >> notes.txt && rm src/lib.rs && maestro commit -m all")
        .silent();
    assert_eq!(repo.git_status(), "");

    ada.sh("git reset -q HEAD~1").silent();
    assert_eq!(repo.blame("notes.txt"), ["a1 six"]);

    commit(&repo, "ada", &[]).success();
    assert_eq!(repo.git_status(), "");
}

#[test]
fn a_look_in_the_middle_of_a_formatters_save_takes_no_lines_from_their_author() {
    use std::time::{Duration, Instant};

    crate::support::wait_until("a save that a busy machine has not drawn out", || {
        let repo = TestRepo::with_files(&[("a.py", "a = 1\n")]);
        let ada = repo.agent("ada");
        ada.edit("a.py", "a = 1\n", "a = 1\nb=2\n").passed();

        let started = Instant::now();
        repo.write("a.py", "");
        let save_time = std::thread::scope(|scope| {
            scope.spawn(|| repo.maestro(&["status"]).success());
            // This stands for a slow formatter.
            std::thread::sleep(Duration::from_millis(40));
            repo.write("a.py", "a = 1\nb = 2\n");
            started.elapsed()
        });
        if save_time > Duration::from_millis(80) {
            return false;
        }

        commit(&repo, "ada", &[]).success();
        assert_eq!(committed(&repo, "a.py").replace(' ', ""), "a=1\nb=2\n");
        true
    });
}
