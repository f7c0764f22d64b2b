//! Every parser that we wrote. `FUZZ_PARSER` picks one.
#![no_main]

use std::fs;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use maestro_core::{Agent, Store};
use maestro_hosts::{Adapter, Hook, Payload, adapters};
use maestro_shell::{FileKind, FilePatch, Outline, World};

static PARSER: LazyLock<String> =
    LazyLock::new(|| std::env::var("FUZZ_PARSER").expect("FUZZ_PARSER is not set"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    match PARSER.as_str() {
        "payload" => payload(&text),
        "patch" => patch(&text),
        "shell" => shell(&text),
        "prompt" => prompt(&text),
        "journal" => journal(bytes),
        other => panic!("there is no parser `{other}`"),
    }
});

fn payload(text: &str) {
    let cwd = || PathBuf::from("/project");

    for adapter in adapters() {
        for hook in Hook::ALL {
            let Ok(payload) = Payload::parse(text.to_owned()) else {
                return;
            };
            black_box(adapter.parse_notification(payload.to_json(), cwd).is_ok());

            if let Ok(Some(event)) = adapter.parse_event(payload, hook, cwd) {
                black_box(adapter.context_use(text.as_bytes(), &event));
            }
        }
    }
}

fn patch(text: &str) {
    for file in maestro_shell::parse_patch(text).unwrap_or_default() {
        if let FilePatch::Update { chunks, .. } = file {
            black_box(maestro_shell::apply_chunks(
                &chunks,
                "a\n\n b\nfn one() {}\na",
            ));
        }
    }
}

fn shell(text: &str) {
    black_box(maestro_shell::analyse(text, Path::new("/project"), &SmallMachine).is_ok());

    if let Ok(outline) = Outline::of(text) {
        for offset in 0..text.len() {
            black_box(outline.quoting_at(offset));
        }
    }
}

fn prompt(text: &str) {
    let is_file = |name: &str| name.len() % 3 != 0;
    if let Some(plan) = maestro_user_prompt::plan_in(text, &is_file) {
        black_box(plan.ordered().is_ok());
        black_box(plan.outline());
    }

    black_box(maestro_core::text::excerpt(text, 40));
}

fn journal(bytes: &[u8]) {
    let dir = PathBuf::from(format!("store-{}", std::process::id()));
    for file in ["journal/current", "agents/a", "samples/current"] {
        let path = dir.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    let store = Store::dry(dir).unwrap();
    for entry in store.entries(9, |_| true).unwrap() {
        black_box(entry.time.rfc3339());
    }
    store.load::<Agent>("a").unwrap();
    store.fold_samples().unwrap();
}

/// A made-up machine, so that no input reaches the real one.
struct SmallMachine;

impl World for SmallMachine {
    fn variable(&self, name: &str) -> Option<String> {
        match name {
            "HOME" => Some("/home/é".to_owned()),
            _ => None,
        }
    }

    fn kind(&self, path: &Path) -> Option<FileKind> {
        match path.extension() {
            Some(_) => Some(FileKind::File),
            None => Some(FileKind::Folder),
        }
    }

    fn list(&self, folder: &Path) -> Vec<(String, FileKind)> {
        let mut entries = vec![("a b.rs".to_owned(), FileKind::File)];
        if folder.components().count() < 5 {
            entries.push(("src".to_owned(), FileKind::Folder));
        }
        entries
    }

    fn read(&self, _file: &Path) -> Option<String> {
        Some("a\nb\n\né".to_owned())
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn git_output(&self, _folder: &Path, _args: &[String]) -> Option<String> {
        Some("a.rs\n".to_owned())
    }
}
