use super::*;
use crate::text::Lines;
use crate::text::split_lines;

/// The claim of an edit that is not announced.
const FORMATTER: usize = 9;

/// A file that several claims edit in turn.
struct File {
    base: String,
    now: String,
    weave: Weave,
}

impl File {
    fn new(base: &str) -> Self {
        let weave = Weave::unchanged(split_lines(base.as_bytes()).len());
        Self {
            base: base.to_owned(),
            now: base.to_owned(),
            weave,
        }
    }

    fn edit(mut self, claim: usize, text: &str) -> Self {
        let [base, old, new] =
            [&self.base, &self.now, text].map(|text| split_lines(text.as_bytes()));
        let editor = Editor {
            claim,
            is_announced: claim != FORMATTER,
        };
        self.weave = self.weave.edit(&base, &old, &new, editor).weave;
        self.now = text.to_owned();
        self
    }

    fn view(&self, claim: usize) -> View {
        let woven = WovenText {
            base: self.base.as_bytes(),
            now: self.now.as_bytes(),
            weave: &self.weave,
        };
        woven.view(Pick::only(&|other| other == claim))
    }

    /// What a claim would commit, or the claim that it needs.
    fn commit_of(&self, claim: usize) -> Result<String, usize> {
        let view = self.view(claim);
        match view.dependency {
            Some(dependency) => Err(dependency.claim),
            None => Ok(String::from_utf8(view.text).unwrap()),
        }
    }

    fn commit(mut self, claim: usize) -> Self {
        let rest = self.view(claim).rest;
        self.base = self.commit_of(claim).unwrap();
        self.weave = rest;
        self
    }

    fn rebase(mut self, base: &str) -> Self {
        let [old, new, now] =
            [&self.base, base, &self.now].map(|text| split_lines(text.as_bytes()));
        self.weave = self.weave.rebase(&old, &new, &now, FORMATTER);
        self.base = base.to_owned();
        self
    }

    fn authors(&self) -> String {
        let shown: Vec<String> = self.weave.lines.iter().copied().map(show).collect();
        shown.join(" ")
    }
}

/// Applies edits in turn, each by the claim of its position.
fn edited(base: &str, edits: &[&str]) -> File {
    let mut file = File::new(base);
    for (claim, text) in edits.iter().enumerate() {
        file = file.edit(claim, text);
    }
    file
}

fn authors(base: &str, edits: &[&str]) -> String {
    edited(base, edits).authors()
}

fn show(line: Line) -> String {
    match line {
        Line::Kept => ".".to_owned(),
        Line::Added(by) => format!("+{by}"),
        Line::Inside(by, other) => format!("+{by}in{other}"),
        Line::Over(by, other) => format!("+{by}over{other}"),
        Line::Removed(by) => format!("-{by}"),
    }
}

#[test]
fn lines_keep_their_authors_as_others_edit_around_them() {
    assert_eq!(
        authors("a\nb\n", &["a\nx\nb\n", "y\na\nx\nc\n"]),
        "+1 . +0 -1 +1"
    );
}

#[test]
fn undoing_ones_own_change_ends_its_claim() {
    let file = edited("a\nb\nc\n", &["x\nb\ny\n"]).edit(0, "a\nb\ny\n");

    assert_eq!(file.authors(), ". . -0 +0");
}

#[test]
fn a_block_with_the_same_edges_is_not_put_inside_its_neighbour() {
    let first = "#[test]\nfn a() {\n}\n";
    let second = "#[test]\nfn b() {\n}\n";

    assert_eq!(
        authors("", &[first, &format!("{second}{first}")]),
        "+1 +1 +1 +0 +0 +0"
    );
    assert_eq!(
        authors("", &[first, &format!("{first}{second}")]),
        "+0 +0 +0 +1 +1 +1"
    );
}

