//! Codex's own patcher says what a loose patch leaves.

use maestro_hosts::Change;

use crate::support::hosts::connect;
use crate::support::{TestRepo, project_root, row, run};

const LINES: [&str; 5] = [
    "say “hi” – twice",
    "  it’s indented",
    "trailing  ",
    "plain",
    "last",
];

/// The line as a model might type it.
fn retype(random: &mut fastrand::Rng, line: &str) -> String {
    match random.u8(..3) {
        0 => line.to_owned(),
        1 => line.trim().to_owned(),
        _ => line
            .replace(['“', '”'], "\"")
            .replace('’', "'")
            .replace('–', "-"),
    }
}

#[test]
fn a_loose_patch_is_foreseen_exactly() {
    let repo = TestRepo::new();
    connect(&repo);
    let vendor = project_root().join("target/hosts/node_modules/@openai");
    repo.sh(&format!(
        "ln -s '{}'/codex-*/vendor/*/bin/codex ~/apply_patch",
        vendor.display()
    ));
    let mut random = fastrand::Rng::with_seed(6);

    for _ in 0..60 {
        let line_end = random.choice(["\n", "\r\n"]).unwrap();
        let text = LINES.join(line_end) + random.choice([line_end, ""]).unwrap();
        let start = random.usize(..LINES.len() - 1);
        let context = retype(&mut random, LINES[start]);
        let removed = retype(&mut random, LINES[start + 1]);
        let patch = format!(
            "*** Begin Patch\n*** Update File: f\n@@\n {context}\n-{removed}\n+new\n+er\n*** End \
             Patch"
        );
        let _row = row((&text, &patch));

        let files = maestro_shell::parse_patch(&patch).unwrap();
        let foreseen = Change::of_patch(&repo.root, &files)[0]
            .1
            .result(text.as_bytes());
        repo.write("f", &text);
        run(repo.command(repo.home.join("apply_patch")).arg(&patch)).success();

        assert_eq!(
            String::from_utf8(foreseen.unwrap()).unwrap(),
            repo.read("f")
        );
    }
}
