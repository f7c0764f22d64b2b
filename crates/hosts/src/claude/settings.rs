//! Reading and editing Claude Code's `settings.json`. An edit keeps the rest of the text as it is.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use maestro_core::text;
use serde_json::{Value, json};

use crate::plugin::{MARKETPLACE, plugin_id};

/// Parses settings. An empty file has none, and `None` is anything but a JSON object.
pub(super) fn parse(source: &str) -> Option<Value> {
    let source = text::from_bytes(source.as_bytes()).ok()?;
    if source.trim().is_empty() {
        return Some(json!({}));
    }
    serde_json::from_str(&source).ok().filter(Value::is_object)
}

/// Adds rules to `permissions.allow`.
pub(super) fn with_allow_rules(source: &str, rules: &[String]) -> Result<String> {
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

/// Takes out our plugin, our marketplace and these allow rules, and whatever that leaves empty.
pub(super) fn without_ours(source: &str, rules: &[String]) -> Result<String> {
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

        if let Some(permissions) = settings.object_value("permissions") {
            remove_rules(&permissions, rules);
            remove_if_empty(&permissions, "allow");
        }
        remove_if_empty(settings, "permissions");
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
