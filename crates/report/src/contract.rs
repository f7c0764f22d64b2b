//! The requests for each kind of news. The base contract's form goes first, and a validation error
//! marks the server as one of today's, which gets the strict form from then on.

use maestro_core::{News, Report, Reporting, Role};
use serde_json::{Value, json};

use crate::client::{Client, Reply, escape};

/// The base contract's request, if it has one for this news that a strict server would refuse.
fn base(report: &Report, session: &Reporting) -> Option<(&'static str, String, Value)> {
    let time = report.time.rfc3339();
    match &report.news {
        News::Start {
            project,
            tasks,
            role,
            model,
            manifest,
        } => {
            let mut body = json!({ "id": session.session, "projectId": project, "taskIds": tasks, "role": role, "status": "running", "model": model, "startedAt": time, "manifest": manifest });
            body.as_object_mut()?.retain(|_, value| !value.is_null());
            Some(("POST", String::new(), body))
        }
        News::End { failed, code } => Some((
            "PATCH",
            own_path(session),
            json!({ "status": status(*failed), "exitCode": code, "completedAt": time }),
        )),
        News::File(_) | News::NeedsInput { .. } | News::Working => None,
    }
}

fn status(failed: bool) -> &'static str {
    if failed { "failed" } else { "completed" }
}

fn own_path(session: &Reporting) -> String {
    format!(
        "/{}",
        escape(session.alias.as_ref().unwrap_or(&session.session))
    )
}

/// Sends one report, and notes in `session` what that teaches about the server.
pub(crate) fn deliver(client: &Client, session: &mut Reporting, report: &Report) -> Reply {
    if let Some((method, path, body)) = base(report, session).filter(|_| !session.strict) {
        match client.request(session, method, &path, &body) {
            Reply::Invalid => session.strict = true,
            reply => return reply,
        }
    }
    let (path, time) = (own_path(session), report.time.0);
    let patch = |body: Value| client.request(session, "PATCH", &path, &body);
    match &report.news {
        News::File(file) => {
            let event = json!({ "type": "file_modified", "data": { "file": file, "timestamp": report.time.rfc3339() } });
            match client.request(session, "POST", &format!("{path}/events"), &event) {
                // The base contract names no route for it.
                Reply::NotFound if !session.strict => Reply::Accepted(None),
                reply => reply,
            }
        }
        _ if !session.strict => Reply::Accepted(None),
        News::Start {
            project,
            tasks,
            role,
            model,
            ..
        } => {
            match (patch(json!({ "status": "working" })), project) {
                // The server did not spawn this session, and picks the id itself.
                (Reply::NotFound, Some(project)) => {
                    let mode = if *role == Role::Worker {
                        "worker"
                    } else {
                        "coordinator"
                    };
                    let body = json!({ "projectId": project, "taskIds": tasks, "name": session.session, "status": "working", "metadata": { "mode": mode, "model": model } });
                    let reply = client.request(session, "POST", "", &body);
                    if let Reply::Accepted(id) = &reply {
                        session.alias.clone_from(id);
                    }
                    reply
                }
                (reply, _) => reply,
            }
        }
        News::NeedsInput { message, source } => patch(json!({
            "needsInput": { "active": true, "message": message, "since": time, "source": source },
            "timeline": [{ "id": format!("needs-input-{time}"), "type": "needs_input", "timestamp": time, "message": message }],
        })),
        News::Working => patch(json!({ "status": "working", "needsInput": { "active": false } })),
        News::End { failed, code: 0 } => patch(json!({ "status": status(*failed) })),
        News::End { failed, code } => patch(json!({
            "status": status(*failed),
            "timeline": [{ "id": format!("stopped-{time}"), "type": "session_stopped", "timestamp": time, "metadata": { "exitCode": code } }],
        })),
    }
}
