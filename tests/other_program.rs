//! Beside another program that is called `maestro`.

use crate::support::{TestRepo, assert_contains, plugins, row, run};

fn ours() -> std::path::PathBuf {
    plugins().join("maestro-worker/bin/maestro")
}

/// Puts another `maestro` on the PATH, before ours.
fn repo_with_other(script: &str) -> TestRepo {
    let repo = TestRepo::new();
    repo.fake_program("maestro", script);
    repo
}

#[test]
fn a_command_that_we_lack_goes_to_the_other_with_its_exit_code() {
    let repo = repo_with_other(r#"echo "other: $*"; exit 7"#);
    repo.prepend_to_path(ours().parent().unwrap());

    for command in [
        "task list",
        "session report progress half",
        "--json whoami",
        "test flow.yaml",
    ] {
        let _row = row(command);
        let output = run(repo.command("maestro").args(command.split(' ')));
        assert_eq!(
            (output.code, output.stdout),
            (Some(7), format!("other: {command}\n"))
        );
    }

    assert_eq!(repo.maestro(&["status", "--nonsense"]).code, Some(2));
    assert_contains(
        &repo.maestro(&["doctor"]).stdout,
        &["gets each command that this one lacks"],
    );
}

#[test]
fn a_command_that_comes_back_is_not_handed_on_again() {
    let repo = repo_with_other(r#"exec "$OURS" "$@""#);
    repo.set_env("OURS", ours().display());

    let output = run(repo.command(ours()).arg("whoami"));

    assert_eq!(output.code, Some(2));
    assert_contains(&output.stderr, &["unrecognized subcommand"]);
}

#[test]
fn behind_the_other_our_advice_has_the_full_path_and_works() {
    // The test's own checks call the other commands by the bare name.
    let repo = repo_with_other(r#"[ "$1" != commit ] || exit 7; exec "$OURS" "$@""#);
    repo.set_env("OURS", ours().display());
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.write("a.txt", "a\n").passed();
    bo.write("b.txt", "b\n").passed();

    let refusal = ada.propose("git add -A && git commit -m 'maestro is named; maestro stays'");
    let instead = refusal.instead().unwrap();
    assert_contains(instead, &[ours().to_str().unwrap()]);
    ada.sh(instead).passed();

    assert_eq!(
        repo.git(&["show", "--name-only", "--format=%s"]),
        "maestro is named; maestro stays\n\na.txt\n"
    );
    assert_contains(
        &run(repo.command(ours()).arg("doctor")).stdout,
        &["is another program", "first on your PATH"],
    );
}
