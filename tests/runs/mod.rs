//! Parallel runs, with a script in the host's place. `hosts::runs` has the real one.

mod conducting;
mod landing;
mod planning;
mod supervising;

use crate::support::{TestRepo, wait_until};

/// Each worker runs its prompt as a script, and answers with what that prints. In a prompt,
/// `gate NAME` waits for the file `~/NAME`, and `step` reports one tool call.
const FAKE_HOST: &str = r#"
script=$(printf '%s\n' "$2" | sed -n '1s/^Task [^:]*: //p')
printf '%s' "$2" > "$MAESTRO_OUT/prompt"
gate() {
    touch ~/at-$MAESTRO_WORKER
    until [ -e ~/$1 ] || [ ! -d ~ ]; do sleep 0.02; done
}
step() {
    call='{"type":"tool_use","id":"1","name":"Read","input":{}}'
    echo '{"type":"assistant","message":{"content":['"$call"']}}' >&3
}
exec 3>&1
if answer=$(eval "$script"); then error=false; else error=true; fi
echo "{\"type\":\"result\",\"is_error\":$error,\"result\":\"$answer\",\"total_cost_usd\":0.25}""#;

pub fn repo_with_fake_host() -> TestRepo {
    let repo = TestRepo::new();
    repo.fake_program("claude", FAKE_HOST);
    repo
}

#[track_caller]
fn wait_until_at_gate(repo: &TestRepo, worker: &str) {
    let marker = repo.home.join(format!("at-{worker}"));
    wait_until("the worker to reach its gate", || marker.exists());
}

fn open_gate(repo: &TestRepo, name: &str) {
    repo.write_home(name, "");
}
