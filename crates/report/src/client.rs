//! One request, and what its answer means. A reply's body can hold API keys, so none leaves here.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use maestro_core::Reporting;
use serde_json::Value;
use ureq::http::{Request, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::transport::DefaultConnector;

use crate::resolver::{SafeResolver, is_loopback};

const REPLY_LIMIT: u64 = 1 << 20;

#[derive(Debug)]
pub(crate) enum Reply {
    /// With the `id` in it, if any.
    Accepted(Option<String>),
    /// The server validates bodies, and this one is not in its form.
    Invalid,
    NotFound,
    Unauthorised(String),
    Refused(String),
    /// Worth another try: the cause, and how long the server asks us to wait.
    Later(String, Option<Duration>),
}

pub(crate) struct Client<'a> {
    pub(crate) token: Option<&'a str>,
    pub(crate) timeout: Duration,
}

/// One segment of a URL's path.
pub(crate) fn escape(text: &str) -> String {
    let is_dots = text.bytes().all(|byte| byte == b'.');
    let is_safe = |byte: u8| !is_dots && (byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte));
    text.bytes()
        .map(|byte| {
            if is_safe(byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}

impl Client<'_> {
    pub(crate) fn request(
        &self,
        session: &Reporting,
        method: &str,
        path: &str,
        body: &Value,
    ) -> Reply {
        let uri = format!("{}/api/sessions{path}", session.url)
            .parse::<Uri>()
            .ok();
        let Some(uri) = uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https"))) else {
            return Reply::Refused(
                "the server's URL is not of the form http://HOST or https://HOST".to_owned(),
            );
        };
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but links statically and builds in seconds"
        )]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = ureq::Agent::config_builder()
            .timeout_global(Some(self.timeout))
            .http_status_as_error(false)
            .max_redirects(0)
            .tls_config(tls.build());
        let config = if is_loopback(&uri) {
            config.proxy(None)
        } else {
            config
        };
        let agent =
            ureq::Agent::with_parts(config.build(), DefaultConnector::default(), SafeResolver);
        let id = escape(session.alias.as_ref().unwrap_or(&session.session));
        let mut request = Request::builder()
            .method(method)
            .uri(uri)
            .header("content-type", "application/json")
            .header("x-session-id", id);
        if let Some(token) = self.token {
            request = request.header("cookie", format!("maestro_auth={}", token.trim()));
        }
        let Ok(request) = request.body(body.to_string()) else {
            return Reply::Refused("MAESTRO_AUTH_TOKEN cannot go in a header".to_owned());
        };
        match agent.run(request) {
            Ok(response) => understand(response),
            Err(ureq::Error::Timeout(_)) => {
                Reply::Later("the server did not answer in time".to_owned(), None)
            }
            Err(ureq::Error::Protocol(_)) => {
                Reply::Later("the answer was not HTTP".to_owned(), None)
            }
            Err(error) => Reply::Later(error.to_string(), None),
        }
    }
}

fn understand(response: ureq::http::Response<ureq::Body>) -> Reply {
    let status = response.status().as_u16();
    let pause = response
        .headers()
        .get("retry-after")
        .and_then(|value| value.to_str().ok()?.parse().ok())
        .map(Duration::from_secs);
    let field = |name: &str| {
        let body: Value = serde_json::from_reader(std::io::BufReader::new(
            response.into_body().into_reader().take(REPLY_LIMIT),
        ))
        .ok()?;
        body[name].as_str().map(str::to_owned)
    };
    let answered = format!("the server answered {status}");
    match status {
        200..300 => Reply::Accepted(field("id")),
        400 if field("code").as_deref() == Some("VALIDATION_ERROR") => Reply::Invalid,
        404 => Reply::NotFound,
        408 | 429 | 500.. => Reply::Later(answered, pause),
        300..400 => Reply::Refused(format!(
            "{answered}, and redirects are not followed; set the final URL"
        )),
        401 | 403 => Reply::Unauthorised(format!("{answered}; check MAESTRO_AUTH_TOKEN")),
        _ => Reply::Refused(answered),
    }
}
