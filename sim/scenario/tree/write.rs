//! Writes a tree as TOML, in the style of the bundled files.

use std::fmt::Write;

use super::{Data, TraceData, Value};
use crate::input::quantity::join;
use crate::input::quote::{key, quoted};

/// Tables within a section whose entries each get a line.
const SPREAD: [&str; 7] = ["sources", "operators", "sinks", "nodes", "sites", "links", "defaults"];

pub fn to_toml(root: &Value) -> String {
    let mut text = String::new();
    let (sections, plain): (Vec<_>, Vec<_>) =
        root.entries().partition(|(_, v)| v.table().is_some());
    for (name, value) in plain {
        line(&mut text, &key(name), value);
    }
    for (heading, section) in sections {
        let _ = writeln!(text, "\n[{}]", key(heading));
        for (name, value) in section.entries() {
            if SPREAD.contains(&name) && value.entries().next().is_some() {
                for (entry, value) in value.entries() {
                    line(&mut text, &format!("{name}.{}", key(entry)), value);
                }
            } else {
                line(&mut text, &key(name), value);
            }
        }
    }
    text
}

fn line(text: &mut String, key: &str, value: &Value) {
    let written = inline(value);
    let _ = match value.list().filter(|_| key.len() + written.len() > 97) {
        Some(items) => {
            let items: String = items.iter().map(|item| format!("  {},\n", inline(item))).collect();
            writeln!(text, "{key} = [\n{items}]")
        }
        None => writeln!(text, "{key} = {written}"),
    };
}

/// The value on one line.
pub fn inline(value: &Value) -> String {
    let commas = |parts: Vec<String>| parts.join(", ");
    match &value.data {
        Data::Text(text) => quoted(text),
        Data::Flag(flag) => flag.to_string(),
        Data::Integer(whole) => whole.to_string(),
        Data::Real(number) => format!("{number:?}").to_lowercase(),
        Data::Quantity(number, dimension) => quoted(&join(&number.to_string(), dimension.unit())),
        Data::List(items) => format!("[{}]", commas(items.iter().map(inline).collect())),
        Data::Table(table) if table.is_empty() => "{}".into(),
        Data::Table(_) => {
            let entry = |(name, value)| format!("{} = {}", key(name), inline(value));
            format!("{{ {} }}", commas(value.entries().map(entry).collect()))
        }
        Data::Track(track) => format!("[{}]", commas(track.written().collect())),
        Data::Trace(trace, _) => {
            let step = |at: f64, value: f64, unit: &str| format!("[\"{at} s\", \"{value}{unit}\"]");
            let steps = match trace {
                TraceData::Rates(trace) => {
                    trace.steps.iter().map(|(at, rate)| step(at.0, rate.0, "/s")).collect()
                }
                TraceData::Bandwidths(trace) => {
                    trace.steps.iter().map(|(at, bits)| step(at.0, bits.0, " bps")).collect()
                }
            };
            format!("{{ steps = [{}] }}", commas(steps))
        }
    }
}
