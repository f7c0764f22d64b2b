use super::*;

/// Applies edits in turn, each by the claim of its position, and shows the weave's authors.
fn authors(base: &str, edits: &[&str]) -> String {
    let (base, mut old) = (diff::lines(base.as_bytes()), diff::lines(base.as_bytes()));
    let mut weave = Weave::unchanged(base.len());
    for (by, text) in edits.iter().enumerate() {
        let new = diff::lines(text.as_bytes());
        weave = weave.edit(&base, &old, &new, by).weave;
        old = new;
    }
    show(&weave)
}

fn show(weave: &Weave) -> String {
    let show = |line: &Line| match *line {
        Line::Kept => ".".to_owned(),
        Line::Added(by) => format!("+{by}"),
        Line::Inside(by, other) => format!("+{by}in{other}"),
        Line::Over(by, other) => format!("+{by}over{other}"),
        Line::Removed(by) => format!("-{by}"),
    };
    weave.0.iter().map(show).collect::<Vec<_>>().join(" ")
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
    let (first, second) = ("#[test]\nfn a() {\n}\n", "#[test]\nfn b() {\n}\n");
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
fn reformatting_and_moving_keep_the_author_and_a_new_operator_does_not() {
    assert_eq!(
        authors(
            "k\n",
            &["k\nfn a(){b(1,2)}\n", "k\nfn a() {\n    b(1, 2);\n}\n"]
        ),
        ". +0 +0 +0"
    );
    assert_eq!(
        authors("k\nl\nm\n", &["x\nk\nl\nm\n", "k\nl\nm\nx\n"]),
        ". . . +0"
    );
    assert_eq!(authors("k\n", &["k\na + b\n", "k\na - b\n"]), ". +1");
    assert_eq!(authors("k\n", &["k\nx", "k\nx\ny\n"]), ". +0 +1");
}

#[test]
fn replacing_all_of_a_change_takes_it_over_and_replacing_part_is_marked() {
    assert_eq!(authors("a\n", &["b\n", "c\n"]), "-1 +1");
    assert_eq!(authors("", &["a\nb\nc\n", "a\nx\nc\n"]), "+0 +1over0 +0");
}

#[test]
fn any_edits_and_rebases_leave_a_weave_that_spells_both_texts() {
    let mut random = fastrand::Rng::with_seed(2);
    let pool: [&[u8]; 7] = [b"a\n", b"b\n", b"}\n", b"\n", b"a b\n", b"  a\n", b"c\n"];
    let mutate = |lines: &Lines<'static>, random: &mut fastrand::Rng| {
        let mut lines = lines.to_vec();
        for _ in 0..random.usize(1..4) {
            let start = random.usize(..=lines.len());
            let end = random.usize(start..=lines.len().min(start + 2));
            lines.splice(
                start..end,
                (0..random.usize(..4)).map(|_| pool[random.usize(..pool.len())]),
            );
        }
        lines
    };
    for _ in 0..300 {
        let mut base = mutate(&pool, &mut random);
        let (mut now, mut weave) = (base.clone(), Weave::unchanged(base.len()));
        for _ in 0..20 {
            if random.u8(..5) == 0 {
                let next = mutate(&base, &mut random);
                (weave, base) = (weave.rebase(&base, &next, &now, 9), next);
            } else {
                let next = mutate(&now, &mut random);
                (weave, now) = (
                    weave.edit(&base, &now, &next, random.usize(..3)).weave,
                    next,
                );
            }
            assert_eq!(
                Weave::from_stretches(&weave.stretches(), base.len(), now.len()).as_ref(),
                Some(&weave)
            );
            assert!(
                weave
                    .placed()
                    .all(|placed| placed.line != Line::Kept || base[placed.base] == now[placed.now])
            );
        }
    }
}
