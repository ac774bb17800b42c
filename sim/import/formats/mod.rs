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

type FormatReader = fn(GraphFile<'_>) -> Result<Graph<'_>, Diagnostic>;

/// `None` when the text is in none of the formats. No TOML file opens as any of them does.
pub fn read(file: GraphFile<'_>) -> Result<Option<Graph<'_>>, Diagnostic> {
    let text = file.text.trim_start();
    if let Some((_, fenced)) = text.strip_prefix("```").and_then(|rest| rest.split_once('\n'))
        && reader(GraphFile { text: fenced, ..file }).is_some()
    {
        let error = file.error(file.text.len() - text.len(), "this line is no part of a graph");
        return Err(error.help("remove the lines with ```, which belong to Markdown"));
    }
    reader(file).map(|read| read(file)).transpose()
}

fn reader(file: GraphFile<'_>) -> Option<FormatReader> {
    match file.text.trim_start().as_bytes() {
        [b'<', ..] => Some(graphml::read),
        _ if json::opens(file.text) => Some(json::read),
        _ if dot::opens(file) => Some(dot::read),
        _ if gml::opens(file) => Some(gml::read),
        _ if brite::opens(file.text) => Some(brite::read),
        _ => None,
    }
}
