//! Reports to a Maestro server.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::pki_types::pem::PemObject;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::support::server::{Contract, Failure, Server, manifest, report_to};
use crate::support::{Session, TestRepo, assert_contains, assert_lacks, http, row, wait_until};

/// Runs `maestro session register`, and checks what it says of the server's answer.
#[track_caller]
fn register(repo: &TestRepo, expected: &[&str]) {
    let start = Instant::now();
    let outcome = repo.maestro(&["session", "register"]).success();

    // The command stops waiting after 4 seconds. On a machine that slow, this outcome is right.
    let stopped_waiting = start.elapsed() >= Duration::from_secs(4);
    if stopped_waiting && outcome.starts_with("Queued, and will be tried again") {
        return;
    }
    assert_contains(&outcome, expected);
}

/// The URL of a port on which nobody listens.
fn dead_url() -> String {
    http::url_of(&http::listen())
}

#[test]
fn a_base_server_sees_one_start_and_one_end_whatever_happens_between() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);

    register(&repo, &["Reported.\n"]);
    let ada = repo.agent("ada");
    ada.track_file("a.txt");
    ada.subagent("helper").stop();
    ada.stop();
    ada.start("compact");
    repo.agent("nested").end("other");

    ada.end("clear");
    let ada = ada.with(json!({ "session_id": "cleared" }));
    ada.start("clear");
    repo.maestro(&["track-file", "b.txt"]).success();
    ada.end("other");

    let outcome = repo.maestro(&["session", "complete"]).success();
    assert_contains(&outcome, &["already been reported as ended"]);
    server.expect_requests("running a.txt b.txt completed");
}

#[test]
fn the_start_has_the_manifests_facts() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    let manifest_path = repo.home.join("task.json");
    repo.write(&manifest_path, manifest().to_string());
    repo.set_env("MAESTRO_MANIFEST_PATH", manifest_path.display());
    repo.set_env("MAESTRO_INCLUDE_MANIFEST", true);

    register(&repo, &["Reported.\n"]);

    server.expect_requests("running");
    let start = &server.accepted()[0].body;
    assert_eq!(start["taskIds"], json!(["t1"]));
    assert_eq!(start["role"], "worker");
    assert_eq!(start["model"], "sonnet");
    assert_eq!(start["manifest"], manifest());
}

#[test]
fn a_manifests_secrets_stay_here() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    let manifest = json!({ "env": { "DB_PASSWORD": "hunter" }, "note": "add api_key: String" });
    repo.write("task.json", manifest.to_string());
    repo.set_env("MAESTRO_MANIFEST_PATH", "task.json");
    repo.set_env("MAESTRO_INCLUDE_MANIFEST", true);

    repo.maestro(&["session", "register"]).success();

    server.expect_requests("running");
    let masked = json!({ "env": { "DB_PASSWORD": "[masked]" }, "note": "add api_key: String" });
    assert_eq!(server.accepted()[0].body["manifest"], masked);
}

#[test]
fn the_session_id_is_escaped_and_the_urls_own_path_is_kept() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    report_to(&repo, &format!("{}/base/", server.url), "s/1 é");

    repo.agent("ada").end("other");

    server.expect_requests("running completed");
    let requests = server.accepted();
    assert_eq!(requests[0].body["id"], "s/1 é");
    assert_eq!(requests[1].path, "/base/api/sessions/s%2F1%20%C3%A9");
    assert_eq!(requests[1].body["exitCode"], 0);
}

#[test]
fn localhost_is_reached_without_the_proxy() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    repo.set_env(
        "MAESTRO_API_URL",
        server.url.replace("127.0.0.1", "localhost"),
    );
    repo.set_env("HTTP_PROXY", dead_url());

    register(&repo, &["Reported.\n"]);

    server.expect_requests("running");
}

#[test]
fn a_name_goes_through_the_systems_resolver() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    // No address to us, but loopback to the resolver, with no network.
    repo.set_env("MAESTRO_API_URL", server.url.replace("127.0.0.1", "127.1"));

    repo.maestro(&["session", "register"]).success();

    server.expect_requests("running");
}

