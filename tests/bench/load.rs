//! 32 agents calling as fast as they can. Each runs the floor between its hooks, under the same
//! load.

use serde_json::Value;

use crate::calls::{event, next_edit, source};
use crate::measure::{compile, percentile, time, verdict};
use crate::support::TestRepo;

pub fn run() {
    let repo = &TestRepo::new();
    (0..32).for_each(|number| repo.put(format!("{number}.rs"), source(530)));
    repo.commit_all();
    let (floor, agents) = (
        &compile(repo, "floor"),
        (0..32)
            .map(|number| repo.agent(&format!("agent-{number}")))
            .collect::<Vec<_>>(),
    );
    repo.wait_for_sweeps();
    let rounds: Vec<[f64; 3]> = std::thread::scope(|scope| {
        let threads: Vec<_> = agents
            .iter()
            .enumerate()
            .map(|(number, agent)| {
                scope.spawn(move || {
                    let file = format!("{number}.rs");
                    let round = |round: usize| {
                        let (call, content) = next_edit(repo, &file, round);
                        let timed = |hook: &str| {
                            let (mut command, input) = event(agent, hook, call.clone());
                            time(&mut command, &input)
                        };
                        let before = timed("pre-tool");
                        // Truncating it would make the file system flush, which is not the load
                        // that is meant.
                        std::fs::remove_file(repo.root.join(&file)).unwrap();
                        repo.put(&file, content);
                        [
                            time(&mut repo.command(floor), &"x".repeat(600)),
                            before,
                            timed("post-tool"),
                        ]
                    };
                    (0..150).map(round).collect::<Vec<_>>()
                })
            })
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    let at = |index: usize, percent: usize| {
        percentile(
            &rounds.iter().map(|round| round[index]).collect::<Vec<_>>(),
            percent,
        )
    };
    println!("| Case | Median ms | p99 ms | x floor's p99 | Target |\n|---|---|---|---|---|");
    for (index, name) in ["floor", "pre-tool, Edit", "post-tool, Edit"]
        .iter()
        .enumerate()
    {
        let ratio = at(index, 99) / at(0, 99);
        println!(
            "| {name} | {:.1} | {:.1} | {ratio:.2} | {} |",
            at(index, 50),
            at(index, 99),
            if index == 0 {
                String::new()
            } else {
                verdict(ratio, 3.0)
            }
        );
    }
    assert_eq!(repo.logged("fault"), Vec::<Value>::new());
    println!("\nNone of the {} calls failed open.", 2 * rounds.len());
}
