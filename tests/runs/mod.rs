//! Parallel runs, with a script in the host's place. `hosts::runs` has the real one.

mod conducting;
mod landing;
mod planning;
mod supervising;

use crate::support::TestRepo;

/// Each worker runs its prompt as a script, and answers with what that prints.
const HOST: &str = r#"
script=$(printf '%s\n' "$2" | sed -n '1s/^Task [^:]*: //p')
printf '%s' "$2" > "$MAESTRO_OUT/prompt"
gate() { touch ~/at-$MAESTRO_WORKER; until [ -e ~/$1 ] || [ ! -d ~ ]; do sleep 0.02; done; }
step() { echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Read","input":{}}]}}' >&3; }
exec 3>&1
if answer=$(eval "$script"); then error=false; else error=true; fi
echo "{\"type\":\"result\",\"is_error\":$error,\"result\":\"$answer\",\"total_cost_usd\":0.25}""#;

fn repo() -> TestRepo {
    let repo = TestRepo::new();
    repo.fake_host("claude", HOST);
    repo
}

fn reach(repo: &TestRepo, worker: &str) {
    crate::support::wait_until("the worker to reach its gate", || {
        repo.home.join(format!("at-{worker}")).exists()
    });
}
