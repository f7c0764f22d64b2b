//! What needs a real terminal, in tmux.

use maestro_core::{Host, ProcessId, text};
use serde_json::json;

use super::clients::Team;
use crate::support::hosts::{connect, hosts_dir};
use crate::support::model::{edit, say, shell};
use crate::support::{TestRepo, assert_contains, plugins, wait_until};

/// A tmux server of the repository's own.
struct Terminal<'a> {
    repo: &'a TestRepo,
}

impl<'a> Terminal<'a> {
    fn open(repo: &'a TestRepo, command: &str) -> Self {
        repo.set_env("LANG", "C.UTF-8");
        let terminal = Self { repo };

        let command = text::quote(command);
        terminal.tmux(&format!("-f /dev/null new -d -x 80 -y 24 sh -c {command}"));
        terminal
    }

    fn tmux(&self, args: &str) -> String {
        self.repo.sh(&format!("tmux -S ~/tmux {args}"))
    }

    /// Waits until the screen has all these parts, and returns it.
    #[track_caller]
    fn wait_for(&self, parts: &[&str]) -> String {
        let mut screen = String::new();
        wait_until(&format!("{parts:?} on the screen"), || {
            screen = self.tmux("capture-pane -p");
            parts.iter().all(|part| screen.contains(part))
        });
        screen
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux("kill-server || true");
    }
}

#[test]
fn without_a_terminal_the_live_view_prints_the_status_once() {
    let repo = TestRepo::new();
    let _agents = [repo.agent("ada"), repo.agent("bo")];

    let watched = repo.maestro(&["status", "--watch"]).success();
    let plain = repo.maestro(&["status"]).success();

    assert_eq!(watched.lines().count(), plain.lines().count());
}

#[test]
#[ignore = "needs tmux: run by `make test-tools`"]
fn the_live_view_follows_the_team_and_puts_who_needs_the_user_first() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "two", "ada").silent();
    let terminal = Terminal::open(&repo, "maestro status --watch");
    terminal.wait_for(&["the task of bo", "nobody", "holds notes.txt"]);

    bo.write("notes.txt", "bo\n").denied(&[]);
    let request = json!({
        "hook_event_name": "PermissionRequest",
        "tool_name": "Bash",
        "tool_input": { "command": "make deploy" },
    });
    bo.send("stop", request);

    let parts = [
        "Needs you",
        "permission for Bash make deploy",
        "Agents",
        "Waiting refusals",
        "notes.txt has uncommitted work by a1",
    ];
    let screen = terminal.wait_for(&parts);
    let positions = parts.map(|part| screen.find(part).unwrap());
    assert!(positions.is_sorted(), "{screen}");
}

#[test]
#[ignore = "needs tmux: run by `make test-tools`"]
fn the_live_view_shows_a_diff_as_plain_text_at_any_size() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    ada.edit("notes.txt", "two", "by \u{1b}[2Jada").silent();
    let terminal = Terminal::open(&repo, "maestro status --watch; echo left with $?; cat");
    terminal.wait_for(&["the task of ada"]);

    terminal.tmux("send-keys Down");
    terminal.wait_for(&["Diff of a1", "-two", "+by \\u{1b}[2Jada"]);

    terminal.tmux("resize-window -x 12 -y 3");
    terminal.tmux("resize-window -x 120 -y 40");
    terminal.wait_for(&["Diff of a1", &"─".repeat(100)]);

    terminal.tmux("send-keys q");
    terminal.wait_for(&["left with 0"]);
}

#[test]
#[ignore = "needs tmux: run by `make test-tools`"]
fn the_live_view_shows_branches_and_servers() {
    let repo = TestRepo::new();
    let id = crate::neighbours::processes::own_id(&repo, "ada");
    let ada = repo.agent(&id);
    ada.sh("maestro branch total").passed();
    let server = crate::neighbours::processes::Server::start(&repo, &id, &repo.root, "server");

    let terminal = Terminal::open(&repo, "maestro status --watch");

    terminal.wait_for(&["on total", &format!("serves :{}", server.port)]);
}

#[test]
#[ignore = "needs tmux: run by `make test-tools`"]
fn from_the_live_view_the_user_allows_sends_undoes_and_discards() {
    let repo = TestRepo::new();
    let ada = repo.agent("ada");
    let bo = repo.agent("bo");
    ada.edit("notes.txt", "one", "first turn").passed();
    ada.prompt("yes");
    ada.edit("notes.txt", "three", "second turn").passed();
    ada.write("draft.txt", "ada\n").passed();
    bo.write("draft.txt", "bo\n").denied(&[]);
    let terminal = Terminal::open(&repo, "maestro status --watch");
    let press = |keys: &str, shown: &str| {
        terminal.tmux(&format!("send-keys {keys}"));
        terminal.wait_for(&[shown]);
    };
    terminal.wait_for(&["Waiting refusals", "1  a2"]);

    press("1", "Let a2 make this call all the same");
    press("y", "a2 may repeat exactly that call");
    assert_eq!(
        repo.maestro(&["allow"]).success(),
        "No refusal is waiting.\n"
    );

    press("Space Down s '--quit' Space 'q'", "To a1: --quit q_");
    press("Enter", "any key to go on");
    ada.poll().notified(&["> --quit q"]);

    press("Space d", "Discard all of a1's uncommitted lines");
    press("n u", "Take back a1's last turn");
    assert_eq!(
        repo.read("notes.txt"),
        "first turn\ntwo\nsecond turn\nfour\nfive\n"
    );
    press("y", "Took back a1's changes");
    assert_eq!(
        repo.read("notes.txt"),
        "first turn\ntwo\nthree\nfour\nfive\n"
    );

    press("Space d y", "Discarded a1's lines in notes.txt");
    assert_eq!(repo.git_status(), "");
}

