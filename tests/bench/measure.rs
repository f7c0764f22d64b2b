//! Timing processes, interleaved, so that every case meets the same machine as the floor.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use crate::support::{Session, TestRepo, project_root, run, run_with_input};

/// One process to time.
pub struct Sample {
    pub command: Command,
    pub input: String,
}

impl Sample {
    /// A hook with one event of an agent.
    pub fn hook(agent: &Session, hook: &str, fields: Value) -> Self {
        Self {
            command: agent.hook(hook),
            input: agent.payload(fields),
        }
    }

    /// The floor: a program from `compile(repo, "floor")`, with input of a payload's size.
    pub fn floor(repo: &TestRepo, program: &Path) -> Self {
        Self {
            command: repo.command(program),
            input: "x".repeat(600),
        }
    }

    /// Runs it, and returns the milliseconds from start to exit.
    pub fn time(mut self) -> f64 {
        self.command.stdin(Stdio::piped()).stdout(Stdio::null());

        let start = Instant::now();
        let mut child = self.command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(self.input.as_bytes()).unwrap();
        drop(stdin);
        assert!(child.wait().unwrap().success());
        start.elapsed().as_secs_f64() * 1000.0
    }

    /// Runs it, and returns its peak resident MiB. A child starts with its parent's peak, so the
    /// tiny program `peak` stands between.
    pub fn peak_memory(self, repo: &TestRepo, peak: &Path) -> f64 {
        let mut wrapped = repo.command(peak);
        wrapped
            .arg(self.command.get_program())
            .args(self.command.get_args());
        for (name, value) in self.command.get_envs() {
            wrapped.env(name, value.unwrap());
        }

        let output = run_with_input(&mut wrapped, self.input).success();
        let kibibytes: f64 = output.lines().last().unwrap().parse().unwrap();
        kibibytes / 1024.0
    }
}

/// One row of a table.
pub struct Case<'a> {
    pub name: String,
    /// The most that its median may be, as a multiple of the floor.
    target: Option<f64>,
    /// Sets up the sample of one round, untimed.
    prepare: Box<dyn FnMut(usize) -> Sample + 'a>,
    /// It runs in one round out of this many.
    every: usize,
}

impl<'a> Case<'a> {
    pub fn new(name: &str, prepare: impl FnMut(usize) -> Sample + 'a) -> Self {
        Self {
            name: name.to_owned(),
            target: None,
            prepare: Box::new(prepare),
            every: 1,
        }
    }

    pub fn target(mut self, times_the_floor: f64) -> Self {
        self.target = Some(times_the_floor);
        self
    }

    pub fn every(mut self, rounds: usize) -> Self {
        self.every = rounds;
        self
    }
}

/// Builds one of the C programs beside this file.
pub fn compile(repo: &TestRepo, name: &str) -> PathBuf {
    let source = project_root().join(format!("tests/bench/{name}.c"));
    let program = repo.home.join(name);

    let mut cc = repo.command("cc");
    if cfg!(target_os = "linux") {
        cc.arg("-static");
    }
    run(cc.args(["-O2", "-o"]).arg(&program).arg(source)).success();
    evict(&program);
    program
}

/// Takes a program out of the page cache. One that was just written starts faster than it ever will
/// again, and users have it as after a reboot.
pub fn evict(program: &Path) {
    let file = std::fs::File::open(program).unwrap();
    file.sync_all().unwrap();
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
}

pub fn percentile(times: &[f64], percent: usize) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) * percent / 100]
}

pub fn median(times: &[f64]) -> f64 {
    percentile(times, 50)
}

/// The target, with a mark if `value` is over it.
pub fn verdict(value: f64, target: f64) -> String {
    if value <= target {
        target.to_string()
    } else {
        format!("{target} MISSED")
    }
}

/// Returns each case's times. The cases run in a new order in every round.
pub fn time_cases(rounds: usize, cases: &mut [Case]) -> Vec<Vec<f64>> {
    let mut times = vec![Vec::new(); cases.len()];
    let mut order: Vec<usize> = (0..cases.len()).collect();
    let mut random = fastrand::Rng::with_seed(1);

    for round in 0..rounds {
        random.shuffle(&mut order);
        for &index in &order {
            let case = &mut cases[index];
            if round % case.every == 0 {
                times[index].push((case.prepare)(round).time());
            }
        }
    }
    times
}

/// Prints a table of the cases beside the floor.
pub fn compare<'a>(repo: &'a TestRepo, rounds: usize, mut cases: Vec<Case<'a>>) {
    let floor = compile(repo, "floor");
    let peak = compile(repo, "peak");
    cases.insert(0, Case::new("floor", move |_| Sample::floor(repo, &floor)));

    let all_times = time_cases(rounds, &mut cases);
    let floor_median = median(&all_times[0]);

    println!("| Case | Median ms | x floor | Target | p99 ms | Peak MiB |");
    println!("|---|---|---|---|---|---|");
    for (case, times) in cases.iter_mut().zip(&all_times) {
        let median = median(times);
        let ratio = median / floor_median;
        let target = match case.target {
            Some(target) => verdict(ratio, target),
            None => String::new(),
        };
        let p99 = percentile(times, 99);
        let memory = (case.prepare)(rounds).peak_memory(repo, &peak);

        let name = &case.name;
        println!("| {name} | {median:.2} | {ratio:.2} | {target} | {p99:.2} | {memory:.1} |");
    }
}
