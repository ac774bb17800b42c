//! GML: keys, each followed by a value or by a list in brackets.

use super::ends::{WrittenLink, nameless};
use crate::import::graph::{
    Attributes, Graph, GraphFile, GraphFormat, MAX_ATTRIBUTES, MAX_DEPTH, RepeatedEdge,
};
use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::input::limits::MAX_LINKS;

#[derive(Clone, Copy, PartialEq)]
enum GmlToken<'a> {
    Open,
    Close,
    Word(&'a str),
    Text(&'a str),
}

struct GmlTokens<'a> {
    file: GraphFile<'a>,
    at: usize,
}

impl<'a> GmlTokens<'a> {
    /// The next token and where it starts.
    fn next(&mut self) -> Result<Option<(GmlToken<'a>, usize)>, Diagnostic> {
        let mut rest = self.file.text[self.at..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').map_or("", |(_, below)| below.trim_start());
        }
        let start = self.file.text.len() - rest.len();
        let (token, length) = match rest.as_bytes() {
            [] => return Ok(None),
            [b'[', ..] => (GmlToken::Open, 1),
            [b']', ..] => (GmlToken::Close, 1),
            [b'"', ..] => {
                let end = closing_quote(rest)
                    .ok_or_else(|| self.file.error(start, "this string has no closing quote"))?;
                (GmlToken::Text(&rest[1..end]), end + 1)
            }
            _ => {
                let end = rest
                    .find(|c: char| c.is_whitespace() || "[]\"".contains(c))
                    .unwrap_or(rest.len());
                (GmlToken::Word(&rest[..end]), end)
            }
        };
        self.at = start + length;
        Ok(Some((token, start)))
    }
}

/// Where the string that opens `text` ends. GML has no way to put a quote in one, but writers do:
/// after a backslash, or in pairs around a word.
fn closing_quote(text: &str) -> Option<usize> {
    let mut inside = false;
    text.match_indices('"').skip(1).map(|(at, _)| at).find(|&at| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        if before.ends_with('\\') && !after.starts_with(['\n', ']']) {
            return false;
        }
        let was_inside = inside;
        inside =
            !inside && before.ends_with([' ', '(']) && after.starts_with(char::is_alphanumeric);
        !was_inside && !inside
    })
}

