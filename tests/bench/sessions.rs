//! Whole sessions and runs.

use std::time::Instant;

use serde_json::json;

use crate::measure::{percentile, verdict};
use crate::support::hosts::{WORKER, claude, connect};
use crate::support::model::{Step, shell, write};
use crate::support::{Ran, TestRepo};

/// The real Claude Code, with a scripted model that answers at once.
pub fn session() {
    let (mut times, mut counts) = ([Vec::new(), Vec::new()], (0, 0));
    for round in 0..18 {
        let (repo, with_plugin) = (TestRepo::new(), round % 2 == 1);
        let turn = |number: usize| {
            let file = repo.root.join(format!("{number}.txt"));
            let edit = Step::Tool(
                "Edit",
                json!({ "file_path": file, "old_string": "old", "new_string": "new" }),
            );
            [
                write(file.clone(), "old\n"),
                Step::Tool("Read", json!({ "file_path": file })),
                edit,
                shell("git status"),
                shell("expr 1 + 1"),
            ]
        };
        connect(&repo).script("the job", (0..10).flat_map(turn));
        let start = Instant::now();
        Ran::of(
            &mut claude(&repo, "the job", if with_plugin { WORKER } else { &[] }),
            b"",
        )
        .ok();
        times[usize::from(with_plugin)].push(start.elapsed().as_secs_f64() * 1000.0);
        assert_eq!(repo.get("9.txt"), "new\n");
        if with_plugin {
            let hooks = repo.maestro(&["metrics", "--json"]).json()["hooks"]
                .as_array()
                .unwrap()
                .iter()
                .map(|hook| hook["calls"].as_u64().unwrap())
                .sum();
            counts = (hooks, repo.logged("sweep").len());
        }
    }
    let [without, with] = times.map(|times| percentile(&times, 50));
    println!(
        "50 tool calls take {without:.0} ms without the plugin and {with:.0} ms with it: {:.1} ms more for each call, with {} hook calls and {} sweeps in all.",
        (with - without) / 50.0,
        counts.0,
        counts.1
    );
}

/// Workers that only sleep, two at a time. Starting them in the plan's order would take 8 s or
/// more.
pub fn schedule() {
    let repo = TestRepo::new();
    repo.configure("coordination.max_concurrent_agents = 2");
    repo.fake_host("claude", "sleep 2");
    let task = |id: &str, needs: &[&str]| json!({ "id": id, "prompt": "sleep", "needs": needs });
    let start = Instant::now();
    repo.start_run(
        json!([
            task("A", &[]),
            task("B", &[]),
            task("C", &[]),
            task("D", &[]),
            task("E", &["D"]),
            task("F", &["E"])
        ]),
        &[],
    );
    repo.maestro(&["run", "wait", "R1"]).ok();
    let ratio = start.elapsed().as_secs_f64() / 6.0;
    println!(
        "A run of six sleeping workers takes {ratio:.3} times its best schedule of 6 s (target {}).",
        verdict(ratio, 1.05)
    );
}