#[test]
#[ignore = "needs tmux: run by `make test-tools`"]
fn the_live_view_ends_with_its_terminal() {
    let repo = TestRepo::new();
    let _ada = repo.agent("ada");
    let terminal = Terminal::open(&repo, "exec maestro status --watch");
    terminal.wait_for(&["Needs you"]);
    let pid = terminal.tmux("display -p '#{pane_pid}'");
    let view = ProcessId::of(pid.trim().parse().unwrap());

    drop(terminal);

    wait_until("the view to end", || !view.is_running());
}

#[test]
#[ignore = "needs tmux: run by `make test-tools`"]
fn a_message_wakes_an_idle_interactive_claude() {
    let repo = TestRepo::new();
    let model = connect(&repo);
    let past_first_start = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": { "approved": ["dummy-key"] },
        "projects": { repo.root.to_str().unwrap(): { "hasTrustDialogAccepted": true } },
    });
    repo.write_home(".claude.json", past_first_start.to_string());
    model.script("the job", [say("resting now"), say("awake again")]);

    repo.set_env("PLUGIN", plugins().join("maestro-worker").display());
    let command = r#"claude 'the job' --permission-mode default --plugin-dir "$PLUGIN""#;
    let terminal = Terminal::open(&repo, command);
    terminal.wait_for(&["resting now"]);
    wait_until("it to be idle", || {
        repo.sh("maestro status").contains("idle")
    });

    repo.maestro(&["send", "a1", "are you there"]).success();

    terminal.wait_for(&["awake again"]);
    assert_contains(&model.seen("the job"), &["> are you there"]);
}

#[test]
#[ignore = "needs tmux: run by `make test-tools`"]
fn waiting_for_a_run_shows_a_bar_for_each_worker() {
    let repo = TestRepo::new();
    repo.fake_program(
        "claude",
        "maestro progress 50 testing >&2; until [ -e ~/go ] || [ ! -d ~ ]; do sleep 0.05; done",
    );
    repo.start_run(json!([{ "id": "W1", "prompt": "x" }]), &[]);

    let terminal = Terminal::open(&repo, "maestro run wait R1; cat");
    terminal.wait_for(&["████████████░░░░░░░░░░░░ W1 50% testing"]);

    repo.write_home("go", "");
    terminal.wait_for(&["R1 is done"]);
}

impl Terminal<'_> {
    /// Types a line into a host's prompt.
    fn submit(&self, line: &str) {
        self.tmux(&format!("send-keys -l {}", text::quote(line)));
        self.wait_for(&[line]);
        self.tmux("send-keys Enter");
    }
}

#[test]
#[ignore = "needs tmux: run by `make test-tools`"]
fn pi_asks_the_user_and_refuses_by_default() {
    let team = Team::new(&[Host::Pi]);
    let Team { repo, model } = &team;
    repo.write("draft.txt", "a person's draft\n");
    model.script("the job", [shell("git clean -fd"), say("I was told no")]);
    let terminal = Terminal::open(repo, "pi --model mock/mock 'the job'");

    terminal.wait_for(&["Refuse", "Allow"]);
    assert_contains(
        &repo.maestro(&["status"]).success(),
        &["you: permission for bash"],
    );
    terminal.tmux("send-keys Enter");

    terminal.wait_for(&["I was told no"]);
    assert_contains(&model.seen("the job"), &["The user has declined"]);
    assert_eq!(repo.git_status(), "?? draft.txt\n");
}

#[test]
#[ignore = "needs tmux: run by `make test-tools`"]
fn copilot_keeps_its_work_through_a_clear_and_asks_the_user() {
    let team = Team::new(&[Host::Copilot]);
    let Team { repo, model } = &team;
    repo.write("draft.txt", "a person's draft\n");
    repo.write_home(
        ".copilot/config.json",
        json!({ "trustedFolders": [repo.root] }).to_string(),
    );
    repo.set_env(
        "XDG_CACHE_HOME",
        hosts_dir().with_file_name("cache").display(),
    );
    model.script(
        "first job",
        [edit("notes.txt", "one", "1"), say("edited now")],
    );
    model.script(
        "second job",
        [shell("maestro commit -m kept"), shell("git clean -fd")],
    );
    let terminal = Terminal::open(repo, "copilot --allow-all-tools -i 'first job'");
    terminal.wait_for(&["edited now"]);
    wait_until("it to be idle", || {
        repo.sh("maestro status").contains("idle")
    });

    terminal.submit("/clear");
    wait_until("the session to end", || !repo.journal("end").is_empty());
    terminal.submit("second job");

    terminal.wait_for(&["Do you want to allow this tool call", "draft.txt"]);
    assert_eq!(
        repo.git(&["show", "--name-only", "--format=%s"]),
        "kept\n\nnotes.txt\n"
    );
}
