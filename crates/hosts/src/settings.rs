//! Reading and editing a `settings.json` in Claude Code's format. An edit keeps the rest of the
//! text as it is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use maestro_core::text;
use serde_json::{Value, json};

use crate::install::{read_verbatim, rewrite};
use crate::plugin::{MARKETPLACE, plugin_id};

/// Parses settings. An empty file has none, and `None` is anything but a JSON object.
pub(crate) fn parse(source: &str) -> Option<Value> {
    let source = text::from_bytes(source.as_bytes()).ok()?;
    if source.trim().is_empty() {
        return Some(json!({}));
    }
    serde_json::from_str(&source).ok().filter(Value::is_object)
}

/// Like [`parse`], for a host that allows comments.
pub(crate) fn parse_with_comments(source: &str) -> Option<Value> {
    let source = text::from_bytes(source.as_bytes()).ok()?;
    let document = CstRootNode::parse(&source, &ParseOptions::default()).ok()?;
    Some(document.to_serde_value().unwrap_or(json!({}))).filter(Value::is_object)
}

/// Passes a file's text through `change`.
pub(crate) fn edit_file(file: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
    let source = read_verbatim(file)?.unwrap_or_default();
    let edited =
        change(&source).with_context(|| format!("cannot edit {}; correct it", text::path(file)))?;
    rewrite(file, &edited)
}

/// Describes a setting in one of the files that keeps our hooks from running.
pub(crate) fn find_disabling_setting(files: &[PathBuf]) -> Option<String> {
    for file in files {
        let Ok(Some(source)) = read_verbatim(file) else {
            continue;
        };
        let Some(settings) = parse_with_comments(&source) else {
            continue;
        };
        if settings["disableAllHooks"] == true {
            return Some(format!("{} sets disableAllHooks", text::path(file)));
        }
        if settings["enabledPlugins"][plugin_id()] == false {
            return Some(format!("{} disables the plugin", text::path(file)));
        }
    }
    None
}

/// Adds our marketplace, which lies in the folder `plugins`, and enables our plugin.
pub(crate) fn with_ours(source: &str, plugins: &Path) -> Result<String> {
    let object = |key: &str, value| (key.to_owned(), CstInputValue::Object(value));
    let string = |key: &str, value: &str| (key.to_owned(), CstInputValue::from(value));
    let place = vec![
        string("source", "directory"),
        string("path", &plugins.to_string_lossy()),
    ];
    let marketplace = CstInputValue::Object(vec![object("source", place)]);

    edit(source, |settings| {
        for (name, key, value) in [
            ("extraKnownMarketplaces", MARKETPLACE, marketplace),
            ("enabledPlugins", &plugin_id(), CstInputValue::Bool(true)),
        ] {
            let table = settings
                .object_value_or_create(name)
                .with_context(|| format!("`{name}` is not an object"))?;
            remove_key(&table, key);
            table.append(key, value);
        }
        Ok(())
    })
}

/// Adds rules to `permissions.allow`.
pub(crate) fn with_allow_rules(source: &str, rules: &[String]) -> Result<String> {
    edit(source, |settings| {
        let permissions = settings
            .object_value_or_create("permissions")
            .context("`permissions` is not an object")?;
        let allowed = permissions.array_value_or_set("allow");
        for rule in rules {
            allowed.append(CstInputValue::String(rule.clone()));
        }
        Ok(())
    })
}

/// Takes out our plugin and our marketplace, and whatever that leaves empty.
pub(crate) fn without_plugin(source: &str) -> Result<String> {
    edit(source, |settings| {
        for (table, key) in [
            ("enabledPlugins", plugin_id().as_str()),
            ("extraKnownMarketplaces", MARKETPLACE),
        ] {
            if let Some(table) = settings.object_value(table) {
                remove_key(&table, key);
            }
            remove_if_empty(settings, table);
        }

        Ok(())
    })
}

/// Like [`without_plugin`], and takes out these allow rules too.
pub(crate) fn without_ours(source: &str, rules: &[String]) -> Result<String> {
    edit(&without_plugin(source)?, |settings| {
        if let Some(permissions) = settings.object_value("permissions") {
            remove_rules(&permissions, rules);
            remove_if_empty(&permissions, "allow");
        }
        remove_if_empty(settings, "permissions");
        Ok(())
    })
}

/// Takes out one setting.
pub(crate) fn without_key(source: &str, key: &str) -> Result<String> {
    edit(source, |settings| {
        remove_key(settings, key);
        Ok(())
    })
}

fn edit(source: &str, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let source = text::from_bytes(source.as_bytes()).map_err(anyhow::Error::msg)?;
    let document = CstRootNode::parse(&source, &ParseOptions::default())?;
    change(&document.object_value_or_set())?;
    Ok(document.to_string())
}

fn remove_rules(permissions: &CstObject, rules: &[String]) {
    let Some(allowed) = permissions.array_value("allow") else {
        return;
    };
    for element in allowed.elements() {
        if let Some(literal) = element.as_string_lit()
            && literal
                .decoded_value()
                .is_ok_and(|rule| rules.contains(&rule))
        {
            element.remove();
        }
    }
}

fn remove_key(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key) {
        property.remove();
    }
}

fn remove_if_empty(object: &CstObject, key: &str) {
    let is_empty_table = object
        .object_value(key)
        .is_some_and(|table| table.properties().is_empty());
    let is_empty_list = object
        .array_value(key)
        .is_some_and(|list| list.elements().is_empty());
    if is_empty_table || is_empty_list {
        remove_key(object, key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SETTINGS: &str = "{\n\t\"theme\": \"dark\",\n\t\"permissions\": {\n\t\t\"deny\": [],\
                            \n\t\t\"allow\": [\"Read\"]\n\t},\
                            \n\t\"env\": {\"Z\": 1.50, \"A\": 2}\n}\n";

    #[test]
    fn adding_a_rule_keeps_the_order_and_layout_of_the_rest() {
        let edited = with_allow_rules(SETTINGS, &["Ours".to_owned()]).unwrap();

        assert_eq!(
            edited,
            SETTINGS.replace("[\"Read\"]", "[\"Read\", \"Ours\"]")
        );
    }

    #[test]
    fn taking_a_rule_out_again_gives_the_original() {
        let rules = ["Ours".to_owned()];
        let edited = with_allow_rules(SETTINGS, &rules).unwrap();

        assert_eq!(without_ours(&edited, &rules).unwrap(), SETTINGS);
    }
}
