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

const PARTS: &[(&str, fn())] = &[
    ("calls", calls::run),
    ("features", calls::features),
    ("growth", calls::growth),
    ("history", history::run),
    ("load", load::run),
    ("rivals", rivals::run),
    ("session", sessions::session),
    ("schedule", sessions::schedule),
];

fn main() {
    let only: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    for (name, run) in PARTS
        .iter()
        .filter(|(name, _)| only.is_empty() || only.iter().any(|wanted| wanted == name))
    {
        if only.len() == 1 {
            println!("\n### {name}\n");
            run();
        } else {
            // A process of its own, free of the threads and memory that another part leaves.
            assert!(
                std::process::Command::new(std::env::current_exe().unwrap())
                    .arg(name)
                    .status()
                    .unwrap()
                    .success()
            );
        }
    }
}
