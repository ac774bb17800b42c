//! Makes the copies.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;

use super::change;
use super::indices::{CopyIndices, Indices, UNBOUND};
use super::size::CopiedSize;
use crate::input::Diagnostic;
use crate::scenario::tree::{Data, PARTS, Value, one_by_one, stream_name};

/// Keys of an application or a topology whose text is for readers.
const PROSE: [&str; 3] = ["name", "description", "repeat"];

/// Where in a scenario names can stand. A placer's other options, such as a command, keep their braces.
pub fn places(root: &Value) -> Vec<(Vec<&str>, &Value)> {
    let mut places = Vec::new();
    for part in PARTS {
        let keys = root.entries_of(part).filter(|(key, _)| !PROSE.contains(key));
        places.extend(keys.map(|(key, value)| (vec![part, key], value)));
    }
    let sections = ["events", "recovery", "reconfigure"];
    places.extend(sections.into_iter().filter_map(|key| Some((vec![key], root.get(key)?))));
    let assignments =
        |(name, placer): (_, _)| Some((vec!["placers", name, "on"], Value::get(placer, "on")?));
    places.extend(root.entries_of("placers").filter_map(assignments));
    places
}

/// The scenario with copies in place of its templates.
pub fn expand(root: &Value, indices: &Indices) -> Result<Value, Diagnostic> {
    let mut expanded = root.clone();
    for part in PARTS.into_iter().filter(|part| root.get(part).is_some_and(|p| p.has("repeat"))) {
        expanded.table_mut()[part].table_mut().shift_remove("repeat");
    }
    if indices.is_empty() {
        return Ok(expanded);
    }
    let is_streams = |path: &[&str]| path == ["application", "streams"];
    let (mut size, mut templates) = (CopiedSize::new(indices), Vec::new());
    for (path, value) in places(root) {
        let key = path[path.len() - 1];
        let mut value = Value { path: Some(path.join(".").into()), ..value.clone() };
        if is_streams(&path) {
            value = one_by_one(&value)?;
            size.add_streams(&value)?;
        } else {
            size.check_entries(key, &value)?;
            size.add(&value)?;
        }
        templates.push((path, value));
    }
    for (path, value) in templates {
        let copies = match is_streams(&path) {
            true => streams(indices, &value)?,
            false => copy(indices, path[path.len() - 1], &value, UNBOUND)?,
        };
        *path.iter().fold(&mut expanded, |table, key| &mut table.table_mut()[*key]) = copies;
    }
    Ok(expanded)
}

/// Likewise for a table from operators to nodes.
pub fn expand_assignments(table: &Value, indices: &Indices) -> Result<Value, Diagnostic> {
    if indices.is_empty() {
        return Ok(table.clone());
    }
    CopiedSize::new(indices).add(table)?;
    copy(indices, "on", table, UNBOUND)
}

fn streams(indices: &Indices, list: &Value) -> Result<Value, Diagnostic> {
    // One that lacks an end is left for the check to refuse.
    if !list.items().iter().all(|stream| stream.has("from") && stream.has("to")) {
        return Ok(list.clone());
    }
    let names = Vec::from_iter(list.items().iter().map(stream_name));
    let streams = entries(indices, names.iter().map(String::as_str).zip(list.items()), UNBOUND)?;
    Ok(list.with_list(streams.into_iter().map(|(_, stream)| stream).collect()))
}

/// The value under `key`, as the copy with these values of the indices has it.
fn copy(
    indices: &Indices,
    key: &str,
    value: &Value,
    bound: CopyIndices,
) -> Result<Value, Diagnostic> {
    match &value.data {
        Data::Text(text) if text.contains('{') => match indices.free_in(text, &bound).first() {
            Some(&index) => Err(unbound(key, value, indices.name(index))),
            None => Ok(value.with_text(&indices.fill(text, &bound))),
        },
        Data::List(items) => {
            let mut copies = Vec::with_capacity(items.len());
            for item in items.iter() {
                // A link has two ends, however many shops there are.
                let spread = if key == "between" { "" } else { item.text() };
                for combination in indices.combinations(spread, bound) {
                    copies.push(copy(indices, key, item, combination)?);
                }
            }
            Ok(value.with_list(copies))
        }
        Data::Table(_) => {
            let table = entries(indices, value.entries(), bound)?.into_iter().collect();
            Ok(value.with(Data::Table(Arc::new(table))))
        }
        _ => Ok(value.clone()),
    }
}

fn unbound(key: &str, value: &Value, index: &str) -> Diagnostic {
    let text = value.text();
    let error = value
        .error(format!("`{text}` names the index `{index}`, but the name of its entry does not"))
        .help(format!("put {{{index}}} in that name too, to make a copy for each {index}"));
    match key {
        "on" => error.help(format!("or write [\"{text}\"] for any one of them")),
        "fail" | "restore" => error.help(format!("or write [\"{text}\"] to name them all")),
        _ => error,
    }
}

/// One copy of an entry, with its indices yet to be filled in.
struct PendingCopy<'a> {
    template: &'a str,
    /// Of the template in its table, and of the copy among the template's.
    position: (usize, usize),
    combination: CopyIndices,
    value: Value,
}

/// The copies of named entries, where their templates stand. An entry that names only some of
/// another's indices, or none, changes those of its copies.
fn entries<'a>(
    indices: &Indices,
    written: impl Iterator<Item = (&'a str, &'a Value)>,
    bound: CopyIndices,
) -> Result<Vec<(Arc<str>, Value)>, Diagnostic> {
    let written = written.enumerate().map(|(at, (name, v))| (at, name, v, indices.named_by(name)));
    let mut written = Vec::from_iter(written);
    written.sort_by_key(|(.., named)| Reverse(named.len()));
    let mut copies = IndexMap::<String, PendingCopy<'_>>::with_capacity(written.len());
    for (at, template, value, named) in written {
        for (number, combination) in indices.combinations(template, bound).enumerate() {
            let name = indices.fill(template, &combination);
            let Some(first) = copies.get_mut(&name) else {
                let (position, value) = ((at, number), value.clone());
                copies.insert(name, PendingCopy { template, position, combination, value });
                continue;
            };
            let wider = indices.named_by(first.template);
            let agrees = |&index: &usize| {
                wider.contains(&index) && first.combination[index] == combination[index]
            };
            if named.len() == wider.len() || !named.iter().all(agrees) {
                let both = [(first.template, first.combination), (template, combination)];
                return Err(collision(indices, &name, value, both));
            }
            change::apply(&mut first.value, value);
        }
    }
    copies.sort_unstable_by(|_, a, _, b| a.position.cmp(&b.position));
    let filled = |(name, pending): (String, PendingCopy<'_>)| {
        let value = copy(indices, &name, &pending.value, pending.combination)?;
        Ok((name.into(), value))
    };
    copies.into_iter().map(filled).collect()
}

fn collision(
    indices: &Indices,
    name: &str,
    place: &Value,
    both: [(&str, CopyIndices); 2],
) -> Diagnostic {
    let [first, second] = both.map(|(template, copy)| match indices.describe(template, &copy) {
        values if values.is_empty() => None,
        values => Some(format!("`{template}` with {values}")),
    });
    let error = place.key_error(format!("`{name}` is given twice"));
    let Some((first, second)) = first.zip(second) else { return error.help("remove one") };
    error.note(format!("it is {first}, and {second}")).help(match both[0].0 == both[1].0 {
        true => "set the indices apart, as in \"cam{shop}-{cam}\"",
        false => "rename or remove one of the two",
    })
}
