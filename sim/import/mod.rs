//! Reads the files that users bring: CSV, traces, and other tools' graphs.
//!
//! A graph goes from its format (`formats`) to nodes and edges with attributes (`graph`), and from
//! there to the TOML of a topology (`network`) or an application (`application`).

mod application;
mod clock;
mod formats;
mod graph;
mod names;
mod network;
mod number;
mod options;
pub(crate) mod table;
#[cfg(test)]
mod tests;
pub(crate) mod trace;
mod wording;

pub(crate) use options::ImportOptions;

use std::path::Path;

use crate::input::Diagnostic;
use graph::{File, Format};

/// How every converted file opens.
pub(crate) const HEADING: &str = "# Converted by `edgeplace import`";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Topology,
    Application,
}

/// A foreign file in our own format.
#[derive(Clone, Debug)]
pub(crate) struct Imported {
    pub kind: Kind,
    /// A file of its own, with the keys at top level.
    pub toml: String,
    /// What was read, in one line.
    pub summary: String,
    /// One line for each assumption or repair, with the option that overrides it.
    pub notes: Vec<String>,
}

/// Where the TOML goes, which decides how notes name options and where paths start.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target<'a> {
    /// Into the scenario that names the file.
    Scenario,
    Stdout,
    File(&'a Path),
}

/// Converts a file that a scenario names.
pub(crate) fn convert(
    name: &str,
    text: &str,
    options: &ImportOptions,
) -> Result<Option<Imported>, Diagnostic> {
    convert_for(Target::Scenario, name, text, options)
}

/// Converts `text`, or gives `None` if it is in no foreign format. `name` is the file's path.
pub(crate) fn convert_for(
    target: Target,
    name: &str,
    text: &str,
    options: &ImportOptions,
) -> Result<Option<Imported>, Diagnostic> {
    let Some(graph) = formats::read(File { name, text })? else { return Ok(None) };
    if graph.nodes.is_empty() {
        return Err(Diagnostic::new(format!("the graph in `{name}` has no nodes")));
    }
    let mut imported = match graph.format {
        Format::Dot if graph.directed => application::convert(&graph, options, target)?,
        _ => network::convert(&graph, options)?,
    };
    if target == Target::Scenario {
        imported.notes.iter_mut().for_each(options::name_keys);
    }
    let mut head = format!("{HEADING} from {}.\n", imported.summary);
    for note in &imported.notes {
        head += &format!("# - {note}\n");
    }
    imported.toml.insert_str(0, &format!("{head}format = 1\n"));
    Ok(Some(imported))
}