#[test]
fn what_a_formatter_splits_joins_or_inserts_goes_with_the_code() {
    for (written, formatted) in [
        ("k\nfn a(){b(1,2)}\n", "k\nfn a() {\n    b(1, 2);\n}\n"),
        ("k\nb(\n    1,\n    2,\n)\n", "k\nb(1, 2)\n"),
        ("k\ndef f():\n    pass\n", "k\n\n\ndef f():\n    pass\n"),
        ("k\nuse x::{b, a};\n", "k\nuse x::{a, b};\n"),
    ] {
        let file = edited("k\n", &[written]).edit(FORMATTER, formatted);
        assert_eq!(file.commit_of(0).as_deref(), Ok(formatted));
    }
}

#[test]
fn a_formatter_keeps_the_order_of_each_authors_lines() {
    let file =
        edited("a=1\nb=2\nc=3\n", &["a=1\nb=20\nc=3\n"]).edit(FORMATTER, "a = 1\nb = 20\nc = 3\n");

    assert_eq!(file.commit_of(0).as_deref(), Ok("a=1\nb = 20\nc=3\n"));
}

#[test]
fn two_authors_lines_that_a_formatter_joins_stay_apart() {
    let file = edited("f(\n)\n", &["f(\na,\n)\n", "f(\na,\nb,\n)\n"]).edit(FORMATTER, "f(a, b)\n");

    assert_eq!(file.commit_of(0).as_deref(), Ok("f(\na,\n)\n"));
    assert_eq!(file.commit_of(1).as_deref(), Ok("f(\nb,\n)\n"));
}

#[test]
fn an_announced_edit_is_never_reformatting() {
    let file = edited("x\n", &["(p + q) * r\n", "p + (q * r)\n"]);

    assert_eq!(file.commit_of(0).as_deref(), Ok("(p + q) * r\n"));
}

#[test]
fn changes_to_neighbouring_lines_keep_their_order_also_after_a_rebase() {
    let file = edited("a\nb\nk\nl\n", &["a\nB\nk\nl\n", "A\nB\nk\nl\n"]);
    assert_eq!(file.commit_of(1).as_deref(), Ok("A\nb\nk\nl\n"));

    let file = file.rebase("a\nb\nk\nm\n");
    assert_eq!(file.commit_of(0).as_deref(), Ok("a\nB\nk\nm\n"));
    assert_eq!(file.commit_of(1).as_deref(), Ok("A\nb\nk\nm\n"));
}

#[test]
fn a_new_line_that_equals_one_removed_further_down_does_not_undo_that() {
    let file = edited(
        "def f():\n  x\n",
        &["def f(a):\n  y\n", "def g():\n  x\ndef f(a):\n  y\n"],
    );

    assert_eq!(
        file.commit_of(1).as_deref(),
        Ok("def g():\n  x\ndef f():\n  x\n")
    );
}

#[test]
fn moving_a_line_keeps_the_author() {
    assert_eq!(
        authors("k\nl\nm\n", &["x\nk\nl\nm\n", "k\nl\nm\nx\n"]),
        ". . . +0"
    );
}

#[test]
fn a_new_operator_is_not_reformatting() {
    let file = edited("k\n", &["k\na + b\n"]).edit(FORMATTER, "k\na - b\n");

    assert_eq!(file.authors(), ". +9");
}

#[test]
fn a_last_line_that_gains_its_line_end_keeps_the_author() {
    assert_eq!(authors("k\n", &["k\nx", "k\nx\ny\n"]), ". +0 +1");
}

#[test]
fn two_authors_on_one_line_each_commit_their_own_words_in_either_order() {
    let shared = || edited("k\nf(a)\n", &["k\nf(a, b)\n", "k\nf(a, b, c)\n"]);

    assert_eq!(shared().commit_of(0).as_deref(), Ok("k\nf(a, b)\n"));
    assert_eq!(shared().commit_of(1).as_deref(), Ok("k\nf(a, c)\n"));
    assert_eq!(shared().commit(0).authors(), ". -1 +1");
    assert_eq!(shared().commit(1).authors(), ". -0 +0");
}

