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
use super::sites::is_toml;
use crate::input::Diagnostic;

type FormatReader = fn(GraphFile<'_>) -> Result<Graph<'_>, Diagnostic>;

/// `None` when the text is in none of the formats. No TOML file opens as any of them does.
pub fn read(file: GraphFile<'_>) -> Result<Option<Graph<'_>>, Diagnostic> {
    refuse_fence(file)?;
    reader(file).or_else(|| reader_by_name(file)).map(|read| read(file)).transpose()
}

/// Refuses a graph that was copied out of Markdown together with its fence.
pub fn refuse_fence(file: GraphFile<'_>) -> Result<(), Diagnostic> {
    let text = file.text.trim_start();
    if let Some((_, fenced)) = text.strip_prefix("```").and_then(|rest| rest.split_once('\n'))
        && reader(GraphFile { text: fenced, ..file }).is_some()
    {
        let error = file.error(file.text.len() - text.len(), "this line is no part of a graph");
        return Err(error.help("remove the lines with ```, which belong to Markdown"));
    }
    Ok(())
}

/// The reader that can say what is wrong with a file that does not open as its name promises.
fn reader_by_name(file: GraphFile<'_>) -> Option<FormatReader> {
    match file.name.rsplit_once('.')?.1.to_lowercase().as_str() {
        _ if is_toml(file.text) => None,
        "dot" | "gv" => Some(dot::read),
        "gml" => Some(gml::read),
        _ => None,
    }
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
