//! Parses XML within bounds of time and memory.

use roxmltree::{Document, ParsingOptions};

use crate::import::graph::{GraphFile, MAX_DEPTH};
use crate::input::Diagnostic;

/// The XML reader compares each attribute of an element with every other.
const MAX_XML_ATTRIBUTES: usize = 200;
const MAX_XML_NODES: u32 = 10_000_000;

pub fn parse(file: GraphFile<'_>) -> Result<Document<'_>, Diagnostic> {
    refuse_bombs(file)?;
    let options =
        ParsingOptions { allow_dtd: true, nodes_limit: MAX_XML_NODES, ..Default::default() };
    Document::parse_with_options(file.text, options).map_err(|error| {
        let offset = match error {
            roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
                file.text.trim_end().len()
            }
            _ => file.offset(error.pos().row as usize, error.pos().col as usize),
        };
        file.error(offset, format!("this is not well-formed XML: {error}"))
    })
}

/// Refuses what would take unbounded time or memory, before the XML reader sees it.
fn refuse_bombs(file: GraphFile<'_>) -> Result<(), Diagnostic> {
    let (text, mut at, mut depth, mut namespaces) = (file.text, 0, 0_usize, 0);
    while let Some(start) = text[at..].find('<').map(|found| at + found) {
        let rest = &text[start..];
        let past = |end: &str| rest.find(end).map_or(text.len(), |found| start + found + end.len());
        at = match rest.as_bytes() {
            _ if rest.starts_with("<!ENTITY") => {
                return Err(file
                    .error(start, "XML entity declarations are not accepted")
                    .help("GraphML needs none: write the text in place"));
            }
            _ if rest.starts_with("<!--") => past("-->"),
            _ if rest.starts_with("<![CDATA[") => past("]]>"),
            [_, b'!' | b'?', ..] => start + 1,
            [_, b'/', ..] => {
                depth = depth.saturating_sub(1);
                start + 1
            }
            // No `<` can stand inside a tag, so the next one bounds it.
            _ => {
                let tag = &rest[..rest[1..].find('<').map_or(rest.len(), |next| next + 1)];
                let (attributes, closed) = scan_tag(tag);
                namespaces += tag.matches("xmlns:").count();
                depth += usize::from(!closed);
                if depth > MAX_DEPTH {
                    return Err(file.too_deep(start));
                }
                if attributes > MAX_XML_ATTRIBUTES
                    || (namespaces > 100_000 && tag.contains("xmlns:"))
                {
                    return Err(file
                        .error(start, "this element has more attributes than any GraphML needs"));
                }
                start + tag.len()
            }
        };
    }
    Ok(())
}

/// How many attributes a start tag has, and whether it closes itself.
fn scan_tag(tag: &str) -> (usize, bool) {
    let (mut quote, mut attributes, mut previous) = (None, 0, 0);
    for byte in tag.bytes() {
        match (quote, byte) {
            (Some(open), _) if open == byte => quote = None,
            (None, b'"' | b'\'') => (quote, attributes) = (Some(byte), attributes + 1),
            (None, b'>') => break,
            _ => {}
        }
        previous = byte;
    }
    (attributes, previous == b'/')
}
