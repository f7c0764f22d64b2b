//! Timing processes, interleaved, so that every case meets the same machine as the floor.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::{Ran, TestRepo, project_root};

pub struct Case<'a> {
    pub name: String,
    /// The most that its median may be, as a multiple of the floor.
    pub target: Option<f64>,
    /// Sets up one sample, untimed, and gives the command and its input.
    pub prepare: Box<dyn FnMut(usize) -> (Command, String) + 'a>,
    /// Runs in one round out of this many.
    pub every: usize,
}

pub fn case<'a>(
    name: &str,
    target: Option<f64>,
    prepare: impl FnMut(usize) -> (Command, String) + 'a,
) -> Case<'a> {
    Case {
        name: name.to_owned(),
        target,
        prepare: Box::new(prepare),
        every: 1,
    }
}

/// Builds one of the C programs beside this file.
pub fn compile(repo: &TestRepo, name: &str) -> PathBuf {
    let (source, program) = (
        project_root().join(format!("tests/bench/{name}.c")),
        repo.home.join(name),
    );
    let linking: &[&str] = if cfg!(target_os = "linux") {
        &["-static"]
    } else {
        &[]
    };
    Ran::of(
        repo.command("cc")
            .args(linking)
            .args(["-O2", "-o"])
            .args([&program, &source]),
        b"",
    )
    .ok();
    program
}

/// Milliseconds from start to exit.
pub fn time(command: &mut Command, input: &str) -> f64 {
    let start = Instant::now();
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    assert!(child.wait().unwrap().success());
    start.elapsed().as_secs_f64() * 1000.0
}

/// Peak resident MiB. A child starts with its parent's peak, so a tiny program stands between.
pub fn peak(repo: &TestRepo, command: &Command, input: &str) -> f64 {
    let program = repo.home.join("peak");
    let mut wrapped = repo.command(if program.exists() {
        program
    } else {
        compile(repo, "peak")
    });
    wrapped.arg(command.get_program()).args(command.get_args());
    wrapped.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    Ran::of(&mut wrapped, input.as_bytes())
        .ok()
        .lines()
        .last()
        .unwrap()
        .parse::<f64>()
        .unwrap()
        / 1024.0
}

pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) * percent / 100]
}

pub fn verdict(value: f64, target: f64) -> String {
    format!("{target}{}", if value <= target { "" } else { " MISSED" })
}

fn sample(rounds: usize, cases: &mut [Case]) -> Vec<Vec<f64>> {
    let mut samples = vec![Vec::new(); cases.len()];
    let mut order: Vec<usize> = (0..cases.len()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..rounds {
        random.shuffle(&mut order);
        for &index in &order {
            if round % cases[index].every == 0 {
                let (mut command, input) = (cases[index].prepare)(round);
                samples[index].push(time(&mut command, &input));
            }
        }
    }
    samples
}

pub fn medians(rounds: usize, cases: &mut [Case]) -> Vec<f64> {
    sample(rounds, cases)
        .iter()
        .map(|samples| percentile(samples, 50))
        .collect()
}

/// Prints a table of the cases beside the floor.
pub fn compare<'a>(repo: &'a TestRepo, rounds: usize, mut cases: Vec<Case<'a>>) {
    let floor = compile(repo, "floor");
    cases.insert(
        0,
        case("floor", None, move |_| {
            (repo.command(&floor), "x".repeat(600))
        }),
    );
    let samples = sample(rounds, &mut cases);
    println!(
        "| Case | Median ms | x floor | Target | p99 ms | Peak MiB |\n|---|---|---|---|---|---|"
    );
    let medians: Vec<f64> = samples
        .iter()
        .map(|samples| percentile(samples, 50))
        .collect();
    for ((case, samples), median) in cases.iter_mut().zip(&samples).zip(&medians) {
        let (command, input) = (case.prepare)(rounds);
        let (ratio, slow, memory) = (
            median / medians[0],
            percentile(samples, 99),
            peak(repo, &command, &input),
        );
        let target = case
            .target
            .map(|target| verdict(ratio, target))
            .unwrap_or_default();
        println!(
            "| {} | {median:.2} | {ratio:.2} | {target} | {slow:.2} | {memory:.1} |",
            case.name
        );
    }
}