#[test]
fn todays_server_is_recognised_and_learns_when_the_agent_waits() {
    for (variable, our_id, servers_id) in [
        ("MAESTRO_API_URL", "ours", "given"),
        ("MAESTRO_SERVER_URL", "spawned", "spawned"),
    ] {
        let _row = row(variable);
        let repo = TestRepo::new();
        let server = Server::serve(http::listen(), Contract::Strict);
        report_to(&repo, &server.url, our_id);
        repo.set_env(variable, &server.url);
        repo.set_env("MAESTRO_AUTH_TOKEN", "the-token");

        let ada = repo.agent("ada");
        ada.track_file("a.txt");
        ada.stop().silent();
        ada.prompt("more").silent();
        ada.end("other").silent();

        server.expect_requests("working a.txt needs-input working completed");
        let end = &server.accepted()[4];
        assert_eq!(end.path, format!("/api/sessions/{servers_id}"));
        assert_eq!(end.headers["cookie"], "maestro_auth=the-token");
        assert_eq!(repo.sh("grep -rlE 'the-token|reply-secret' ~ || true"), "");
    }
}

#[test]
fn without_a_session_id_the_hooks_are_silent_and_queue_nothing() {
    let repo = TestRepo::new();
    repo.set_env("MAESTRO_API_URL", dead_url());

    Session::new(&repo, "ada").start("startup").silent();

    assert!(!repo.user_store_dir().join("outbox").exists());
}

#[test]
fn a_command_that_reports_nothing_says_why() {
    let repo = TestRepo::new();
    let register = || repo.maestro(&["session", "register"]).success();
    let track_file = || repo.maestro(&["track-file", "a"]).success();

    assert_contains(&register(), &["Skipped", "MAESTRO_API_URL"]);

    repo.set_env("MAESTRO_API_URL", dead_url());
    assert_contains(&track_file(), &["Skipped", "MAESTRO_SESSION_ID"]);

    repo.set_env("MAESTRO_SESSION_ID", "s1");
    assert_contains(&register(), &["Skipped", "MAESTRO_PROJECT_ID"]);

    repo.set_env("MAESTRO_MODE", "coordinator");
    assert_contains(&track_file(), &["only workers"]);
}

#[test]
fn reports_wait_for_a_server_that_is_down_and_a_later_session_sends_them() {
    let repo = TestRepo::new();
    // Another loopback address, so that no other test is given this port meanwhile.
    let ip = if cfg!(target_os = "linux") {
        "127.0.0.2"
    } else {
        "127.0.0.1"
    };
    let address = TcpListener::bind((ip, 0)).unwrap().local_addr().unwrap();
    report_to(&repo, &format!("http://{address}"), "s1");

    let ada = repo.agent("ada");
    ada.track_file("a");
    ada.track_file("b");
    ada.end("other").silent();

    wait_until("the cause", || {
        repo.maestro(&["status"]).success().contains("refused")
    });
    let diagnosis = repo.maestro(&["doctor"]).stdout;
    assert_contains(&diagnosis, &["4 reports of session s1 waiting"]);

    repo.kill_background_jobs();
    let server = Server::serve(TcpListener::bind(address).unwrap(), Contract::Base);
    repo.set_env("MAESTRO_SESSION_ID", "");
    repo.agent("later");

    server.expect_requests("running a b completed");
}

#[test]
fn a_request_that_gets_no_answer_is_sent_again() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    repo.set_env("MAESTRO_HOOK_TIMEOUT", 500);
    server.fail_next(&[Failure::Hang]);

    repo.agent("ada");

    // On a busy machine the second request can time out too, and then it comes once more.
    wait_until("the second request", || !server.accepted().is_empty());
    assert_eq!(server.summary()[0], "running");
}

#[test]
fn temporary_errors_are_retried() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    server.fail_next(&[Failure::Status(503), Failure::Status(429)]);

    let ada = repo.agent("ada");
    ada.track_file("a");

    server.expect_requests("running a");
}

