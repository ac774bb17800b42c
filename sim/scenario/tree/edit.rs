//! Overrides: one new value at one dotted key, from `--set`, a sweep or the keys beside `file`.

use std::path::Path;
use std::sync::Arc;

use super::parse::parse_typed;
use super::{Data, Document, Entries, Home, Value, streams};
use crate::input::Diagnostic;
use crate::input::limits::MAX_NESTING;

/// Keys of which a table has one at most, so that setting either removes the other.
const RIVALS: [[&str; 2]; 5] = [
    ["cpu", "time"],
    ["streams", "generate"],
    ["uniform", "choice"],
    ["file", "steps"],
    ["size", "size_ratio"],
];

/// Tables whose keys are the user's names, which have no special meaning.
const NAMED: [&str; 11] = [
    "repeat",
    "sources",
    "operators",
    "sinks",
    "nodes",
    "sites",
    "links",
    "events",
    "placers",
    "on",
    "names",
];

#[derive(Clone, Debug)]
pub struct Edit {
    pub path: Vec<String>,
    pub value: Value,
}

impl Edit {
    /// Reads `KEY=VALUE`. `folder` is the scenario's.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, Diagnostic> {
        let home = Home::CommandLine(folder.into());
        let document = Arc::new(Document { name: "--set".into(), text: text.into(), home });
        let Some((key, _)) = text.split_once('=').filter(|(_, value)| !value.trim().is_empty())
        else {
            let error = Diagnostic::new("an override is KEY=VALUE, and this has no value").at(
                "--set",
                text,
                0..text.len(),
            );
            return Err(match text.ends_with('-') {
                true => error.help("put a key with `->` in quotes, or the shell takes the `>`"),
                false => error.help("write it as in --set run.duration=30s"),
            });
        };
        let value = parse_typed(&document, key.len() + 1..text.len(), 0)?;
        let value = Value { key_span: 0..key.len(), ..value };
        Ok(Self { path: split_path(key, &value)?, value })
    }

    pub fn apply(&self, root: &mut Value) -> Result<(), Diagnostic> {
        *slot(root, &self.path, &self.value)? = self.value.clone();
        Ok(())
    }
}

/// The `KEY=VALUE` that sets exactly this value. Text is in quotes only where it needs them, so that
/// a message shows it as it would be typed.
pub fn override_text(key: &str, value: &toml::Value) -> String {
    let is_plain = |text: &&str| {
        let read = Edit::parse(&format!("key={text}"), Path::new(""));
        read.is_ok_and(|edit| matches!(&edit.value.data, Data::Text(own) if **own == **text))
    };
    format!(
        "{key}={}",
        value.as_str().filter(is_plain).map_or_else(|| value.to_string(), Into::into)
    )
}

/// The parts of a dotted key. Errors point at the key of `asker`.
pub fn split_path(key: &str, asker: &Value) -> Result<Vec<String>, Diagnostic> {
    let parts = key.split('.').map(|part| part.trim().trim_matches(['"', '\'']).to_string());
    let parts: Vec<_> = parts.take(MAX_NESTING + 1).collect();
    if parts.len() > MAX_NESTING || parts.iter().any(String::is_empty) {
        let error = asker.key_error(format!("`{key}` is not a dotted key"));
        return Err(error.help("write it as in application.sources.camera.rate"));
    }
    Ok(parts)
}

/// The values in nested tables, under dotted keys. A table that is empty or a `leaf` stays whole.
pub fn flatten(table: &Value, leaf: &dyn Fn(&Value) -> bool) -> Vec<(String, Value)> {
    let mut flat = Vec::new();
    for (key, value) in table.entries() {
        // No key of the format is this long, and repeating one for each value below costs memory.
        if value.entries().next().is_none() || leaf(value) || key.len() > 1000 {
            flat.push((key.into(), value.clone()));
        } else {
            let below = flatten(value, leaf).into_iter();
            flat.extend(below.map(|(rest, value)| (format!("{key}.{rest}"), value)));
        }
    }
    flat
}

/// The key that setting `key` removes from the table at `path`.
pub fn rival(path: &[String], key: &str) -> Option<&'static str> {
    let is_named = path.last().is_some_and(|parent| NAMED.contains(&parent.as_str()));
    let pair = RIVALS.into_iter().find(|pair| !is_named && pair.contains(&key))?;
    pair.into_iter().find(|other| *other != key)
}

/// The key that a plain `value` stands for in the table at `key`: `runtime = "flink"` gives its `use`.
pub fn short_for(key: &str, value: &Value) -> Option<&'static str> {
    match key {
        "topology" | "application" | "trace" => Some("file"),
        "mobility" if !value.text().is_empty() => Some("file"),
        "pricing" | "runtime" => Some("use"),
        _ => None,
    }
}

/// Makes way for `key`.
pub fn remove_rivals(table: &mut Entries, key: &str) {
    let pairs = RIVALS.iter().filter(|pair| pair.contains(&key));
    for rival in pairs.flatten().filter(|rival| **rival != key) {
        table.shift_remove(*rival);
    }
}

/// The value at `path`. What is missing is made, as if written at the key of `asker`; the check
/// and the readers then refuse a key or a name that means nothing.
pub fn slot<'a>(
    root: &'a mut Value,
    path: &[String],
    asker: &Value,
) -> Result<&'a mut Value, Diagnostic> {
    let made = Value { implied: true, span: asker.key_span.clone(), ..asker.with_table([]) };
    let keys: Vec<&str> = path.iter().map(String::as_str).collect();
    let mut at = root;
    for (depth, &key) in keys.iter().enumerate() {
        let above = &keys[..depth];
        match above {
            // These tables hold dotted keys themselves.
            ["sweep"] | ["events", _, "set"] => {
                let dotted = keys[depth..].join(".").into();
                return Ok(at.table_mut().entry(dotted).or_insert(made));
            }
            ["application", "streams"] if at.table().is_none() => {
                at = streams::find(at, key, asker)?;
                continue;
            }
            _ => {}
        }
        if at.table().is_none() {
            let kept = above.last().and_then(|parent| short_for(parent, at));
            let replaces = matches!(key, "uniform" | "choice" | "lognormal" | "width" | "height")
                || above.last() == Some(&"join") && key == "within";
            if kept.is_none() && !replaces {
                let owner = above.join(".");
                return Err(asker
                    .key_error(format!("`{owner}` is not a table, so it has no key `{key}`"))
                    .help(format!("set `{owner}` as a whole")));
            }
            *at = made.with_table(kept.map(|key| (key, at.clone())));
        }
        let table = at.table_mut();
        if !above.last().is_some_and(|parent| NAMED.contains(parent)) {
            remove_rivals(table, key);
        }
        at = table.entry(key.into()).or_insert_with(|| match (above, key) {
            // The override changes the default objective, which is latency alone.
            ([], "objective") => made.with_table([("latency", made.with(Data::Integer(1)))]),
            _ => made.clone(),
        });
        // So does it where the table only says which latency.
        if above.is_empty()
            && key == "objective"
            && at.entries().map(|entry| entry.0).eq(["latency_of"])
        {
            at.table_mut().insert("latency".into(), made.with(Data::Integer(1)));
        }
    }
    Ok(at)
}