#[test]
fn an_author_who_comes_back_to_a_shared_line_commits_both_of_its_changes() {
    let file = edited("f(a)\n", &["f(a, b)\n", "f(a, b, c)\n"]).edit(0, "f(a, b, c, d)\n");

    assert_eq!(file.commit_of(0).as_deref(), Ok("f(a, b, d)\n"));
    assert_eq!(file.commit_of(1).as_deref(), Ok("f(a, c)\n"));
}

#[test]
fn a_change_to_anothers_words_waits_for_their_commit() {
    let file = edited("", &["a\nb\nc\n", "a\nx\nc\n"]);
    assert_eq!(file.commit_of(0).as_deref(), Ok("a\nb\nc\n"));
    assert_eq!(file.commit_of(1), Err(0));

    assert_eq!(file.commit(0).commit_of(1).as_deref(), Ok("a\nx\nc\n"));
}

#[test]
fn taking_back_a_change_to_anothers_line_makes_it_theirs_again() {
    let file = edited("a\n", &["b\n", "c\n"]).edit(1, "b\n");

    assert_eq!(file.authors(), "-0 +0");
    assert_eq!(file.weave.overlaps(), []);
}

#[test]
fn a_shared_line_survives_a_new_commit_elsewhere_and_one_of_its_first_state() {
    let shared = || edited("k\nl\nf(a)\n", &["k\nl\nf(a, b)\n", "k\nl\nf(a, b, c)\n"]);

    assert_eq!(
        shared().rebase("j\nl\nf(a)\n").commit_of(1).as_deref(),
        Ok("j\nl\nf(a, c)\n")
    );
    assert_eq!(shared().rebase("k\nl\nf(a, b)\n").authors(), ". . -1 +1");
}

#[test]
fn words_keep_their_author_when_a_new_base_has_only_the_others() {
    let second_alone = edited("f(a)\n", &["f(a, b)\n", "f(a, b, c)\n"]).rebase("f(a, c)\n");
    let first_twice = edited("f(a)\n", &["f(a, b)\n", "f(a, b, c)\n"])
        .edit(0, "g(a, b, c)\n")
        .rebase("g(a, b)\n");

    assert_eq!(second_alone.authors(), "-0 +0");
    assert_eq!(first_twice.authors(), "-1 +1");
}

#[test]
fn a_line_at_the_end_of_anothers_block_needs_it() {
    for (first, second) in [
        (
            "class A:\n    a = 1\n",
            "class A:\n    a = 1\n\n    b = 2\n",
        ),
        ("if a:\n    b()\n", "if a:\n    b()\nelse:\n    c()\n"),
        ("[tool]\na = 1\n", "[tool]\na = 1\nb = 2\n"),
    ] {
        let file = edited("k\n", &[&format!("k\n{first}"), &format!("k\n{second}")]);
        assert_eq!(file.commit_of(1), Err(0), "{second}");
    }
}

#[test]
fn lines_that_would_mean_something_else_alone_need_the_others() {
    for [base, first, second] in [
        [
            "def g():\n",
            "def new():\n  x\ndef g():\n",
            "@cache\ndef new():\n  x\ndef g():\n",
        ],
        [
            "fn g() {}\n",
            "fn h() {}\nfn g() {}\n",
            "/// H.\n#[test]\nfn h() {}\nfn g() {}\n",
        ],
        [
            "allow:\n- x\n",
            "allow:\n- x\ndeny:\n- y\n",
            "allow:\n- x\ndeny:\n- y\n- z\n",
        ],
        ["def f():\n  a\n", "def f():\n  a\n  b\n", "def f():\n  b\n"],
    ] {
        assert_eq!(
            edited(base, &[first, second]).commit_of(1),
            Err(0),
            "{second}"
        );
    }
}

