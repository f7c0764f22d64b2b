//! What needs a real terminal, in tmux.

use serde_json::json;

use super::model::Step;
use crate::support::{TestRepo, assert_has, plugins, wait_for, wait_until};

/// A tmux server of the repo's own.
struct Terminal<'a>(&'a TestRepo);

impl<'a> Terminal<'a> {
    fn open(repo: &'a TestRepo, command: &str) -> Self {
        repo.set("LANG", "C.UTF-8");
        repo.sh(&format!(
            "tmux -S ~/tmux -f /dev/null new -d -x 80 -y 24 sh -c {}",
            maestro_core::text::quote(command)
        ));
        Self(repo)
    }

    fn tmux(&self, args: &str) -> String {
        self.0.sh(&format!("tmux -S ~/tmux {args}"))
    }

    #[track_caller]
    fn shows(&self, part: &str) -> String {
        wait_for(part, || {
            Some(self.tmux("capture-pane -p")).filter(|screen| screen.contains(part))
        })
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux("kill-server || true");
    }
}

#[test]
fn the_live_view_follows_the_team_and_shows_a_diff() {
    let repo = TestRepo::new();
    let (ada, bo) = (repo.agent("ada"), repo.agent("bo"));
    ada.edit("notes.txt", "two", "by \u{1b}[2Jada").silent();
    assert_eq!(
        repo.maestro(&["status", "--watch"]).ok().lines().count(),
        repo.maestro(&["status"]).ok().lines().count()
    );
    let terminal = Terminal::open(&repo, "maestro status --watch; echo left with $?; cat");
    assert_has(
        &terminal.shows("the task of bo"),
        &["nobody", "holds notes.txt"],
    );
    bo.write("notes.txt", "bo\n").denied(&[]);
    bo.fire("stop", json!({ "hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": { "command": "make deploy" } }));
    let screen = terminal.shows("permission for Bash make deploy");
    let places = [
        "Needs you",
        "permission for",
        "Agents",
        "Latest refusals",
        "notes.txt has uncommitted work by a1",
    ]
    .map(|part| screen.find(part).unwrap());
    assert!(places.is_sorted(), "{screen}");
    terminal.tmux("send-keys Down");
    assert_has(
        &terminal.shows("Diff of a1"),
        &["-two", "+by \\u{1b}[2Jada"],
    );
    terminal.tmux("resize-window -x 12 -y 3");
    terminal.tmux("resize-window -x 120 -y 40");
    wait_until("the wider view", || {
        terminal.shows("Diff of a1").contains(&"─".repeat(100))
    });
    terminal.tmux("send-keys q");
    terminal.shows("left with 0");
    terminal.tmux("new-window 'exec maestro status --watch'");
    terminal.shows("Needs you");
    let view = maestro_core::ProcessId::of(
        terminal
            .tmux("display -p '#{pane_pid}'")
            .trim()
            .parse()
            .unwrap(),
    );
    drop(terminal);
    wait_until("the view to end with its terminal", || !view.is_running());
}

#[test]
fn a_message_wakes_an_idle_interactive_claude() {
    let repo = TestRepo::new();
    let model = super::connect(&repo);
    let known = json!({ "hasCompletedOnboarding": true, "customApiKeyResponses": { "approved": ["dummy-key"] }, "projects": { repo.root.to_str().unwrap(): { "hasTrustDialogAccepted": true } } });
    repo.put(repo.home.join(".claude.json"), known.to_string());
    model.script(
        "the job",
        [
            Step::Say("resting now".into()),
            Step::Say("awake again".into()),
        ],
    );
    let terminal = Terminal::open(
        &repo,
        &format!(
            "claude 'the job' --permission-mode default --plugin-dir '{}'",
            plugins().join("maestro-worker").display()
        ),
    );
    terminal.shows("resting now");
    wait_until("it to be idle", || {
        repo.maestro(&["status"]).ok().contains("idle")
    });
    repo.maestro(&["send", "a1", "are you there"]).ok();
    terminal.shows("awake again");
    assert_has(&model.seen("the job"), &["> are you there"]);
}

#[test]
fn waiting_for_a_run_shows_a_bar_for_each_worker() {
    let repo = TestRepo::new();
    repo.fake_host(
        "claude",
        "maestro progress 50 testing >&2; until [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.05; done",
    );
    repo.start_run(json!([{ "id": "W1", "prompt": "x" }]), &[]);
    let terminal = Terminal::open(&repo, "maestro run wait R1; cat");
    terminal.shows("████████████░░░░░░░░░░░░ W1 50% testing");
    repo.put(repo.home.join("go"), "");
    terminal.shows("R1 is done");
}
