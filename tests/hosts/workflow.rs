//! Three real Claude Code clients in one checkout. They type what they would in checkouts of their
//! own, and otherwise only follow refusals and notices.

use super::Running;
use crate::support::assert_contains;
use crate::support::hosts::{WORKER, claude, connect};
use crate::support::model::{Gate, Step, edit, read, shell};
use crate::workflow::{LIST, changed, changed_at, pushed_repo, subjects, teammate_pushes};

/// It fails on a line with `BROKEN` in it, as a compiler would.
const CHECK: &str = "sh check.sh 2>&1 | tail -5";

fn script(name: &str, edits: [Step; 2], [edited, pushed, done]: &[Gate; 3]) -> Vec<Step> {
    let mut steps = Vec::from(edits);
    steps.extend([
        edited.step(),
        shell(CHECK),
        shell(&format!("maestro try -- {CHECK}")),
        shell(&format!("git checkout -b {name}")),
        Step::RunInstead,
        shell(&format!(
            "git add -A && git commit -m '{name} works' && git push"
        )),
        Step::RunInstead,
        pushed.step(),
        shell("git pull --rebase"),
        Step::RunInstead,
        done.step(),
    ]);
    steps
}

#[test]
fn three_agents_share_a_file_and_each_tests_pushes_and_pulls_its_own() {
    let repo = pushed_repo();
    repo.write(
        "check.sh",
        "grep -n BROKEN list.txt | sed 's/^/list.txt:/; s/$/: error/'; echo \
        checked $(grep -v line list.txt)\n",
    );
    repo.sh("git add -A; git commit -qm check; git push -q");
    let model = connect(&repo);
    let file = repo.root.join(LIST);

    let names = ["ada", "bo", "cy"];
    let gates = names.map(|_| [(); 3].map(|()| Gate::default()));
    for (index, word) in ["ADA", "BO", "BROKEN"].into_iter().enumerate() {
        let first_edit = edit(&file, &format!("line0{}", 2 * index + 1), word);
        let steps = script(names[index], [read(&file), first_edit], &gates[index]);
        model.script(&format!("{} job", names[index]), steps);
    }

    let mut clients = Vec::new();
    for (name, [edited, ..]) in names.iter().zip(&gates) {
        clients.push(Running::start(&mut claude(
            &repo,
            &format!("{name} job"),
            WORKER,
        )));
        edited.wait_until_reached();
    }
    for [edited, pushed, _] in &gates {
        edited.open();
        pushed.wait_until_reached();
    }
    repo.maestro(&["undo", "--agent", "a3"]).success();
    teammate_pushes(&repo, "sed -i s/line10/MATE/ list.txt");
    for [_, pushed, done] in &gates {
        pushed.open();
        done.wait_until_reached();
    }

    for name in ["ada", "bo"] {
        let try_line = format!("maestro try -- {CHECK}");
        let own_result = format!("checked {}\n", name.to_uppercase());
        assert_contains(
            &model.seen(&format!("{name} job")),
            &[
                "where a3 (task: \"cy job\") has uncommitted work",
                &try_line,
                &own_result,
            ],
        );
        assert_eq!(
            changed_at(&repo, &format!("origin/{name}")),
            name.to_uppercase()
        );
        assert_eq!(
            subjects(&repo, &format!("main..origin/{name}")),
            format!("{name} works")
        );
    }
    assert_contains(&model.seen("cy job"), &["Your user has taken back"]);
    assert_eq!(
        [
            changed_at(&repo, "origin/cy"),
            changed_at(&repo, "HEAD"),
            changed(&repo.read(LIST))
        ],
        ["BROKEN", "MATE", "ADA BO MATE"]
    );
    assert_eq!(repo.blame(LIST), ["a1 ADA", "a2 BO"]);

    for (client, [.., done]) in clients.into_iter().zip(&gates) {
        done.open();
        client.finish();
    }
    repo.assert_no_faults();
}
