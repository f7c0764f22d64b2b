//! The manual's first page, run as it is written: from the npm tarballs, with the real Claude Code.

use std::path::Path;

use super::Running;
use super::install::clone_this_project;
use crate::support::hosts::{claude, connect};
use crate::support::model::{Gate, Step, edit, read, shell};
use crate::support::{TestRepo, assert_contains, read_project_file, run};

const JOBS: [&str; 2] = ["Add a total to the cart", "Add discounts"];

/// Stands in for GitHub.
const GH: &str = r#"
case "$1 $2" in
"repo create") git init -q --bare ~/github.git && git remote add origin ~/github.git && git push -qu origin main ;;
"pr create") echo "$*" >> ~/pull-requests ;;
"pr merge") git -C ~/github.git update-ref refs/heads/main "refs/heads/$3" ;;
*) exit 1 ;;
esac"#;

/// A fenced block of the page.
struct Block {
    language: String,
    /// The index of the agent that its first line names. `None` is the user.
    agent: Option<usize>,
    text: String,
}

fn blocks() -> Vec<Block> {
    let page = read_project_file("docs/first-steps.md");
    let mut blocks = Vec::new();
    for fenced in page.split("```").skip(1).step_by(2) {
        let (language, text) = fenced.split_once('\n').unwrap();
        blocks.push(Block {
            language: language.to_owned(),
            agent: ["# a1", "# a2"]
                .iter()
                .position(|name| text.starts_with(name)),
            text: text.to_owned(),
        });
    }
    blocks
}

fn steps_of(block: &Block, project: &Path) -> Vec<Step> {
    let lines: Vec<&str> = block.text.lines().collect();
    if block.language == "sh" {
        return lines[1..].iter().map(|line| shell(line)).collect();
    }
    let file = project.join(lines[0].rsplit(' ').next().unwrap());
    vec![read(&file), edit(&file, &lines[1][1..], &lines[2][1..])]
}

/// Packs the binaries under test into `~/dist`.
fn pack(repo: &TestRepo) {
    clone_this_project(repo);
    repo.set_env(
        "BUILT",
        Path::new(env!("CARGO_BIN_EXE_maestro"))
            .parent()
            .unwrap()
            .display(),
    );
    let system = if cfg!(target_os = "macos") {
        "apple-darwin"
    } else {
        "unknown-linux-gnu"
    };
    repo.set_env("TARGET", format!("{}-{system}", std::env::consts::ARCH));
    repo.sh(r#"cd ~/clone; scripts/dist "$BUILT" "$TARGET"; mv dist ~; rm -rf ~/clone"#);
}

/// Leaves a PATH with neither Rust nor us, and an npm that installs into the home.
fn become_new_user(repo: &TestRepo) {
    repo.fake_program("gh", GH);
    repo.remove_from_path(&["cargo", "rustc", "rustup", "maestro"]);
    for folder in ["npm/bin", ".local/bin"] {
        repo.prepend_to_path(&repo.home.join(folder));
    }
    repo.set_env("npm_config_prefix", repo.home.join("npm").display());
}

#[test]
fn the_first_steps_lead_from_the_tarballs_to_two_pull_requests() {
    let repo = TestRepo::without_git();
    let model = connect(&repo);
    pack(&repo);
    become_new_user(&repo);
    let project = repo.home.join("shop");

    // Each agent waits at a gate before each of its blocks, and at its end.
    let blocks = blocks();
    let mut gates = [Vec::new(), Vec::new()];
    for (agent, job) in JOBS.iter().enumerate() {
        let mut steps = Vec::new();
        for block in blocks
            .iter()
            .filter(|block| block.agent == Some(agent))
            .map(Some)
            .chain([None])
        {
            let gate = Gate::default();
            steps.push(gate.step());
            steps.extend(
                block
                    .map(|block| steps_of(block, &project))
                    .unwrap_or_default(),
            );
            gates[agent].insert(0, gate);
        }
        model.script(job, steps);
    }

    let mut sessions = Vec::new();
    let mut printed = String::new();
    for block in &blocks {
        if let Some(agent) = block.agent {
            if agent == sessions.len() {
                sessions.push(Running::start(
                    claude(&repo, JOBS[agent], &[]).current_dir(&project),
                ));
            }
            gates[agent].pop().unwrap().open();
            gates[agent].last().unwrap().wait_until_reached();
            printed = model.seen(JOBS[agent]);
        } else if block.language == "sh" {
            let folder = if project.exists() {
                &project
            } else {
                &repo.home
            };
            printed = run(repo
                .command("bash")
                .args(["-ec", &block.text])
                .current_dir(folder))
            .success();
        } else {
            assert_contains(&printed, &block.text.split(['\n', '…']).collect::<Vec<_>>());
        }
    }
    for (session, gates) in sessions.into_iter().zip(gates) {
        gates[0].open();
        session.finish();
    }

    assert_eq!(repo.sh("ls ~/npm/bin"), "maestro-hooks\n");
    assert_eq!(repo.read_home("pull-requests").lines().count(), 2);
    let added = |branch: &str| repo.sh(&format!("git -C ~/github.git show {branch} | grep '^+ '"));
    assert_eq!(
        added("total"),
        "+  return prices.reduce((sum, price) => sum + price, 0);\n"
    );
    assert_eq!(added("discount"), "+  return price * 0.9;\n");
}
