//! Turns the text of another tool's graph into TOML, headed by what was assumed.

use super::converted::{Converted, Destination, ScenarioPart};
use super::coordinates::{columns_flag, columns_key};
use super::flink::{self, FlinkAnswer};
use super::graph::{Graph, GraphFile, GraphFormat};
use super::options::{ImportOptions, NameSource};
use super::{application, formats, sites, topology};
use crate::input::Diagnostic;

/// How every converted file opens.
pub const HEADING: &str = "# Converted by `edgeplace import`";

/// Another tool's topology or application, in edgeplace's own format.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// A file that a scenario can name. Comments at its head repeat the summary and the notes.
    pub toml: String,
    /// What was read, in one line.
    pub summary: String,
    /// One line for each assumption or repair, with the options that override it.
    pub notes: Vec<String>,
    pub(crate) section: ScenarioPart,
}

/// Converts `text`, or gives `None` if it is in no foreign format. `name` is the file's path.
pub fn convert(
    name: &str,
    text: &str,
    options: &ImportOptions,
    destination: Destination,
) -> Result<Option<Imported>, Diagnostic> {
    if let Some(answer) = FlinkAnswer::read(GraphFile { name, text })? {
        return convert_job(&[answer], options, destination).map(Some);
    }
    let Some(graph) = formats::read(GraphFile { name, text })? else {
        return convert_sites(GraphFile { name, text }, options, destination);
    };
    refuse_unfit(&graph, options)?;
    let converted = match graph.format {
        GraphFormat::Dot if graph.directed => application::convert(&graph, options, destination)?,
        _ => topology::convert(&graph, options)?,
    };
    Ok(Some(with_heading(converted, destination)))
}

/// Refuses what suits neither a topology nor an application.
pub(super) fn refuse_unfit(graph: &Graph, options: &ImportOptions) -> Result<(), Diagnostic> {
    let name = graph.file.name;
    if !options.columns.0.is_empty() {
        let format = graph.format.name();
        return Err(Diagnostic::new(format!(
            "`columns` is for CSV files, but `{name}` is {format}"
        )));
    }
    if graph.nodes.is_empty() {
        return Err(Diagnostic::new(format!("the graph in `{name}` has no nodes")));
    }
    Ok(())
}

fn convert_sites(
    file: GraphFile,
    options: &ImportOptions,
    destination: Destination,
) -> Result<Option<Imported>, Diagnostic> {
    let in_scenario = destination == Destination::Scenario;
    // Such a file is meant as sites, so the reader gets to say what it lacks.
    let is_meant =
        !options.columns.0.is_empty() || in_scenario && file.name.to_lowercase().ends_with(".csv");
    if !(sites::opens(file.text) || is_meant && !sites::is_toml(file.text)) {
        return Ok(None);
    }
    let (graph, has_ids) =
        sites::read(file, options, if in_scenario { columns_key } else { columns_flag })?;
    // Beside an id, a name is mostly an address.
    let names = options.names.or(has_ids.then_some(NameSource::Ids));
    let converted = topology::convert(&graph, &ImportOptions { names, ..options.clone() })?;
    Ok(Some(with_heading(converted, destination)))
}

/// Converts what Flink said about one job.
pub fn convert_job(
    answers: &[FlinkAnswer],
    options: &ImportOptions,
    destination: Destination,
) -> Result<Imported, Diagnostic> {
    Ok(with_heading(flink::convert(answers, options, destination)?, destination))
}

pub(super) fn with_heading(converted: Converted, destination: Destination) -> Imported {
    let Converted { section, toml, summary, notes } = converted;
    let notes =
        if destination == Destination::Scenario { notes.with_keys() } else { notes.with_flags() };
    let comments: String = notes.iter().map(|note| format!("# - {note}\n")).collect();
    let toml = format!("{HEADING} from {summary}.\n{comments}format = 1\n{toml}");
    Imported { toml, summary, notes, section }
}
