//! A trace as `edgeplace import` gives it: its steps as TOML, headed by how its rows were understood.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::converted::{Converted, ScenarioPart};
use super::csv_table::CsvTable;
use super::notes::Notes;
use super::options::{GRAPH_OPTIONS, ImportOptions, OptionSchemas};
use super::trace::{self, TRACE_OPTIONS, TraceOptions};
use crate::input::Diagnostic;
use crate::input::quantity::{Dimension, exact, plain};

/// The options that only a trace takes, each as a flag's schema.
pub fn flag_schemas() -> OptionSchemas {
    let own = TRACE_OPTIONS.iter().filter(|(key, _)| !GRAPH_OPTIONS.contains_key(*key));
    let as_flag = |(key, schema): (&String, &Json)| {
        let mut schema = schema.clone();
        schema["x-group"] = "Traces".into();
        schema["x-value"] = match key.as_str() {
            "header" => "LINE",
            "series" => "HEADING=LABEL",
            "bin" => "TIME",
            "time_column" => "COLUMN",
            "time_scale" | "rate_scale" => "FACTOR",
            other => other,
        }
        .to_uppercase()
        .into();
        (key.clone(), schema)
    };
    own.map(as_flag).collect()
}

/// Adds an option to those `given`, from its value as it is typed.
pub fn set(given: &mut Map<String, Json>, key: &str, text: &str) -> Result<(), Diagnostic> {
    let earlier = given.get(key).and_then(Json::as_array).into_iter().flatten();
    let value = match serde_json::from_str(text) {
        _ if ImportOptions::is_list(&TRACE_OPTIONS[key]) => {
            earlier.cloned().chain([text.into()]).collect()
        }
        Ok(value @ (Json::Bool(_) | Json::Number(_))) => value,
        _ => text.into(),
    };
    given.insert(key.into(), value);
    let refused = |error| Diagnostic::new(format!("`{key}` cannot be this: {error}"));
    TraceOptions::deserialize(&*given).map(drop).map_err(refused)
}

/// Reads a source's trace or, if the file can only be one of bandwidths, a link's.
pub fn convert(name: &str, text: &str, given: &Map<String, Json>) -> Result<Converted, Diagnostic> {
    let options = TraceOptions::deserialize(given).map_err(|e| Diagnostic::new(e.to_string()))?;
    let read = |of| trace::read(name, text, &options, of).map(|file| (file, of));
    let of_link = match &options.unit {
        Some(unit) => Dimension::Bandwidth.scale(unit).is_ok(),
        None => CsvTable::read(name, text, options.header, None)?
            .headings()
            .iter()
            .any(|heading| trace::of_bandwidths(heading).is_some()),
    };
    let either = read(Dimension::Rate).or_else(|error| {
        read(Dimension::Bandwidth).map_err(|other| if of_link { other } else { error })
    });
    let (file, of) = either
        .map_err(|error| error.note("`import` takes these keys as flags, as in --holds totals"))?;
    let mut toml = String::from("steps = [\n");
    for (time, rate) in file.steps {
        _ = writeln!(toml, "    [\"{} s\", \"{}\"],", plain(time), exact(of, rate));
    }
    let mut notes = Notes::default();
    notes.extend(file.notes);
    let summary = format!("a trace with {}", file.summary);
    Ok(Converted { section: ScenarioPart::Trace, toml: toml + "]\n", summary, notes })
}
