//! Reads the files that users bring: other tools' graphs, traces, tracks and CSV tables.
//!
//! A graph goes from its format (`formats`) to nodes and edges with attributes (`graph`), and from
//! there to the TOML of a `topology` or an `application`. A Flink job has a way of its own, in
//! `flink`. Start reading at `convert`.

mod application;
mod convert;
mod converted;
mod coordinates;
mod csv_layout;
mod csv_lists;
mod csv_positions;
mod csv_table;
mod decimal;
mod file;
mod flink;
mod formats;
mod graph;
mod names;
mod node_link;
mod notes;
mod options;
mod sites;
#[cfg(test)]
mod tests;
mod timestamp;
mod topology;
pub(crate) mod trace;
mod trace_import;
pub(crate) mod track;
mod track_times;
mod wording;

pub use convert::Imported;
pub(crate) use convert::convert;
pub(crate) use converted::{Destination, ScenarioPart};
pub(crate) use csv_table::CsvTable;
pub use file::Import;
pub use flink::FlinkSampler;
pub(crate) use flink::RestApi;
pub use node_link::{GraphPart, from_node_link};
pub(crate) use options::{GRAPH_OPTIONS, ImportOptions, OptionSchemas};
