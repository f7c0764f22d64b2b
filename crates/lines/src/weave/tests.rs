use super::*;
use crate::text::split_lines;

/// Applies edits in turn, each by the claim of its position, and shows the weave's authors.
fn authors(base: &str, edits: &[&str]) -> String {
    let base = split_lines(base.as_bytes());
    let mut old = base.clone();
    let mut weave = Weave::unchanged(base.len());
    for (editor, text) in edits.iter().enumerate() {
        let new = split_lines(text.as_bytes());
        weave = weave.edit(&base, &old, &new, editor).weave;
        old = new;
    }

    let shown: Vec<String> = weave.0.iter().copied().map(show).collect();
    shown.join(" ")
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
fn undoing_a_change_ends_its_claim() {
    assert_eq!(
        authors("a\nb\nc\n", &["x\nb\ny\n", "a\nb\ny\n"]),
        ". . -0 +0"
    );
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
fn reformatting_keeps_the_author() {
    assert_eq!(
        authors(
            "k\n",
            &["k\nfn a(){b(1,2)}\n", "k\nfn a() {\n    b(1, 2);\n}\n"]
        ),
        ". +0 +0 +0"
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
    assert_eq!(authors("k\n", &["k\na + b\n", "k\na - b\n"]), ". +1");
}

#[test]
fn a_last_line_that_gains_its_line_end_keeps_the_author() {
    assert_eq!(authors("k\n", &["k\nx", "k\nx\ny\n"]), ". +0 +1");
}

#[test]
fn replacing_all_of_a_change_takes_it_over() {
    assert_eq!(authors("a\n", &["b\n", "c\n"]), "-1 +1");
}

#[test]
fn replacing_part_of_a_change_is_marked() {
    assert_eq!(authors("", &["a\nb\nc\n", "a\nx\nc\n"]), "+0 +1over0 +0");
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
            if random.u8(..5) == 0 {
                let next = mutate(&base, &mut random);
                weave = weave.rebase(&base, &next, &now, 9);
                base = next;
            } else {
                let next = mutate(&now, &mut random);
                weave = weave.edit(&base, &now, &next, random.usize(..3)).weave;
                now = next;
            }

            let stored = Weave::from_stretches(&weave.stretches(), base.len(), now.len());
            assert_eq!(stored.as_ref(), Some(&weave));
            for line in weave.numbered().filter(|line| line.kind == Line::Kept) {
                assert_eq!(base[line.base], now[line.now]);
            }
        }
    }
}
