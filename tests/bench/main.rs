//! `make bench`, or `make bench ONLY=calls` for one part. It prints Markdown.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    unreachable_pub,
    reason = "a benchmark prints, and fails by panicking"
)]

#[expect(
    dead_code,
    unused_imports,
    reason = "shared with the tests, which use the rest"
)]
#[path = "../support/mod.rs"]
mod support;

mod calls;
mod history;
mod load;
mod measure;
mod rivals;
mod sessions;
mod views;
mod worst;

use std::env;
use std::process::Command;

const PARTS: &[(&str, fn())] = &[
    ("calls", calls::run),
    ("features", calls::features),
    ("growth", calls::growth),
    ("worst", worst::run),
    ("history", history::run),
    ("views", views::run),
    ("load", load::run),
    ("rivals", rivals::run),
    ("session", sessions::session),
    ("schedule", sessions::schedule),
];

fn main() {
    let mut wanted: Vec<String> = env::args().skip(1).collect();
    wanted.retain(|arg| !arg.starts_with('-'));

    for (name, run) in PARTS {
        if wanted == [*name] {
            println!("\n### {name}\n");
            for hook in support::plugins()
                .join("maestro-worker/bin")
                .read_dir()
                .unwrap()
            {
                measure::evict(&hook.unwrap().path());
            }
            run();
        } else if wanted.is_empty() || wanted.iter().any(|part| part == name) {
            // A process of its own, free of the threads and memory that another part leaves.
            let mut part = Command::new(env::current_exe().unwrap());
            assert!(part.arg(name).status().unwrap().success());
        }
    }
}
