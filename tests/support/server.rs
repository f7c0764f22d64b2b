//! Maestro servers on loopback: one that keeps the base contract, and one that is strict.

use std::collections::{HashMap, VecDeque};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::http::{self, Request, Response};
use super::{TestRepo, wait_until};

#[derive(Clone, Copy)]
pub enum Contract {
    Base,
    /// It refuses unknown fields, and gives a new session its id.
    Strict,
}

/// What the server does with one request, in place of its real answer.
#[derive(Clone, Copy)]
pub enum Failure {
    Hang,
    Status(u16),
}

#[derive(Clone)]
pub struct Server {
    pub url: String,
    contract: Contract,
    accepted: Arc<Mutex<Vec<Request>>>,
    failures: Arc<Mutex<VecDeque<Failure>>>,
    /// What its rules say of the next event with each name.
    rules: Arc<Mutex<HashMap<String, Value>>>,
    dispatched: Arc<Mutex<Vec<Request>>>,
}

/// Makes the repository's sessions report to `url`, under the id `session`.
pub fn report_to(repo: &TestRepo, url: &str, session: &str) {
    repo.set_env("MAESTRO_API_URL", url);
    repo.set_env("MAESTRO_SESSION_ID", session);
    repo.set_env("MAESTRO_PROJECT_ID", "p1");
    // A request that timed out on a busy machine would be sent twice.
    repo.set_env("MAESTRO_HOOK_TIMEOUT", 60_000);
}

impl Server {
    /// Starts a base server that the repository's sessions report to, under the id `s1`.
    pub fn start(repo: &TestRepo) -> Self {
        let server = Self::serve(http::listen(), Contract::Base);
        report_to(repo, &server.url, "s1");
        server
    }

    /// Starts a strict server, which has spawned the repository's session.
    pub fn spawning(repo: &TestRepo) -> Self {
        let server = Self::serve(http::listen(), Contract::Strict);
        repo.set_env("MAESTRO_SERVER_URL", &server.url);
        repo.set_env("MAESTRO_SESSION_ID", "spawned");
        repo.set_env("MAESTRO_HOOK_TIMEOUT", 60_000);
        server
    }

    /// Gives the next dispatch of an event this reply.
    pub fn reply_once(&self, event: &str, reply: Value) {
        self.rules.lock().unwrap().insert(event.to_owned(), reply);
    }

    /// The dispatches that it has answered, in order.
    pub fn dispatched(&self) -> Vec<Request> {
        self.dispatched.lock().unwrap().clone()
    }

    fn dispatch(&self, request: Request) -> Response {
        assert_eq!(request.body["sessionId"], request.headers["x-session-id"]);
        let reply = self
            .rules
            .lock()
            .unwrap()
            .remove(request.body["event"].as_str().unwrap());
        self.dispatched.lock().unwrap().push(request);
        Response::json(200, reply.unwrap_or(json!({ "exitCode": 0, "stdout": "" })))
    }

    pub fn serve(listener: TcpListener, contract: Contract) -> Self {
        let server = Self {
            url: http::url_of(&listener),
            contract,
            accepted: Arc::default(),
            failures: Arc::default(),
            rules: Arc::default(),
            dispatched: Arc::default(),
        };

        let shared = server.clone();
        http::serve(listener, move |request| shared.respond(request));
        server
    }

    /// Makes the next requests fail, one in each of these ways.
    pub fn fail_next(&self, failures: &[Failure]) {
        self.failures.lock().unwrap().extend(failures);
    }

    /// The requests that it has accepted, in order.
    pub fn accepted(&self) -> Vec<Request> {
        self.accepted.lock().unwrap().clone()
    }

    /// One word for each accepted request: a status, a file's name or `needs-input`.
    pub fn summary(&self) -> Vec<String> {
        self.accepted().iter().map(summarise).collect()
    }

    /// Waits for as many requests as `expected` has words, and compares them with the summary.
    #[track_caller]
    pub fn expect_requests(&self, expected: &str) {
        let count = expected.split(' ').count();
        wait_until(expected, || self.accepted().len() >= count);
        assert_eq!(self.summary().join(" "), expected);
    }

