//! Maestro servers on loopback: one that keeps the base contract, and one as strict as today's.

use std::collections::VecDeque;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::http::{self, Request, Response};
use super::{TestRepo, wait_until};

#[derive(Clone, Default)]
pub struct Server {
    pub url: String,
    /// The requests that it accepted.
    pub accepted: Arc<Mutex<Vec<Request>>>,
    /// Statuses for the next requests, in place of the real answer. 0 never answers.
    pub mishaps: Arc<Mutex<VecDeque<u16>>>,
}

fn reply(status: u16, body: Value) -> Response {
    (
        status,
        "content-type: application/json".to_owned(),
        body.to_string(),
    )
}

fn base(request: &Request) -> Response {
    let has = |keys: &[&str]| keys.iter().all(|key| !request.body[key].is_null());
    match request.method.as_str() {
        "POST" if request.path.ends_with("/events") => reply(200, json!({})),
        "POST"
            if has(&["id", "projectId", "taskIds", "role", "startedAt"])
                && request.body["status"] == "running" =>
        {
            reply(201, json!({}))
        }
        "PATCH" if has(&["status", "exitCode"]) && request.body["completedAt"].is_string() => {
            reply(200, json!({}))
        }
        _ => panic!("not in the base contract: {request:?}"),
    }
}

/// It knows the sessions `spawned` and `given`, and gives the second id to one that is created.
fn strict(request: &Request) -> Response {
    let path = request.path.split_once("/api/sessions").unwrap().1;
    let keys = match (request.method.as_str(), path) {
        ("POST", "") => {
            "projectId taskIds taskId name agentId claudeSessionId strategy status env metadata"
        }
        ("POST", _) => "type data",
        _ => {
            "status taskIds agentId claudeSessionId humanCompletedAt archivedAt env events timeline needsInput"
        }
    };
    let body = request.body.as_object().unwrap();
    let status = request.body["status"].as_str().unwrap_or("idle");
    if !body
        .keys()
        .all(|key| keys.split(' ').any(|known| known == key))
        || ![
            "spawning",
            "idle",
            "working",
            "completed",
            "failed",
            "stopped",
        ]
        .contains(&status)
    {
        return reply(400, json!({ "error": true, "code": "VALIDATION_ERROR" }));
    }
    match path.split('/').nth(1) {
        None | Some("spawned" | "given") => reply(
            200,
            json!({ "id": "given", "env": { "KEY": "reply-secret" } }),
        ),
        Some(_) => reply(404, json!({ "error": true, "code": "NOT_FOUND" })),
    }
}

impl Server {
    pub fn on((listener, url): (TcpListener, String), is_strict: bool) -> Self {
        let server = Self {
            url,
            ..Self::default()
        };
        let shared = server.clone();
        http::serve(listener, move |request| {
            let mishap = shared.mishaps.lock().unwrap().pop_front();
            let response = match mishap {
                Some(0) => loop {
                    std::thread::park();
                },
                Some(status) => (
                    status,
                    format!("location: {}/api/sessions/elsewhere", shared.url),
                    "reply-secret".to_owned(),
                ),
                None if is_strict => strict(&request),
                None => base(&request),
            };
            shared
                .accepted
                .lock()
                .unwrap()
                .extend((response.0 < 300).then_some(request));
            response
        });
        server
    }

    /// A server that the repo's sessions report to, under `session`.
    pub fn start(repo: &TestRepo, is_strict: bool, session: &str) -> Self {
        let server = Self::on(http::listen(), is_strict);
        Self::aim(repo, &server.url, session);
        server
    }

    pub fn aim(repo: &TestRepo, url: &str, session: &str) {
        [
            ("API_URL", url),
            ("SESSION_ID", session),
            ("PROJECT_ID", "p1"),
        ]
        .iter()
        .for_each(|(name, value)| repo.set(&format!("MAESTRO_{name}"), value));
    }

    pub fn request(&self, index: usize) -> Request {
        self.accepted.lock().unwrap()[index].clone()
    }

    /// Waits for as many requests as `expected` has, and compares them by a word each.
    #[track_caller]
    pub fn has_seen(&self, expected: &str) {
        wait_until(expected, || {
            self.accepted.lock().unwrap().len() >= expected.split(' ').count()
        });
        let word = |request: &Request| {
            let file = request.body["data"]["file"]
                .as_str()
                .and_then(|file| file.rsplit('/').next());
            request.body["status"]
                .as_str()
                .or(file)
                .unwrap_or("needs-input")
                .to_owned()
        };
        assert_eq!(
            self.accepted
                .lock()
                .unwrap()
                .iter()
                .map(word)
                .collect::<Vec<_>>()
                .join(" "),
            expected
        );
    }
}

pub fn manifest() -> Value {
    json!({
        "manifestVersion": "1.0",
        "role": "worker",
        "tasks": [{ "id": "t1", "title": "Café menu", "description": "Write the menu", "acceptanceCriteria": ["It lists crème brûlée"], "projectId": "p1", "createdAt": "2026-01-01T00:00:00Z" }],
        "session": { "model": "sonnet", "permissionMode": "acceptEdits" },
    })
}
