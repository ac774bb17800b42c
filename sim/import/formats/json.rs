//! Reads JSON, and tells its three formats apart: node-link (NetworkX, TopoHub, D3), YAFS and iFogSim.

use serde_json::{Map, Value};

use super::{ifogsim, networkx, yafs};
use crate::import::graph::{Attributes, Graph, GraphFile, MAX_ATTRIBUTES, MAX_DEPTH, RepeatedEdge};
use crate::import::wording::some_of;
use crate::input::Diagnostic;

pub fn opens(text: &str) -> bool {
    let mut lines = text
        .lines()
        .map(str::trim_start)
        .filter(|line| !line.is_empty() && !line.starts_with("//"));
    lines.next().is_some_and(|line| line.starts_with('{'))
}

/// The object that a file holds.
pub fn object(file: GraphFile<'_>) -> Result<Map<String, Value>, Diagnostic> {
    serde_json::from_str(&standard(file)?).map_err(|error| {
        let offset = file.offset(error.line(), error.column()).min(file.text.trim_end().len());
        file.error(offset, format!("this is not valid JSON: {error}"))
    })
}

pub fn read(file: GraphFile<'_>) -> Result<Graph<'_>, Diagnostic> {
    graph(file, &object(file)?)
}

/// The graph in a file's object. Its nodes and edges keep their order.
pub fn graph<'a>(file: GraphFile<'a>, root: &Map<String, Value>) -> Result<Graph<'a>, Diagnostic> {
    let list = |names: &[&str]| {
        let named =
            |(key, _): &(&String, &Value)| names.iter().any(|name| key.eq_ignore_ascii_case(name));
        root.iter().filter(named).find_map(|(_, value)| value.as_array())
    };
    let rows = |list: &[Value]| list.iter().map(attributes).collect::<Vec<_>>();
    if let (Some(nodes), Some(links)) = (list(&["entity"]), list(&["link"])) {
        return yafs::read(file, rows(nodes), rows(links));
    }
    let (Some(nodes), Some(links)) = (list(&["nodes"]), list(&["links", "edges"])) else {
        let keys: Vec<_> = root.keys().collect();
        return Err(Diagnostic::new(format!("`{}` is JSON, but not a topology in a known format", file.name))
            .note(format!("its keys are: {}", some_of(&keys, 8)))
            .help("node-link JSON and iFogSim have lists `nodes` and `links` (or `edges`); YAFS has `entity` and `link`"));
    };
    // NetworkX 1 knew no list called `edges`, and wrote positions as numbers.
    let may_be_positions = list(&["links"]).is_some()
        && links.iter().all(|link| link["source"].is_u64() && link["target"].is_u64());
    let (nodes, links) = (rows(nodes), rows(links));
    if nodes.iter().any(ifogsim::is_device) {
        return ifogsim::read(file, nodes, links);
    }
    let mut graph = networkx::read(file, nodes, links, may_be_positions)?;
    graph.directed = root.get("directed") == Some(&Value::Bool(true));
    graph.attributes = root.get("graph").map(attributes).unwrap_or_default();
    graph.repeated_edge = match root.get("multigraph").and_then(Value::as_bool) {
        Some(true) => RepeatedEdge::Keyed,
        Some(false) => RepeatedEdge::Replaces("NetworkX"),
        None => RepeatedEdge::Unstated,
    };
    Ok(graph)
}

/// Makes standard JSON of what Python and people write: `NaN`, comments and trailing commas.
fn standard(file: GraphFile<'_>) -> Result<String, Diagnostic> {
    let text = file.text;
    let mut clean = String::with_capacity(text.len());
    let (mut in_string, mut escaped, mut depth, mut values, mut skip_to) =
        (false, false, 0_usize, 0, 0);
    for (at, c) in text.char_indices() {
        let rest = &text[at..];
        match c {
            _ if at < skip_to => continue,
            _ if in_string => (in_string, escaped) = (escaped || c != '"', !escaped && c == '\\'),
            '"' => in_string = true,
            '/' if rest.starts_with("//") => {
                skip_to = at + rest.find('\n').unwrap_or(rest.len());
                continue;
            }
            '[' | '{' if depth == MAX_DEPTH => return Err(file.too_deep(at)),
            '[' | '{' => (depth, values) = (depth + 1, values + 1),
            ']' | '}' => depth = depth.saturating_sub(1),
            ',' if rest[1..].trim_start().starts_with([']', '}']) => {
                clean.push(' ');
                continue;
            }
            ',' => values += 1,
            'N' | 'I' | '-' => {
                if let Some(word) =
                    ["NaN", "Infinity", "-Infinity"].iter().find(|word| rest.starts_with(**word))
                {
                    clean += &format!("\"{word}\"");
                    skip_to = at + word.len();
                    continue;
                }
            }
            _ => {}
        }
        if values > MAX_ATTRIBUTES {
            return Err(file.error(
                at,
                format!("the file has more values than the limit of {MAX_ATTRIBUTES}"),
            ));
        }
        clean.push(c);
    }
    Ok(clean)
}

/// An object's plain values, and lists of them joined by commas. A lone value is an id.
fn attributes(object: &Value) -> Attributes {
    fn scalar(value: &Value) -> Option<String> {
        match value {
            Value::String(text) => Some(text.clone()),
            // An id may be 3 in one place and 3.0 in another.
            Value::Number(number) => Some(number.to_string().trim_end_matches(".0").into()),
            Value::Bool(flag) => Some(flag.to_string()),
            _ => None,
        }
    }
    let mut attributes = Attributes::default();
    if let Some(id) = scalar(object) {
        attributes.set("id", &id);
    }
    // Early versions of NetworkX list a graph's attributes as pairs.
    let pairs = object.as_array().into_iter().flatten();
    let pairs = pairs.filter_map(|pair| Some((pair[0].as_str()?, &pair[1])));
    let entries = object.as_object().into_iter().flatten();
    for (name, value) in entries.map(|(name, value)| (name.as_str(), value)).chain(pairs) {
        let text = match value {
            Value::Array(items) => {
                items.iter().map(scalar).collect::<Option<Vec<_>>>().map(|items| items.join(","))
            }
            // D3 replaces the ends of a link by the nodes themselves.
            Value::Object(node) => node.get("id").and_then(scalar),
            _ => scalar(value),
        };
        if let Some(text) = text {
            attributes.set(name, &text);
        }
    }
    attributes
}
