use super::*;

/// Returns the second author's change alone, from a text and its states after each author.
fn second_alone([base, first, second]: [&str; 3], replacing: Replacing) -> Option<String> {
    let [base, first, second] = [base, first, second].map(|text| format!("{text}\n"));
    let merged = reapply(
        first.as_bytes(),
        second.as_bytes(),
        base.as_bytes(),
        replacing,
    )?;
    Some(String::from_utf8(merged).unwrap().trim_end().to_owned())
}

#[test]
fn an_item_of_its_own_is_separated() {
    for (states, expected) in [
        (["import a", "import a, b", "import a, b, c"], "import a, c"),
        (
            ["use x::{a};", "use x::{a, c};", "use x::{a, b, c};"],
            "use x::{a, b};",
        ),
        (["{ m, z }", "{ b, m, z }", "{ a, b, m, z }"], "{ a, m, z }"),
        (
            ["def f(a):", "def f(a, tax=0):", "def f(a, tax=0, tip=0):"],
            "def f(a, tip=0):",
        ),
        (["f()", "f(a)", "f(a, b)"], "f(b)"),
        (["f(a)", "f(a: T)", "f(a: T, b)"], "f(a, b)"),
        (["x", "x  # one", "x  # one  # two"], "x  # two"),
        (
            ["a: T,", "a: T = None,", "a: Optional[T] = None,"],
            "a: Optional[T],",
        ),
        (["f()", "f(a)", "f(b, a)"], "f(b)"),
        (["f(a)", "f(a, b)", "f(a=1, b)"], "f(a=1)"),
        (["f(a)", "f(x)", "f(x, b)"], "f(a, b)"),
        (["A | B", "A | B | C", "A | B | C | D"], "A | B | D"),
        (
            ["fn f(a: u8)", "pub fn f(a: u8)", "pub fn f(a: u16)"],
            "fn f(a: u16)",
        ),
        (
            ["import a", "import a  # noqa", "import a, b  # noqa"],
            "import a, b",
        ),
        (
            [
                "\"a\": 1",
                "\"a\": 1,\n\"b\": 2",
                "\"a\": 1,\n\"b\": 2,\n\"c\": 3",
            ],
            "\"a\": 1,\n\"c\": 3",
        ),
    ] {
        assert_eq!(
            second_alone(states, Replacing::Waits).as_deref(),
            Some(expected),
            "{states:?}"
        );
    }
}

#[test]
fn words_that_need_the_others_are_not_separated() {
    for states in [
        ["f(a)", "f(a, b)", "f(a, b=1)"],
        ["f(a, z)", "f(a, b, z)", "f(a, not b, z)"],
        ["f(a, z)", "f(a, b, z)", "f(a, *b, z)"],
        ["f(a)", "f(a, g(b))", "f(a, g(b, c))"],
        ["x", "x + y", "x + y * 2"],
        ["use x::a;", "use x::{a, b};", "use x::{c, a, b};"],
        ["import a", "import a  # old", "import a  # old, unused"],
        ["x = 1", "x = 2", "x = 3"],
        [
            "pass",
            "pass\nclass A:\n    a = 1",
            "pass\nclass A:\n    a = 1\n    b = 2",
        ],
        [
            "run(a)",
            "x = 1\ny = load(b)\nstart()",
            "x = 1\ny = load(b, c)\nstart()",
        ],
    ] {
        assert_eq!(second_alone(states, Replacing::Waits), None, "{states:?}");
    }
}

#[test]
fn words_that_nobody_will_commit_can_be_replaced_but_not_extended() {
    let replaced = second_alone(["x = 1", "x = 2", "x = 3"], Replacing::Supersedes);
    let extended = second_alone(["x = 1", "x = a", "x = a + 1"], Replacing::Supersedes);

    assert_eq!(replaced.as_deref(), Some("x = 3"));
    assert_eq!(extended, None);
}

#[test]
fn a_block_is_removed_with_the_words_that_another_changed_in_it() {
    let states = ["if a:\n    b(1)\nc", "if a:\n    b(2)\nc", "c"];

    assert_eq!(second_alone(states, Replacing::Waits).as_deref(), Some("c"));
}