fn is_key(word: &str) -> bool {
    word.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// Whether `graph [` comes after nothing but pairs such as `Creator "yFiles"`.
pub fn opens(file: GraphFile<'_>) -> bool {
    let mut tokens = GmlTokens { file, at: 0 };
    let mut next = || tokens.next().ok().flatten().map(|(token, _)| token);
    loop {
        match (next(), next()) {
            (Some(GmlToken::Word(key)), Some(GmlToken::Open)) => {
                return key.eq_ignore_ascii_case("graph");
            }
            (Some(GmlToken::Word(key)), Some(GmlToken::Text(value) | GmlToken::Word(value)))
                if is_key(key) && !key.contains('=') && !value.starts_with('=') => {}
            _ => return false,
        }
    }
}

/// A list that has been opened and not yet closed.
struct GmlList {
    key: String,
    offset: usize,
    attributes: Attributes,
}

pub fn read(file: GraphFile<'_>) -> Result<Graph<'_>, Diagnostic> {
    let mut graph = Graph::new(file, GraphFormat::Gml);
    let mut tokens = GmlTokens { file, at: 0 };
    let (mut open, mut edges, mut pairs) = (Vec::<GmlList>::new(), Vec::new(), 0);
    loop {
        let Some((token, offset)) = tokens.next()? else {
            let offset = open.last().map_or(0, |list| list.offset);
            return Err(file
                .error(offset, "the file ends before this list's `]`")
                .help("it may have been cut short"));
        };
        let key = match token {
            GmlToken::Word(key) if is_key(key) => key,
            GmlToken::Close => {
                let list =
                    open.pop().ok_or_else(|| file.error(offset, "this `]` closes nothing"))?;
                match (open.len(), list.key.as_str()) {
                    (0, _) => {
                        graph.attributes = list.attributes;
                        break;
                    }
                    (1, "node") => {
                        let id = list.attributes.get(&["id", "label"]).map(String::from);
                        let id = id.ok_or_else(|| {
                            nameless(&graph, "id", Some(&list.attributes), Some(list.offset))
                        })?;
                        graph.add_node(&id, list.attributes, Some(list.offset))?;
                    }
                    (1, "edge") => {
                        graph.within(edges.len() + 1, MAX_LINKS, "links", Some(list.offset))?;
                        edges.push(list);
                    }
                    (2, "graphics") => open[1].attributes.0.extend(
                        list.attributes
                            .0
                            .into_iter()
                            .filter(|(key, _)| matches!(&**key, "x" | "y")),
                    ),
                    _ => {}
                }
                continue;
            }
            GmlToken::Open
                if file.text[offset..].bytes().take(MAX_DEPTH).all(|byte| byte == b'[') =>
            {
                return Err(file.too_deep(offset));
            }
            _ => {
                return Err(file
                    .error(offset, "expected a key here")
                    .help("text with spaces needs quotes, and numbers take a decimal point"));
            }
        };
        let value = match tokens.next()? {
            Some((GmlToken::Open, _)) if open.len() == MAX_DEPTH => {
                return Err(file.too_deep(offset));
            }
            Some((GmlToken::Open, _)) => {
                open.push(GmlList {
                    key: key.to_ascii_lowercase(),
                    offset,
                    attributes: Attributes::default(),
                });
                continue;
            }
            Some((GmlToken::Word(value) | GmlToken::Text(value), _)) => unescape(value),
            _ => return Err(file.error(offset, format!("`{}` has no value", brief(key)))),
        };
        pairs += 1;
        graph.within(pairs, MAX_ATTRIBUTES, "attributes", Some(offset))?;
        if let Some(GmlList { attributes, .. }) = open.last_mut() {
            // NetworkX writes a pair as its key twice.
            match attributes.0.last() {
                Some((last, first)) if key == "pos" && **last == *key && first.len() < 100 => {
                    attributes.set(key, &format!("{first},{value}"))
                }
                _ => attributes.set(key, &value),
            }
        }
    }
    match tokens.next()? {
        Some((GmlToken::Word("graph"), _)) => {
            graph.notes.push("read only the first of the file's graphs")
        }
        Some((GmlToken::Word("node" | "edge") | GmlToken::Close, offset)) => {
            return Err(file
                .error(offset, "this is outside the graph")
                .help("there is a `]` too many above it"));
        }
        _ => {}
    }
    graph.directed = graph.attributes.flag("directed") == Some(true);
    if graph.attributes.flag("multigraph") == Some(true) {
        graph.repeated_edge = RepeatedEdge::Keyed;
    }
    // Edges may come before their nodes.
    for GmlList { offset, attributes, .. } in edges {
        let link = WrittenLink::of(graph.edges.len(), &attributes, ["source", "target"]);
        let ends = WrittenLink { offset: Some(offset), ..link }.ends(&graph)?;
        graph.add_edge(ends, attributes, Some(offset))?;
    }
    Ok(graph)
}

/// Resolves `&amp;`, `&#252;` and the like.
fn unescape(text: &str) -> String {
    let mut parts = text.split('&');
    let mut plain = parts.next().unwrap_or_default().to_string();
    for part in parts {
        let resolved = part.split_once(';').and_then(|(entity, rest)| {
            let code = match entity.strip_prefix('#') {
                Some(hex) if hex.starts_with(['x', 'X']) => {
                    u32::from_str_radix(&hex[1..], 16).ok()?
                }
                Some(decimal) => decimal.parse().ok()?,
                None => {
                    let named =
                        [("amp", '&'), ("quot", '"'), ("lt", '<'), ("gt", '>'), ("apos", '\'')];
                    named.iter().find(|(name, _)| *name == entity)?.1.into()
                }
            };
            Some((char::from_u32(code)?, rest))
        });
        let (character, rest) = resolved.unwrap_or(('&', part));
        plain.push(character);
        plain += rest;
    }
    plain
}
