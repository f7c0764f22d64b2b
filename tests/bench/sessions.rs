//! Whole sessions and runs.

use std::time::Instant;

use serde_json::json;

use crate::measure::{median, verdict};
use crate::support::hosts::{WORKER, claude, connect};
use crate::support::model::{edit, read, shell, write};
use crate::support::{TestRepo, run};

/// Runs a session of 50 tool calls, and returns its milliseconds.
fn time_session(repo: &TestRepo, plugin_names: &[&str]) -> f64 {
    let mut steps = Vec::new();
    for number in 0..10 {
        let file = repo.root.join(format!("{number}.txt"));
        steps.extend([
            write(&file, "old\n"),
            read(&file),
            edit(&file, "old", "new"),
            shell("git status"),
            shell("expr 1 + 1"),
        ]);
    }
    connect(repo).script("the job", steps);

    let start = Instant::now();
    run(&mut claude(repo, "the job", plugin_names)).success();
    let milliseconds = start.elapsed().as_secs_f64() * 1000.0;

    assert_eq!(repo.read("9.txt"), "new\n");
    milliseconds
}

fn count_hook_calls(repo: &TestRepo) -> u64 {
    let metrics = repo.maestro(&["metrics", "--json"]).json();
    let hooks = metrics["hooks"].as_array().unwrap();
    hooks
        .iter()
        .map(|hook| hook["calls"].as_u64().unwrap())
        .sum()
}

/// The real Claude Code, with a scripted model that answers at once.
pub fn session() {
    let mut times_without = Vec::new();
    let mut times_with = Vec::new();
    let mut hook_calls = 0;
    let mut sweeps = 0;
    for _ in 0..9 {
        times_without.push(time_session(&TestRepo::new(), &[]));

        let repo = TestRepo::new();
        times_with.push(time_session(&repo, WORKER));
        hook_calls = count_hook_calls(&repo);
        sweeps = repo.journal("sweep").len();
    }

    let without = median(&times_without);
    let with = median(&times_with);
    let extra = (with - without) / 50.0;
    println!(
        "50 tool calls take {without:.0} ms without the plugin and {with:.0} ms with it: \
         {extra:.1} ms more for each call, with {hook_calls} hook calls and {sweeps} sweeps in all."
    );
}

/// Workers that only sleep, two at a time. Starting them in the plan's order would take 8 s or
/// more.
pub fn schedule() {
    let repo = TestRepo::new();
    repo.configure("coordination.max_concurrent_agents = 2");
    repo.fake_program("claude", "sleep 2");
    let tasks = json!([
        { "id": "A", "prompt": "sleep" },
        { "id": "B", "prompt": "sleep" },
        { "id": "C", "prompt": "sleep" },
        { "id": "D", "prompt": "sleep" },
        { "id": "E", "prompt": "sleep", "needs": ["D"] },
        { "id": "F", "prompt": "sleep", "needs": ["E"] },
    ]);

    let start = Instant::now();
    repo.start_run(tasks, &[]);
    repo.maestro(&["run", "wait", "R1"]).success();
    let ratio = start.elapsed().as_secs_f64() / 6.0;

    let target = verdict(ratio, 1.05);
    println!(
        "A run of six sleeping workers takes {ratio:.3} times its best schedule of 6 s \
         (target {target})."
    );
}
