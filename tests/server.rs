//! Reports to a Maestro server.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;

use serde_json::json;

use crate::support::server::{Server, manifest};
use crate::support::{Session, TestRepo, assert_has, http, wait_until};

#[test]
fn a_base_server_sees_one_start_and_one_end_whatever_happens_between() {
    let repo = TestRepo::new();
    let server = Server::start(&repo, false, "s/1 é");
    repo.put("../task.json", manifest().to_string());
    repo.set(
        "MAESTRO_MANIFEST_PATH",
        repo.root.join("../task.json").display(),
    );
    repo.set("MAESTRO_INCLUDE_MANIFEST", true);
    repo.set(
        "MAESTRO_API_URL",
        format!("{}/base/", server.url.replace("127.0.0.1", "localhost")),
    );
    repo.set("HTTP_PROXY", http::listen().1);
    assert_eq!(repo.maestro(&["session", "register"]).ok(), "Reported.\n");
    let ada = repo.agent("ada");
    ada.track("a.txt");
    ada.subagent("helper").stop();
    ada.stop();
    ada.start("compact");
    repo.agent("nested").end("other");
    ada.end("clear");
    let ada = ada.with(json!({ "session_id": "cleared" }));
    ada.start("clear");
    repo.maestro(&["track-file", "b.txt"]).ok();
    ada.end("other");
    assert_has(
        &repo.maestro(&["session", "complete"]).ok(),
        &["already been reported as ended"],
    );
    server.has_seen("running a.txt b.txt completed");
    let (start, end) = (server.request(0).body, server.request(3));
    assert_eq!(
        json!([
            start["id"],
            start["taskIds"],
            start["role"],
            start["model"],
            start["manifest"]
        ]),
        json!(["s/1 é", ["t1"], "worker", "sonnet", manifest()])
    );
    assert_eq!(
        (end.path.as_str(), &end.body["exitCode"]),
        ("/base/api/sessions/s%2F1%20%C3%A9", &json!(0))
    );
}

#[test]
fn todays_server_is_recognised_and_learns_when_the_agent_waits() {
    for (variable, session, path) in [
        ("MAESTRO_API_URL", "ours", "given"),
        ("MAESTRO_SERVER_URL", "spawned", "spawned"),
    ] {
        let repo = TestRepo::new();
        let server = Server::start(&repo, true, session);
        repo.set(variable, &server.url);
        repo.set("MAESTRO_AUTH_TOKEN", "the-token");
        let ada = repo.agent("ada");
        ada.track("a.txt");
        ada.stop().silent();
        ada.prompt("more").silent();
        ada.end("other").silent();
        server.has_seen("working a.txt needs-input working completed");
        let end = server.request(4);
        assert_eq!(
            (end.path.clone(), end.header("cookie")),
            (
                format!("/api/sessions/{path}"),
                Some("maestro_auth=the-token")
            )
        );
        assert_eq!(repo.sh("grep -rlE 'the-token|reply-secret' ~ || true"), "");
    }
}

#[test]
fn offline_the_hooks_are_silent_and_the_commands_say_why() {
    let repo = TestRepo::new();
    assert_has(
        &repo.maestro(&["session", "register"]).ok(),
        &["Skipped", "MAESTRO_API_URL"],
    );
    repo.set("MAESTRO_API_URL", http::listen().1);
    assert_has(
        &repo.maestro(&["track-file", "a"]).ok(),
        &["Skipped", "MAESTRO_SESSION_ID"],
    );
    Session::new(&repo, "ada").start("startup").silent();
    assert!(!repo.home.join(".local/state/maestro/store/outbox").exists());
    repo.set("MAESTRO_SESSION_ID", "s1");
    assert_has(
        &repo.maestro(&["session", "register"]).ok(),
        &["Skipped", "MAESTRO_PROJECT_ID"],
    );
    repo.set("MAESTRO_MODE", "coordinator");
    assert_has(&repo.maestro(&["track-file", "a"]).ok(), &["only workers"]);
}

#[test]
fn reports_wait_for_a_server_that_is_down_and_a_later_session_sends_them() {
    let repo = TestRepo::new();
    // Another loopback address, so that no other test is given this port meanwhile.
    let address = TcpListener::bind(if cfg!(target_os = "linux") {
        "127.0.0.2:0"
    } else {
        "127.0.0.1:0"
    })
    .unwrap()
    .local_addr()
    .unwrap();
    Server::aim(&repo, &format!("http://{address}"), "s1");
    let ada = repo.agent("ada");
    ["a", "b"].iter().for_each(|file| ada.track(file));
    ada.end("other").silent();
    wait_until("the cause", || {
        repo.maestro(&["status"]).ok().contains("refused")
    });
    assert_has(
        &repo.maestro(&["doctor"]).stdout,
        &["4 reports of session s1 waiting"],
    );
    repo.kill_background_jobs();
    let server = Server::on((TcpListener::bind(address).unwrap(), String::new()), false);
    repo.set("MAESTRO_SESSION_ID", "");
    repo.agent("later");
    server.has_seen("running a b completed");
}

