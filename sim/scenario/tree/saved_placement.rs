//! The file that `place --save` writes, and that a `fixed` placer's `file` names.

use std::path::{Path, PathBuf};

use super::parse::parse;
use super::scalar::expected;
use super::value::{Data, Document, Home, Value};
use crate::input::limits::FORMAT;
use crate::input::{Diagnostic, quote, text};
use crate::model::wording::one_line;

const TABLE: &str = "placement";

/// The file's text, from each operator's name and its node's. `origin` becomes a comment.
pub fn write<'a>(origin: &str, nodes: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let line = |(operator, node)| format!("{} = {}\n", quote::key(operator), quote::quoted(node));
    let lines: String = nodes.map(line).collect();
    format!("# {}\nformat = {FORMAT}\n\n[{TABLE}]\n{lines}", one_line(origin))
}

/// Whether the file is a placement in a format that this version knows.
pub fn is_at(path: &Path) -> bool {
    text::read(path).and_then(check).is_ok()
}

/// Refuses a text that is no such placement.
pub fn check(text: String) -> Result<(), Diagnostic> {
    read(Document { name: String::new(), text, home: Home::Folder(PathBuf::new()) }).map(drop)
}

/// The table from operators to nodes.
pub(super) fn read(document: Document) -> Result<Value, Diagnostic> {
    let root = parse(document)?;
    let Some(table) = root.get(TABLE) else {
        let name = &root.document.name;
        return Err(Diagnostic::new(format!(
            "`{name}` is no placement: it has no [{TABLE}] table"
        ))
        .help("write one with `edgeplace place SCENARIO --save FILE`"));
    };
    for (key, value) in root.entries() {
        match (key, &value.data) {
            (TABLE, Data::Table(_)) | ("format", Data::Integer(1..)) => {}
            (TABLE, _) => return Err(expected(value, "a table of operators and their nodes")),
            ("format", _) => return Err(expected(value, "a version").help("write format = 1")),
            _ => {
                let error = value.key_error(format!("unknown key `{key}`"));
                return Err(error.help(format!("operators go below the line [{TABLE}]")));
            }
        }
    }
    // As a number, the name 1e3 would become 1000.
    match table.entries().find(|(_, node)| !matches!(node.data, Data::Text(_))) {
        Some((_, node)) => Err(expected(node, "a node's name").help("put the name in quotes")),
        None => Ok(table.clone()),
    }
}
