//! One reader for each format, chosen by the file's content.

mod brite;
mod dot;
mod ends;
mod gml;
mod graphml;
mod ifogsim;
pub(super) mod json;
mod networkx;
mod xml;
mod yafs;

use super::graph::{Graph, GraphFile};
use crate::input::Diagnostic;

/// `None` when the text is in none of the formats. No TOML file opens as any of them does.
pub fn read(file: GraphFile<'_>) -> Result<Option<Graph<'_>>, Diagnostic> {
    let graph = match file.text.trim_start().as_bytes() {
        [b'<', ..] => graphml::read(file),
        _ if json::opens(file.text) => json::read(file),
        _ if dot::opens(file) => dot::read(file),
        _ if gml::opens(file) => gml::read(file),
        _ if brite::opens(file.text) => brite::read(file),
        _ => return Ok(None),
    };
    graph.map(Some)
}