#[test]
fn passing_failures_are_retried_and_other_refusals_are_dropped() {
    let repo = TestRepo::new();
    let server = Server::start(&repo, false, "s1");
    repo.set("MAESTRO_HOOK_TIMEOUT", 500);
    server.mishaps.lock().unwrap().extend([0, 503, 429]);
    let ada = repo.agent("ada");
    ada.track("a");
    server.has_seen("running a");
    server.mishaps.lock().unwrap().extend([422, 307]);
    ["b", "c", "d"].iter().for_each(|file| ada.track(file));
    server.has_seen("running a d");
    let log = repo.maestro(&["log"]).ok();
    assert_has(&log, &["answered 422", "redirects are not followed"]);
    assert!(!log.contains("reply-secret"));
}

#[test]
fn a_full_outbox_takes_only_the_end() {
    let repo = TestRepo::new();
    let server = Server::start(&repo, false, "s1");
    server.mishaps.lock().unwrap().push_back(0);
    repo.set("MAESTRO_HOOK_TIMEOUT", 30_000);
    let long = "a/".repeat(50_000);
    let said: Vec<String> = (0..13)
        .map(|_| repo.maestro(&["track-file", &long]).ok())
        .collect();
    assert_eq!(
        (said[10].as_str(), said[12].as_str()),
        ("Queued.\n", "Skipped: the outbox is full.\n")
    );
    assert_has(&repo.maestro(&["session", "complete"]).ok(), &["Queued"]);
    repo.kill_background_jobs();
}

#[test]
fn https_is_verified_against_the_systems_roots() {
    use rustls::pki_types::pem::PemObject;
    let repo = TestRepo::new();
    repo.sh("cd ~; new='openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -days 2'
        $new -subj /CN=root -keyout root.key -out root.pem
        $new -subj /CN=leaf -keyout leaf.key -out leaf.pem -CA root.pem -CAkey root.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE");
    let (certificate, key) = (
        PemObject::from_pem_file(repo.home.join("leaf.pem")).unwrap(),
        PemObject::from_pem_file(repo.home.join("leaf.key")).unwrap(),
    );
    #[expect(deprecated, reason = "it picks the one provider that is built in")]
    let config = Arc::new(
        rustls::ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key)
            .unwrap(),
    );
    let (listener, url) = http::listen();
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let mut tls = rustls::StreamOwned::new(
                rustls::ServerConnection::new(Arc::clone(&config)).unwrap(),
                socket,
            );
            if tls.read(&mut [0; 4096]).is_ok()
                && tls
                    .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")
                    .is_ok()
            {
                drop(tls.read_to_end(&mut Vec::new()));
            }
        }
    });
    Server::aim(
        &repo,
        &url.replace("http://127.0.0.1", "https://localhost"),
        "untrusted",
    );
    assert_has(
        &repo.maestro(&["session", "register"]).ok(),
        &["tried again", "certificate"],
    );
    repo.kill_background_jobs();
    if cfg!(target_os = "linux") {
        repo.set("MAESTRO_SESSION_ID", "trusted");
        repo.set("SSL_CERT_FILE", repo.home.join("root.pem").display());
        assert_eq!(repo.maestro(&["session", "register"]).ok(), "Reported.\n");
    }
}

#[test]
fn a_refused_token_can_be_put_right_and_a_killed_session_is_reported_by_a_later_one() {
    let repo = TestRepo::new();
    let server = Server::start(&repo, false, "s1");
    server.mishaps.lock().unwrap().push_back(401);
    assert_has(
        &repo.maestro(&["session", "register"]).ok(),
        &["Not reported", "MAESTRO_AUTH_TOKEN"],
    );
    let ada = repo.agent("ada");
    server.has_seen("running");
    ada.kill();
    repo.set("MAESTRO_SESSION_ID", "");
    repo.agent("later");
    server.has_seen("running failed");
}

#[test]
fn a_name_goes_through_the_systems_resolver_and_a_manifests_secrets_stay_here() {
    let repo = TestRepo::new();
    let server = Server::start(&repo, false, "s1");
    // No address to us, but loopback to the resolver, with no network.
    repo.set("MAESTRO_API_URL", server.url.replace("127.0.0.1", "127.1"));
    repo.put(
        "task.json",
        json!({ "env": { "DB_PASSWORD": "hunter" }, "note": "add api_key: String" }).to_string(),
    );
    repo.set("MAESTRO_MANIFEST_PATH", "task.json");
    repo.set("MAESTRO_INCLUDE_MANIFEST", true);
    repo.maestro(&["session", "register"]).ok();
    server.has_seen("running");
    assert_eq!(
        server.request(0).body["manifest"],
        json!({ "env": { "DB_PASSWORD": "[masked]" }, "note": "add api_key: String" })
    );
}
