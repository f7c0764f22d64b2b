//! One request, and what its answer means. A session's body can hold API keys, so none leaves here.

use std::io::{BufReader, Read};
use std::sync::Arc;
use std::time::Duration;

use maestro_core::ReportedSession;
use serde_json::Value;
use ureq::Body;
use ureq::http::{Method, Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::transport::DefaultConnector;

use crate::resolver::{SafeResolver, is_loopback};

const MAX_REPLY_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub(crate) enum Reply {
    Accepted {
        /// The `id` in the answer.
        id: Option<String>,
    },
    /// The server validates bodies, and this one is not in its form.
    Invalid,
    NotFound,
    Unauthorised(String),
    Refused(String),
    /// It is worth another try.
    TryLater {
        cause: String,
        /// How long the server asks us to wait.
        retry_after: Option<Duration>,
    },
}

pub(crate) struct Client<'a> {
    pub(crate) token: Option<&'a str>,
    pub(crate) timeout: Duration,
}

/// Returns the server's id for the session, as one segment of a URL's path.
pub(crate) fn escaped_id(session: &ReportedSession) -> String {
    escaped(session.alias.as_ref().unwrap_or(&session.session))
}

/// Returns an id as one segment of a URL's path.
pub(crate) fn escaped(id: &str) -> String {
    // `.` and `..` would mean another path.
    let is_only_dots = id.bytes().all(|byte| byte == b'.');

    let mut escaped = String::new();
    for byte in id.bytes() {
        if !is_only_dots && (byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte)) {
            escaped.push(char::from(byte));
        } else {
            escaped += &format!("%{byte:02X}");
        }
    }
    escaped
}

impl Client<'_> {
    /// Sends `body` to `path` under the server's `/api`.
    pub(crate) fn request(
        &self,
        session: &ReportedSession,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Reply {
        match self.send(session, method, path, body) {
            Ok(response) => interpret(response),
            Err(failure) => failure,
        }
    }

    /// Posts a question, and returns the answer's JSON, or else why there is none.
    pub(crate) fn ask(
        &self,
        session: &ReportedSession,
        path: &str,
        body: &Value,
    ) -> Result<Value, String> {
        match self.send(session, Method::POST, path, body) {
            Ok(response) if response.status().is_success() => {
                read_json(response).ok_or_else(|| "the answer was not JSON".to_owned())
            }
            Ok(response) => Err(format!(
                "the server answered {}",
                response.status().as_u16()
            )),
            Err(Reply::TryLater { cause, .. } | Reply::Refused(cause)) => Err(cause),
            Err(other) => Err(format!("{other:?}")),
        }
    }

    fn send(
        &self,
        session: &ReportedSession,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<Response<Body>, Reply> {
        let uri = match format!("{}/api{path}", session.url).parse::<Uri>() {
            Ok(uri) if matches!(uri.scheme_str(), Some("http" | "https")) => uri,
            _ => {
                let cause = "the server's URL is not of the form http://HOST or https://HOST";
                return Err(Reply::Refused(cause.to_owned()));
            }
        };
        let agent = self.http_agent(&uri);

        let mut request = Request::builder()
            .method(method)
            .uri(uri)
            .header("content-type", "application/json")
            .header("x-session-id", escaped_id(session));
        if let Some(token) = self.token {
            request = request.header("cookie", format!("maestro_auth={}", token.trim()));
        }
        let Ok(request) = request.body(body.to_string()) else {
            return Err(Reply::Refused(
                "MAESTRO_AUTH_TOKEN cannot go in a header".to_owned(),
            ));
        };

        let cause = match agent.run(request) {
            Ok(response) => return Ok(response),
            Err(ureq::Error::Timeout(_)) => "the server did not answer in time".to_owned(),
            Err(ureq::Error::Protocol(_)) => "the answer was not HTTP".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Reply::TryLater {
            cause,
            retry_after: None,
        })
    }

    fn http_agent(&self, uri: &Uri) -> ureq::Agent {
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but is static and builds in seconds"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));

        let mut config = ureq::Agent::config_builder()
            .timeout_global(Some(self.timeout))
            .http_status_as_error(false)
            .max_redirects(0)
            .tls_config(tls.build());
        if is_loopback(uri) {
            config = config.proxy(None);
        }
        ureq::Agent::with_parts(config.build(), DefaultConnector::default(), SafeResolver)
    }
}

fn interpret(response: Response<Body>) -> Reply {
    let status = response.status().as_u16();
    let cause = format!("the server answered {status}");
    let retry_after = retry_after(&response);

    match status {
        200..300 => Reply::Accepted {
            id: read_field(response, "id"),
        },
        300..400 => Reply::Refused(format!(
            "{cause}, and redirects are not followed; set the final URL"
        )),
        400 if read_field(response, "code").as_deref() == Some("VALIDATION_ERROR") => {
            Reply::Invalid
        }
        401 | 403 => Reply::Unauthorised(format!("{cause}; check MAESTRO_AUTH_TOKEN")),
        404 => Reply::NotFound,
        408 | 429 | 500.. => Reply::TryLater { cause, retry_after },
        _ => Reply::Refused(cause),
    }
}

fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let seconds = response
        .headers()
        .get("retry-after")?
        .to_str()
        .ok()?
        .parse()
        .ok()?;
    Some(Duration::from_secs(seconds))
}

/// Returns a text field of the answer's body, if that is JSON and has it.
fn read_field(response: Response<Body>, name: &str) -> Option<String> {
    read_json(response)?[name].as_str().map(str::to_owned)
}

fn read_json(response: Response<Body>) -> Option<Value> {
    let reader = response.into_body().into_reader().take(MAX_REPLY_BYTES);
    serde_json::from_reader(BufReader::new(reader)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply_to(status: u16, body: &str) -> Reply {
        let response = Response::builder()
            .status(status)
            .header("retry-after", "7");
        interpret(response.body(Body::builder().data(body)).unwrap())
    }

    #[test]
    fn only_a_timeout_a_rate_limit_or_a_server_error_is_tried_again() {
        for (status, expected) in [
            (307, false),
            (400, false),
            (408, true),
            (422, false),
            (429, true),
            (503, true),
        ] {
            let is_retried = matches!(reply_to(status, ""), Reply::TryLater { .. });
            assert_eq!(is_retried, expected, "{status}");
        }
    }

    #[test]
    fn the_pause_that_the_server_asks_for_is_passed_on() {
        let Reply::TryLater { retry_after, .. } = reply_to(429, "") else {
            panic!("it is not tried again");
        };

        assert_eq!(retry_after, Some(Duration::from_secs(7)));
    }

    #[test]
    fn a_bad_request_shows_a_strict_server_only_by_its_code() {
        assert!(matches!(
            reply_to(400, r#"{"code":"VALIDATION_ERROR"}"#),
            Reply::Invalid
        ));
        assert!(matches!(reply_to(400, "<html>"), Reply::Refused(_)));
    }
}
