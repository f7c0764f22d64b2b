//! A small HTTP server on loopback, for playing a model or a Maestro server.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// The names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct Response {
    pub status: u16,
    /// One whole header line.
    pub header: String,
    pub body: String,
}

impl Response {
    pub fn json(status: u16, body: Value) -> Self {
        Self {
            status,
            header: "content-type: application/json".to_owned(),
            body: body.to_string(),
        }
    }
}

/// Binds a free port.
pub fn listen() -> TcpListener {
    TcpListener::bind("127.0.0.1:0").unwrap()
}

pub fn url_of(listener: &TcpListener) -> String {
    format!("http://{}", listener.local_addr().unwrap())
}

/// Answers requests for as long as the tests run.
pub fn serve(listener: TcpListener, respond: impl Fn(Request) -> Response + Send + Sync + 'static) {
    let respond = Arc::new(respond);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let respond = Arc::clone(&respond);
            thread::spawn(move || handle(&stream, &*respond));
        }
    });
}

/// Answers one request. A client that has gone is no failure: tests kill clients.
fn handle(mut stream: &TcpStream, respond: &dyn Fn(Request) -> Response) -> Option<()> {
    let Response {
        status,
        header,
        body,
    } = respond(read_request(stream)?);

    let length = body.len();
    let text = format!(
        "HTTP/1.1 {status} X\r\n{header}\r\n\
         content-length: {length}\r\nconnection: close\r\n\r\n{body}"
    );
    stream.write_all(text.as_bytes()).ok()
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines();

    let request_line = lines.next()?.ok()?;
    let mut words = request_line.split(' ');
    let method = words.next()?.to_owned();
    let path = words.next()?.to_owned();

    let mut headers = HashMap::new();
    while let Some((name, value)) = lines.next()?.ok()?.split_once(": ") {
        headers.insert(name.to_lowercase(), value.to_owned());
    }

    let length = match headers.get("content-length") {
        Some(length) => length.parse().ok()?,
        None => 0,
    };
    let mut bytes = vec![0; length];
    reader.read_exact(&mut bytes).ok()?;
    let body = serde_json::from_slice(&bytes).unwrap_or_default();

    Some(Request {
        method,
        path,
        headers,
        body,
    })
}
