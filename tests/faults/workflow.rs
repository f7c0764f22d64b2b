//! `kill -9` at any point of a command that changes many files. The next command finds it undone or
//! done, and never between.

use fastrand::Rng;

use super::kills::{assert_store_is_sound, duration_of, kill_after};
use crate::support::{Session, TestRepo, rounds, row};
use crate::workflow::{LIST, pushed_repo, sharing_the_list, teammate_pushes};

/// All that an agent or a person could see. The first command finishes what was interrupted.
const STATE: &str = "maestro diff | grep -v '^index'; git status -s; git log --format=%s; git log \
    --format='%s %T' feat-b --; grep -r '' --exclude-dir=.git . | sort";

fn prepare(repo: &TestRepo) -> [Session<'_>; 2] {
    teammate_pushes(
        repo,
        "sed -i s/line10/MATE/ list.txt; echo 'mod m;' > src/lib.rs; echo m > mate.txt",
    );
    let [ada, bo] = sharing_the_list(repo);
    ada.output_of("maestro commit -m ada");
    ada.edit(LIST, "line05", "ADA2").passed();
    ada.sh("for n in 1 2 3 4; do echo $n > new$n; done; git add new1")
        .passed();
    bo.output_of("maestro branch feat-b");
    repo.wait_for_sweeps();
    [ada, bo]
}

#[test]
fn a_killed_command_has_done_all_or_nothing() {
    let mut random = Rng::with_seed(5);
    for command in [
        "sync --rebase",
        "discard --agent a1",
        "undo --agent a1",
        "commit -m b --agent a2",
        "branch feat-b --base HEAD --agent a2",
        "workspace create side --take --agent a1",
        "try --agent a1 -- true",
    ] {
        let args: Vec<&str> = command.split(' ').collect();
        let whole = pushed_repo();
        let _agents = prepare(&whole);
        let before = whole.sh(STATE);
        let duration = duration_of(|| drop(whole.maestro(&args).success()));
        let after = whole.sh(STATE);
        let view_after = view(&whole);

        for round in 0..rounds(3, 100) {
            let _row = row((command, round));
            let repo = pushed_repo();
            let _agents = prepare(&repo);

            kill_after(
                duration.mul_f64(random.f64()),
                repo.command("maestro").args(&args),
                "",
            );
            repo.wait_for_git();

            if repo.sh(STATE) != after {
                assert_eq!(repo.sh(STATE), before);
                repo.sh("maestro workspace remove side || true");
                repo.maestro(&args).success();
            }
            assert_eq!(
                [repo.sh(STATE), view(&repo)],
                [after.as_str(), view_after.as_str()]
            );
            assert_store_is_sound(&repo);
        }
    }
}

/// What the agents' commands would run on, here and in a workspace.
fn view(repo: &TestRepo) -> String {
    repo.sh(
"for agent in a1 a2; do maestro try --agent $agent -- grep -r '' --exclude-dir=.git . | sort; done
cat ~/.local/state/maestro/workspaces/*/side/{list.txt,new*} 2>/dev/null || true",
)
}
