//! 32 agents calling as fast as they can. Each runs the floor between its hooks, under the same
//! load.

use std::path::Path;

use crate::calls::{next_edit, source};
use crate::measure::{Sample, compile, median, percentile, verdict};
use crate::support::{Session, TestRepo, in_parallel};

#[derive(Default)]
struct Times {
    floor: Vec<f64>,
    pre_tool: Vec<f64>,
    post_tool: Vec<f64>,
}

fn edit_repeatedly(repo: &TestRepo, agent: &Session, file: &str, floor: &Path) -> Times {
    let mut times = Times::default();
    for round in 0..150 {
        let (call, content) = next_edit(repo, file, round);
        times
            .pre_tool
            .push(Sample::hook(agent, "pre-tool", call.clone()).time());

        // Truncating it would make the file system flush, which is not the load that is meant.
        std::fs::remove_file(repo.root.join(file)).unwrap();
        repo.write(file, content);

        times.floor.push(Sample::floor(repo, floor).time());
        times
            .post_tool
            .push(Sample::hook(agent, "post-tool", call).time());
    }
    times
}

pub fn run() {
    let repo = TestRepo::new();
    for number in 0..32 {
        repo.write(format!("{number}.rs"), source(530));
    }
    repo.commit_all();
    let floor = compile(&repo, "floor");

    let mut editors = Vec::new();
    for number in 0..32 {
        editors.push((
            repo.agent(&format!("agent-{number}")),
            format!("{number}.rs"),
        ));
    }
    repo.wait_for_sweeps();

    let mut all = Times::default();
    for times in in_parallel(&editors, |(agent, file)| {
        edit_repeatedly(&repo, agent, file, &floor)
    }) {
        all.floor.extend(times.floor);
        all.pre_tool.extend(times.pre_tool);
        all.post_tool.extend(times.post_tool);
    }

    let floor_p99 = percentile(&all.floor, 99);
    println!("| Case | Median ms | p99 ms | x floor's p99 | Target |\n|---|---|---|---|---|");
    println!(
        "| floor | {:.1} | {floor_p99:.1} | 1.00 |  |",
        median(&all.floor)
    );
    for (name, times) in [
        ("pre-tool, Edit", &all.pre_tool),
        ("post-tool, Edit", &all.post_tool),
    ] {
        let median = median(times);
        let p99 = percentile(times, 99);
        let ratio = p99 / floor_p99;
        let target = verdict(ratio, 3.0);
        println!("| {name} | {median:.1} | {p99:.1} | {ratio:.2} | {target} |");
    }

    repo.assert_no_faults();
    let calls = all.pre_tool.len() + all.post_tool.len();
    println!("\nNone of the {calls} calls failed open.");
}
