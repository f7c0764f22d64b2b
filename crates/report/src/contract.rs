//! The requests for each kind of report.
//!
//! The base contract's form goes first. A validation error marks the server as a strict one, which
//! gets the strict form from then on.

use maestro_core::{Report, ReportKind, ReportedSession, Role};
use serde_json::{Value, json};
use ureq::http::Method;

use crate::client::{Client, Reply, escaped, escaped_id};

/// For a report that the server has no use for.
const NOTHING_TO_SEND: Reply = Reply::Accepted { id: None };

/// Sends one report, and notes in `session` what that teaches about the server.
pub(crate) fn deliver(client: &Client, session: &mut ReportedSession, report: &Report) -> Reply {
    // Both kinds of server take the same request for a file.
    if let ReportKind::File(file) = &report.news {
        return send_file(client, session, report, file);
    }

    if !session.strict {
        match send_base_form(client, session, report) {
            Reply::Invalid => session.strict = true,
            reply => return reply,
        }
    }
    send_strict_form(client, session, report)
}

fn patch_session(client: &Client, session: &ReportedSession, body: &Value) -> Reply {
    client.request(
        session,
        Method::PATCH,
        &format!("/sessions/{}", escaped_id(session)),
        body,
    )
}

fn send_file(client: &Client, session: &ReportedSession, report: &Report, file: &str) -> Reply {
    let path = format!("/sessions/{}/events", escaped_id(session));
    let event = json!({
        "type": "file_modified",
        "data": { "file": file, "timestamp": report.time.rfc3339() },
    });
    match client.request(session, Method::POST, &path, &event) {
        // The base contract names no route for it.
        Reply::NotFound if !session.strict => NOTHING_TO_SEND,
        reply => reply,
    }
}

fn send_base_form(client: &Client, session: &ReportedSession, report: &Report) -> Reply {
    let time = report.time.rfc3339();
    match &report.news {
        ReportKind::Start {
            project,
            tasks,
            role,
            model,
            manifest,
        } => {
            let mut body = json!({
                "id": session.session,
                "projectId": project,
                "taskIds": tasks,
                "role": role,
                "status": "running",
                "model": model,
                "startedAt": time,
                "manifest": manifest,
            });
            if let Some(fields) = body.as_object_mut() {
                fields.retain(|_, value| !value.is_null());
            }
            client.request(session, Method::POST, "/sessions", &body)
        }
        ReportKind::End { failed, code } => {
            let status = if *failed { "failed" } else { "completed" };
            let body = json!({ "status": status, "exitCode": code, "completedAt": time });
            patch_session(client, session, &body)
        }
        ReportKind::File(_)
        | ReportKind::TaskStarted(_)
        | ReportKind::NeedsInput { .. }
        | ReportKind::Working => NOTHING_TO_SEND,
    }
}

fn send_strict_form(client: &Client, session: &mut ReportedSession, report: &Report) -> Reply {
    let time = report.time.0;
    let body = match &report.news {
        ReportKind::Start { .. } => return start_on_strict_server(client, session, &report.news),
        ReportKind::File(_) => return NOTHING_TO_SEND,
        ReportKind::TaskStarted(task) => return start_task(client, session, task),
        ReportKind::NeedsInput { message, source } => json!({
            "needsInput": { "active": true, "message": message, "since": time, "source": source },
            "timeline": [{
                "id": format!("needs-input-{time}"),
                "type": "needs_input",
                "timestamp": time,
                "message": message,
            }],
        }),
        ReportKind::Working => json!({ "status": "working", "needsInput": { "active": false } }),
        ReportKind::End { failed, code } => {
            let mut body = json!({ "status": if *failed { "failed" } else { "completed" } });
            if *code != 0 {
                body["timeline"] = json!([{
                    "id": format!("stopped-{time}"),
                    "type": "session_stopped",
                    "timestamp": time,
                    "metadata": { "exitCode": code },
                }]);
            }
            body
        }
    };
    patch_session(client, session, &body)
}

/// The server completes a task at the session's end only if it has both of these.
fn start_task(client: &Client, session: &ReportedSession, task: &str) -> Reply {
    let path = format!("/tasks/{}", escaped(task));
    let reply = client.request(
        session,
        Method::PATCH,
        &path,
        &json!({ "status": "in_progress" }),
    );
    if !matches!(reply, Reply::Accepted { .. }) {
        return reply;
    }

    let id = session.alias.as_ref().unwrap_or(&session.session);
    let body = json!({ "sessionStatus": "working", "updateSource": "session", "sessionId": id });
    client.request(session, Method::PATCH, &path, &body)
}

fn start_on_strict_server(
    client: &Client,
    session: &mut ReportedSession,
    start: &ReportKind,
) -> Reply {
    let reply = patch_session(client, session, &json!({ "status": "working" }));
    let ReportKind::Start {
        project: Some(project),
        tasks,
        role,
        model,
        ..
    } = start
    else {
        return reply;
    };
    if !matches!(reply, Reply::NotFound) {
        return reply;
    }

    // The server did not spawn this session, so it is created there, under the server's own id.
    let mode = match role {
        Role::Worker => "worker",
        Role::Orchestrator => "coordinator",
    };
    let body = json!({
        "projectId": project,
        "taskIds": tasks,
        "name": session.session,
        "status": "working",
        "metadata": { "mode": mode, "model": model },
    });
    let reply = client.request(session, Method::POST, "/sessions", &body);
    if let Reply::Accepted { id } = &reply {
        session.alias.clone_from(id);
    }
    reply
}
