//! `maestro config`, which needs no store.

use anyhow::Result;
use maestro_core::{Checkout, Config, Env, text};
use serde_json::json;

use crate::caller;
use crate::cli::Format;
use crate::ui::output::{dim, warn};

pub(crate) fn show(format: Format) -> Result<()> {
    let config = Config::load(
        &Checkout::discover(&caller::folder()?),
        &Env::capture(),
        None,
    );
    let source = |key: &str| config.sources.get(key).map_or("default", String::as_str);
    let problems: Vec<String> = config.problems.iter().map(ToString::to_string).collect();
    if format.json {
        let settings = config.values().into_iter().map(|(key, value)| {
            (
                key.clone(),
                json!({ "value": value, "source": source(&key) }),
            )
        });
        say!(
            "{:#}",
            json!({ "settings": settings.collect::<serde_json::Map<_, _>>(), "problems": problems })
        );
        return Ok(());
    }
    for (key, value) in config.values() {
        let setting = text::plain(&if value.is_null() {
            format!("{key} is unset")
        } else {
            format!("{key} = {value}")
        });
        say!(
            "{setting:<54} {}",
            dim(format!("# {}", text::plain(source(&key))))
        );
    }
    problems.iter().try_for_each(|problem| {
        say!("{} {problem}", warn("warning:"));
        Ok(())
    })
}
