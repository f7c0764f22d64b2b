//! `maestro config`, which needs no store.

use anyhow::Result;
use maestro_core::{Checkout, Config, Env, text};
use serde_json::{Map, json};

use crate::caller;
use crate::ui::Format;
use crate::ui::columns::pad;
use crate::ui::style::{dim, warning};

pub(crate) fn show(format: Format) -> Result<()> {
    let checkout = Checkout::discover(&caller::current_folder()?);
    let config = Config::load(&checkout, &Env::capture(), None);
    let source_of = |key: &str| config.sources.get(key).map_or("default", String::as_str);
    let problems: Vec<String> = config.problems.iter().map(ToString::to_string).collect();

    if format.json {
        let mut settings = Map::new();
        for (key, value) in config.values() {
            let setting = json!({ "value": value, "source": source_of(&key) });
            settings.insert(key, setting);
        }
        say!(
            "{:#}",
            json!({ "settings": settings, "problems": problems })
        );
        return Ok(());
    }

    for (key, value) in config.values() {
        let setting = if value.is_null() {
            format!("{key} is unset")
        } else {
            format!("{key} = {value}")
        };
        let source = dim(format!("# {}", text::plain(source_of(&key))));
        say!("{} {source}", pad(&text::plain(&setting), 54));
    }
    for problem in problems {
        say!("{} {problem}", warning("warning:"));
    }
    Ok(())
}