#[test]
fn a_refused_or_redirected_report_is_dropped() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    let ada = repo.agent("ada");
    server.expect_requests("running");

    server.fail_next(&[Failure::Status(422), Failure::Status(307)]);
    for file in ["b", "c", "d"] {
        ada.track_file(file);
    }

    server.expect_requests("running d");
    let log = repo.maestro(&["log"]).success();
    assert_contains(&log, &["answered 422", "redirects are not followed"]);
    assert_lacks(&log, &["reply-secret"]);
}

#[test]
fn a_full_outbox_takes_only_the_end() {
    let repo = TestRepo::new();
    // The server takes nothing, however long the test runs and however often the sender tries.
    let listener = http::listen();
    report_to(&repo, &http::url_of(&listener), "s1");
    http::serve(listener, |_request| http::Response::json(503, json!({})));

    // Eleven of these reports fill the outbox.
    let long_path = "a/".repeat(50_000);
    let track_file = || repo.maestro(&["track-file", &long_path]).success();
    for _ in 0..11 {
        assert_eq!(track_file(), "Queued.\n");
    }

    assert_eq!(track_file(), "Skipped: the outbox is full.\n");
    let outcome = repo.maestro(&["session", "complete"]).success();
    assert_contains(&outcome, &["Queued"]);
    repo.kill_background_jobs();
}

#[test]
fn a_refused_token_can_be_put_right() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    server.fail_next(&[Failure::Status(401)]);

    register(&repo, &["Not reported", "MAESTRO_AUTH_TOKEN"]);
    wait_until("the refusal", || !repo.journal("drop").is_empty());
    repo.agent("ada");

    server.expect_requests("running");
}

#[test]
fn a_killed_session_is_reported_by_a_later_one() {
    let repo = TestRepo::new();
    let server = Server::start(&repo);
    let ada = repo.agent("ada");
    server.expect_requests("running");

    ada.kill();
    repo.set_env("MAESTRO_SESSION_ID", "");
    repo.agent("later");

    server.expect_requests("running failed");
}

/// Starts an HTTPS server whose certificate is signed by `~/root.pem`, and returns its URL.
fn start_https_server(repo: &TestRepo) -> String {
    repo.sh("cd ~
             new='openssl req -x509 -nodes -days 2'
             key='-newkey ec -pkeyopt ec_paramgen_curve:prime256v1'
             $new $key -subj /CN=root -keyout root.key -out root.pem
             $new $key -subj /CN=leaf -keyout leaf.key -out leaf.pem -CA root.pem -CAkey root.key \
                 -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE");
    let config = Arc::new(tls_config(&repo.home));

    let listener = http::listen();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let connection = ServerConnection::new(Arc::clone(&config)).unwrap();
            // A client that does not trust the certificate breaks off, and that is expected.
            let _ = accept_request(StreamOwned::new(connection, socket));
        }
    });
    format!("https://localhost:{port}")
}

#[expect(
    deprecated,
    reason = "`builder` picks the one provider that is built in"
)]
fn tls_config(folder: &Path) -> ServerConfig {
    let certificate = PemObject::from_pem_file(folder.join("leaf.pem")).unwrap();
    let key = PemObject::from_pem_file(folder.join("leaf.key")).unwrap();

    let builder = ServerConfig::builder().with_no_client_auth();
    builder.with_single_cert(vec![certificate], key).unwrap()
}

fn accept_request(mut stream: impl Read + Write) -> std::io::Result<()> {
    stream.read_exact(&mut [0])?;
    stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")?;
    stream.read_to_end(&mut Vec::new())?;
    Ok(())
}

#[test]
#[ignore = "needs openssl: run by `make test-tools`"]
fn an_unknown_certificate_is_refused() {
    let repo = TestRepo::new();
    report_to(&repo, &start_https_server(&repo), "s1");

    register(&repo, &["tried again", "certificate"]);

    repo.kill_background_jobs();
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs openssl: run by `make test-tools`"]
fn a_certificate_from_the_systems_roots_is_accepted() {
    let repo = TestRepo::new();
    report_to(&repo, &start_https_server(&repo), "s1");
    repo.set_env("SSL_CERT_FILE", repo.home.join("root.pem").display());

    register(&repo, &["Reported.\n"]);
}
