//! Every parser that we wrote. `FUZZ_PARSER` picks one.
#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use maestro_core::{Agent, Store};
use maestro_shell::{FileKind, FilePatch, World};

/// A small machine, so that no input reaches the real one.
struct Nowhere;

impl World for Nowhere {
    fn variable(&self, name: &str) -> Option<String> {
        (name == "HOME").then(|| "/home/é".to_owned())
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        Some(if path.extension().is_some() { FileKind::File } else { FileKind::Folder })
    }

    fn list(&self, folder: &Path) -> Vec<(String, FileKind)> {
        let below = (folder.components().count() < 5).then(|| ("src".to_owned(), FileKind::Folder));
        [("a b.rs".to_owned(), FileKind::File)].into_iter().chain(below).collect()
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn git_output(&self, _: &Path, _: &[String]) -> Option<String> {
        Some("a.rs\n".to_owned())
    }
}

static PARSER: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_PARSER").expect("FUZZ_PARSER is not set"));

fn journal(bytes: &[u8]) {
    let dir = PathBuf::from(format!("store-{}", std::process::id()));
    for file in ["journal/current", "agents/a", "samples/current"] {
        std::fs::create_dir_all(dir.join(file).parent().unwrap()).unwrap();
        std::fs::write(dir.join(file), bytes).unwrap();
    }
    let store = Store::dry(dir).unwrap();
    store.entries(9, |_| true).unwrap().iter().for_each(|entry| drop(entry.time.rfc3339()));
    store.load::<Agent>("a").unwrap();
    store.totals().unwrap();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    match PARSER.as_str() {
        "payload" => maestro_protocol::fuzz_payload(&text),
        "patch" => {
            for file in maestro_shell::parse_patch(&text).unwrap_or_default() {
                if let FilePatch::Update { chunks, .. } = file {
                    maestro_shell::apply_chunks(&chunks, "a\n\n b\nfn one() {}\na");
                }
            }
        }
        "shell" => {
            drop(maestro_shell::analyse(&text, Path::new("/project"), &Nowhere));
            assert!(maestro_shell::quoting(&text).len() >= text.len());
        }
        "prompt" => {
            drop(maestro_user_prompt::plan_in(&text, &|name| name.len() % 3 != 0).map(|plan| (plan.ordered().is_ok(), plan.outline())));
            drop(maestro_core::text::excerpt(&text, 40));
        }
        _ => journal(bytes),
    }
});