#[test]
fn a_line_is_never_committed_on_the_wrong_side_of_a_reformatted_one() {
    let file = edited(
        "n=0\n",
        &["new\nn = 0\n", "new\nb\nn = 0\n", "new\na\nb\nn = 0\n"],
    );

    assert_eq!(file.commit_of(2), Err(0));
}

#[test]
fn a_first_author_does_not_need_the_one_who_changed_its_line() {
    for [base, first, second] in [
        ["if a:\n  b()\n", "if a:\n  b(c)\n", "if a:\n  b(c, d)\n"],
        [
            "k\n",
            "k\n@cache\ndef f(a): x\n",
            "k\n@cache\ndef f(a, b): x\n",
        ],
    ] {
        assert_eq!(
            edited(base, &[first, second]).commit_of(0).as_deref(),
            Ok(first)
        );
    }
}

#[test]
fn a_block_that_is_moved_in_two_edits_does_not_take_anothers_words_along() {
    let file = edited(
        "if a:\n  b(1)\nk\nl\n",
        &["if a:\n  b(2)\nk\nl\n", "k\nl\n"],
    )
    .edit(1, "k\nl\nif a:\n  b(2)\n");

    assert_eq!(file.commit_of(1), Err(0));
    assert_eq!(
        file.commit(0).commit_of(1).as_deref(),
        Ok("k\nl\nif a:\n  b(2)\n")
    );
}

#[test]
fn a_line_under_a_signature_that_another_changed_stands_alone() {
    let file = edited(
        "def f(a):\n    x\n",
        &["def f(a, b):\n    x\n", "def f(a, b):\n    x\n    y\n"],
    );

    assert_eq!(
        file.commit_of(1).as_deref(),
        Ok("def f(a):\n    x\n    y\n")
    );
}

const POOL: [&[u8]; 7] = [b"a\n", b"b\n", b"}\n", b"\n", b"a b\n", b"  a\n", b"c\n"];

fn mutate(lines: &Lines<'static>, random: &mut fastrand::Rng) -> Vec<&'static [u8]> {
    let mut lines = lines.to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=lines.len());
        let end = random.usize(start..=lines.len().min(start + 2));
        let new = (0..random.usize(..4)).map(|_| POOL[random.usize(..POOL.len())]);
        lines.splice(start..end, new);
    }
    lines
}

#[test]
fn any_edits_and_rebases_leave_a_weave_that_spells_both_texts() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..300 {
        let mut base = mutate(&POOL, &mut random);
        let mut now = base.clone();
        let mut weave = Weave::unchanged(base.len());
        for _ in 0..20 {
            let claim = random.usize(..3);
            let [base_text, now_text] = [base.concat(), now.concat()];
            let woven = WovenText {
                base: &base_text,
                now: &now_text,
                weave: &weave,
            };
            assert_eq!(woven.view(Pick::only(&|_| true)).text, now_text);
            assert_eq!(woven.view(Pick::only(&|_| false)).text, base_text);
            let view = woven.view(Pick::only(&|other| other == claim));

            if random.u8(..8) == 0 && view.dependency.is_none() {
                base = split_lines(view.text.leak());
                weave = view.rest;
            } else if random.u8(..5) == 0 {
                let next = mutate(&base, &mut random);
                weave = weave.rebase(&base, &next, &now, 9);
                base = next;
            } else {
                let next = mutate(&now, &mut random);
                let editor = Editor {
                    claim,
                    is_announced: random.bool(),
                };
                weave = weave.edit(&base, &now, &next, editor).weave;
                now = next;
            }

            let stored =
                Weave::from_stretches(&weave.stretches(), weave.overlaps(), base.len(), now.len());
            assert_eq!(stored.as_ref(), Some(&weave));
            for line in weave.numbered().filter(|line| line.kind == Line::Kept) {
                assert_eq!(base[line.base], now[line.now]);
            }
        }
    }
}
