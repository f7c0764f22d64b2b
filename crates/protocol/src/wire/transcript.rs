//! How full a host's transcript says that the context window is.

use serde_json::Value;

/// Tokens in use, and the window's size. Codex's transcript has both; Claude Code's payloads have the size.
pub(crate) fn context_use(tail: &[u8], window: Option<u64>) -> Option<(u64, u64)> {
    let starts = memchr::memrchr_iter(b'\n', tail)
        .map(|at| at + 1)
        .chain([0]);
    let mut end = tail.len();
    let lines = starts.map(|start| &tail[start..std::mem::replace(&mut end, start)]);
    lines
        .filter(|line| memchr::memmem::find(line, b"usage\"").is_some())
        .take(20)
        .find_map(|line| {
            let line: Value = serde_json::from_slice(line).ok()?;
            if let Some(info) = line["payload"].get("info") {
                return Some((
                    info["last_token_usage"]["total_tokens"].as_u64()?,
                    info["model_context_window"].as_u64()?,
                ));
            }
            let usage = line["message"]
                .get("usage")
                .filter(|_| line["type"] == "assistant" && line["isSidechain"] != true)?;
            let parts = [
                "input_tokens",
                "cache_creation_input_tokens",
                "cache_read_input_tokens",
            ];
            Some((
                parts
                    .iter()
                    .filter_map(|part| usage[part].as_u64())
                    .fold(0, u64::saturating_add),
                window?,
            ))
            .filter(|(used, _)| *used > 0)
        })
}