    fn respond(&self, request: Request) -> Response {
        let failure = self.failures.lock().unwrap().pop_front();
        match failure {
            Some(Failure::Hang) => loop {
                std::thread::park();
            },
            Some(Failure::Status(status)) => {
                return Response {
                    status,
                    header: format!("location: {}/api/sessions/elsewhere", self.url),
                    body: "reply-secret".to_owned(),
                };
            }
            None => {}
        }

        let response = match self.contract {
            Contract::Base => base_response(&request),
            Contract::Strict if request.path == "/api/hooks/dispatch" => {
                return self.dispatch(request);
            }
            Contract::Strict if request.path == "/api/tasks/t1" => Response::json(200, json!({})),
            Contract::Strict => strict_response(&request),
        };
        if response.status < 300 {
            self.accepted.lock().unwrap().push(request);
        }
        response
    }
}

fn summarise(request: &Request) -> String {
    if let Some(status) = request.body["status"].as_str() {
        return status.to_owned();
    }
    if request.body["updateSource"] == "session" {
        return "task-session".to_owned();
    }
    match request.body["data"]["file"].as_str() {
        Some(path) => path.rsplit('/').next().unwrap().to_owned(),
        None => "needs-input".to_owned(),
    }
}

fn base_response(request: &Request) -> Response {
    let body = &request.body;
    let has_all = |keys: &[&str]| keys.iter().all(|key| !body[key].is_null());
    let is_start = has_all(&["id", "projectId", "taskIds", "role", "startedAt"])
        && body["status"] == "running";
    let is_end = has_all(&["status", "exitCode"]) && body["completedAt"].is_string();

    let status = match request.method.as_str() {
        "POST" if request.path.ends_with("/events") => 200,
        "POST" if is_start => 201,
        "PATCH" if is_end => 200,
        _ => panic!("not in the base contract: {request:?}"),
    };
    Response::json(status, json!({}))
}

/// It knows the sessions `spawned` and `given`, and gives the second id to one that is created.
fn strict_response(request: &Request) -> Response {
    const CREATE_KEYS: &str =
        "projectId taskIds taskId name agentId claudeSessionId strategy status env metadata";
    const EVENT_KEYS: &str = "type data";
    const UPDATE_KEYS: &str = "status taskIds agentId claudeSessionId humanCompletedAt \
                               archivedAt env events timeline needsInput";
    const STATUSES: &str = "spawning idle working completed failed stopped";
    let is_among = |word: &str, words: &str| words.split(' ').any(|known| known == word);

    let (_base, path) = request.path.split_once("/api/sessions").unwrap();
    let known_keys = match request.method.as_str() {
        "POST" if path.is_empty() => CREATE_KEYS,
        "POST" => EVENT_KEYS,
        _ => UPDATE_KEYS,
    };

    let body = request.body.as_object().unwrap();
    let status = request.body["status"].as_str().unwrap_or("idle");
    let has_unknown_key = body.keys().any(|key| !is_among(key, known_keys));
    if has_unknown_key || !is_among(status, STATUSES) {
        return Response::json(400, json!({ "error": true, "code": "VALIDATION_ERROR" }));
    }

    match path.split('/').nth(1) {
        None | Some("spawned" | "given") => {
            let session = json!({ "id": "given", "env": { "KEY": "reply-secret" } });
            Response::json(200, session)
        }
        Some(_) => Response::json(404, json!({ "error": true, "code": "NOT_FOUND" })),
    }
}

/// A worker's manifest, as a server writes it.
pub fn manifest() -> Value {
    json!({
        "manifestVersion": "1.0",
        "role": "worker",
        "tasks": [{
            "id": "t1",
            "title": "Café menu",
            "description": "Write the menu",
            "acceptanceCriteria": ["It lists crème brûlée"],
            "projectId": "p1",
            "createdAt": "2026-01-01T00:00:00Z",
        }],
        "session": { "model": "sonnet", "permissionMode": "acceptEdits" },
    })
}
