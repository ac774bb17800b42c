//! The `streams` list, whose chains each stand for several streams.

use super::scalar::{expected, text, valid_name};
use super::{Data, Value};
use crate::input::Diagnostic;
use crate::input::limits::MAX_STREAMS;
use crate::scenario::tree::at_most;

/// The names in `a -> b -> c`.
fn names(chain: &str) -> impl Iterator<Item = &str> {
    chain.split("->").flat_map(|part| part.split('→')).map(str::trim)
}

/// The list with a table for each stream.
pub fn one_by_one(list: &Value) -> Result<Value, Diagnostic> {
    let mut streams = Vec::new();
    for item in list.items() {
        let item = Value { path: list.path.clone(), ..item.clone() };
        match &item.data {
            Data::Table(_) => {
                let mut table = item.clone();
                for key in ["from", "to"] {
                    // A misspelt key is the better error, and the check of the table finds it.
                    if let Some(end) = item.get(key) {
                        table.table_mut().insert(key.into(), vertex(&text(end)?)?);
                    }
                }
                streams.push(table);
            }
            Data::Text(chain) => {
                let count = streams.len() + names(chain).count() - 1;
                at_most(count as f64, MAX_STREAMS as f64, "streams", &item)?;
                let vertices = chain_vertices(&item)?;
                let ends = |pair: &[Value]| [("from", pair[0].clone()), ("to", pair[1].clone())];
                streams.extend(vertices.windows(2).map(|pair| item.with_table(ends(pair))));
            }
            _ => return Err(expected(&item, "a chain such as \"a -> b\", or a table")),
        }
    }
    Ok(list.with_list(streams))
}

fn vertex(name: &Value) -> Result<Value, Diagnostic> {
    let trimmed = name.text().trim();
    valid_name(trimmed).map_err(|error| name.error(error))?;
    Ok(name.with_text(trimmed))
}

/// Each name of a chain, pointing at its own part of the line.
fn chain_vertices(chain: &Value) -> Result<Vec<Value>, Diagnostic> {
    let written = chain.document.text.get(chain.span.clone()).unwrap_or("");
    let start = written.find(chain.text()).map(|at| chain.span.start + at);
    let mut vertices = Vec::new();
    for name in names(chain.text()) {
        let offset = name.as_ptr().addr() - chain.text().as_ptr().addr();
        let span = start.map_or(chain.span.clone(), |at| at + offset..at + offset + name.len());
        vertices.push(vertex(&Value { key_span: span.clone(), span, ..chain.with_text(name) })?);
    }
    if vertices.len() < 2 {
        return Err(chain
            .error(format!("`{}` is not a stream", chain.text()))
            .help("join two or more names with `->`, as in \"camera -> detect\""));
    }
    Ok(vertices)
}

/// The table of the stream that a key such as `track->archive` names. Errors point at `asker`.
pub fn find<'a>(
    list: &'a mut Value,
    key: &str,
    asker: &Value,
) -> Result<&'a mut Value, Diagnostic> {
    *list = one_by_one(list)?;
    let wanted = Vec::from_iter(names(key));
    let (mut known, mut streams) = (list.items().iter().map(stream_name), list.items().to_vec());
    let at = match (known.clone().position(|name| name == wanted.join("->")), &wanted[..]) {
        (Some(at), _) => at,
        // It may be a copy, which is yet to be made.
        (None, [from, to]) if known.any(|name| name.contains('{')) => {
            let ends = [("from", from), ("to", to)].map(|(end, name)| (end, asker.with_text(name)));
            streams.push(Value { implied: true, ..asker.with_table(ends) });
            streams.len() - 1
        }
        _ => return Err(unknown(&wanted.join("->"), asker, list)),
    };
    list.data = Data::List(streams.into());
    match &mut list.data {
        Data::List(streams) => Ok(&mut std::sync::Arc::make_mut(streams)[at]),
        _ => Err(asker.key_error("`streams` is a list")),
    }
}

/// `track->archive`, from any spelling of that key.
pub fn stream_key(key: &str) -> String {
    Vec::from_iter(names(key)).join("->")
}

/// `track->archive`, from a stream's table.
pub fn stream_name(stream: &Value) -> String {
    ["from", "to"].map(|end| stream.get(end).map_or("", Value::text)).join("->")
}

/// Refuses a stream that only an override names, once the copies are made.
pub fn refuse_unknown_streams(list: &Value) -> Result<(), Diagnostic> {
    let stray = list.list().unwrap_or_default().iter().find(|stream| stream.implied);
    stray.map_or(Ok(()), |stream| Err(unknown(&stream_name(stream), stream, list)))
}

fn unknown(wanted: &str, asker: &Value, list: &Value) -> Diagnostic {
    let known = Vec::from_iter(list.items().iter().filter(|s| !s.implied).map(stream_name));
    asker
        .key_error(format!("there is no stream `{wanted}`"))
        .suggest(wanted, known.iter().map(String::as_str))
}
