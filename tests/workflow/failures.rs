//! A failure that is another agent's is explained. The output is that of the real tools.

use crate::support::{TestRepo, assert_contains, row};

fn python_repo() -> TestRepo {
    TestRepo::with_files(&[
        (".gitignore", "__pycache__/\n"),
        (
            "cart.py",
            "def total():\n    return 1\n\n\n\n\ndef tax():\n    return 0\n",
        ),
        (
            "check.py",
            "import cart\nassert cart.total() == 1\ncart.tax()\n",
        ),
    ])
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn a_failure_in_anothers_lines_is_explained_once_with_a_line_that_passes() {
    for (file, old, new, command) in [
        (
            "cart.py",
            "return 1",
            "return helper(",
            "python3 -B check.py 2>&1 | tail -20",
        ),
        (
            "cart.py",
            "return 1",
            "return helper()",
            "cd src && python3 -B ../check.py",
        ),
        ("src/a.js", "1", "(", "node src/a.js 2>&1 | head"),
        ("src/a.c", "0", "missing", "cc -fsyntax-only src/a.c"),
    ] {
        let _row = row(command);
        let repo = python_repo();
        repo.write("src/a.js", "let a = 1;\n");
        repo.write("src/a.c", "int a = 0;\n");
        repo.commit_all();
        let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
        ada.edit(file, old, new).passed();

        let notice = bo.attempt(command).0.context;

        assert_contains(
            &notice,
            &[file, "a1 (task", "do not fix", "\nmaestro try -- "],
        );
        let (_, output) = bo.attempt(notice.lines().last().unwrap());
        assert_eq!(output.success(), "");
        bo.attempt(command).0.silent();
        ada.attempt(command).0.silent();
    }
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn an_agents_own_failure_in_a_shared_file_is_not_explained() {
    let repo = python_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    bo.attempt("python3 -B check.py").0.silent();
    ada.edit("cart.py", "return 1", "return 2 - 1").passed();
    bo.edit("cart.py", "return 0", "return rate").passed();

    let (answer, output) = bo.attempt("python3 -B check.py");

    assert_contains(&output.failure(), &["cart.py"]);
    answer.silent();
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn a_command_that_passed_until_another_edited_is_explained_wherever_it_fails() {
    let repo = python_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    bo.write("own.py", "x = 1\n").passed();
    bo.attempt("python3 -B check.py 2>&1 | tail -3").0.silent();
    ada.edit("cart.py", "return 1", "return 2").passed();

    let (answer, _) = bo.attempt("python3 -B check.py 2>&1 | tail -9");

    answer.notified(&[
        "passed before",
        "a1 (task",
        "cart.py",
        "maestro try -- python3 -B check.py",
    ]);
}

#[test]
fn a_search_that_prints_errors_is_no_failure() {
    let repo = python_repo();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("cart.py", "return 1", "return 'ValueError: x'")
        .passed();

    bo.attempt("grep -Hn Error cart.py").0.silent();
}

#[test]
fn coloured_output_is_read_like_plain() {
    let repo = TestRepo::with_files(&[("a.c", "int a = 0;\n")]);
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("a.c", "0", "missing").passed();

    let (answer, _) = bo.attempt("cc -fsyntax-only -fdiagnostics-color=always a.c 2>&1 | cat");

    answer.notified(&["a.c", "do not fix"]);
}

#[test]
#[ignore = "needs python3: run by `make test-tools`"]
fn a_bad_argument_of_the_callers_is_not_blamed_on_the_line_that_rejects_it() {
    let repo = python_repo();
    repo.write("cart.py", "def total(x=1):\n    return int(x)\n");
    repo.commit_all();
    let [ada, bo] = ["ada", "bo"].map(|name| repo.agent(name));
    ada.edit("cart.py", "int(x)", "int(x) + 0").passed();
    bo.write("own.py", "import cart\ncart.total('oops')\n")
        .passed();

    let (answer, output) = bo.attempt("python3 -B own.py");

    assert_contains(&output.failure(), &["cart.py", "ValueError"]);
    answer.silent();
}
