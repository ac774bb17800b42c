//! A smaller `repeat`, from `--set` or a sweep, takes along what is written out for the copies that
//! it removes. Otherwise one changed shop would rule out every count below its number.

use super::indices::{FIRST, Indices};
use super::templates::{NameSpace, Templates};
use crate::scenario::tree::Value;

/// `written` are the indices as the files have them, and `indices` as they are now.
pub fn drop_changes(root: &mut Value, written: &Indices, indices: &Indices) {
    let [before, now] = [written, indices].map(|indices| Templates::of(root, indices));
    let is_removed = |space, name: &str| {
        let is_copy = |templates: &Templates, indices: &Indices| {
            // A template is a copy of itself, so only one with more indices counts.
            let named = indices.named_by(name).len();
            templates
                .copy(space, &indices.fill(name, &FIRST))
                .is_some_and(|c| c.values.len() > named)
        };
        is_copy(&before, written) && !is_copy(&now, indices)
    };
    let placers = Vec::from_iter(root.entries_of("placers").map(|(name, _)| name.to_string()));
    let assignments = placers.iter().map(|name| (vec!["placers", name, "on"], NameSpace::Vertices));
    let tables = [
        (vec!["application", "sources"], NameSpace::Vertices),
        (vec!["application", "operators"], NameSpace::Vertices),
        (vec!["application", "sinks"], NameSpace::Vertices),
        (vec!["topology", "nodes"], NameSpace::Nodes),
        (vec!["topology", "sites"], NameSpace::Nodes),
        (vec!["topology", "links"], NameSpace::Links),
        (vec!["events"], NameSpace::Events),
    ];
    for (path, space) in tables.into_iter().chain(assignments) {
        if let Some(table) = find(root, &path).filter(|table| table.table().is_some()) {
            // What only an override names may be a slip, which the readers refuse.
            table.table_mut().retain(|name, entry| entry.implied || !is_removed(space, name));
        }
    }
    if let Some(list) = find(root, &["application", "streams"]).filter(|list| list.list().is_some())
    {
        let stays = |stream: &&Value| {
            let mut ends = ["from", "to"].into_iter().filter_map(|end| stream.get(end));
            let is_change = stream.entries().count() > 2 && !stream.implied;
            !(is_change && ends.any(|end| is_removed(NameSpace::Vertices, end.text().trim())))
        };
        *list = list.with_list(list.items().iter().filter(stays).cloned().collect());
    }
}

fn find<'a>(root: &'a mut Value, path: &[&str]) -> Option<&'a mut Value> {
    path.iter().try_fold(root, |table, key| table.has(key).then(|| &mut table.table_mut()[*key]))
}
