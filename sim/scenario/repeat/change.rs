//! An entry that is written out changes the copy of that name.

use crate::scenario::tree::{Value, remove_rivals};

/// Keys that say where a table's contents come from. The other keys mean nothing for another origin.
const ORIGINS: [&str; 3] = ["file", "steps", "model"];

/// Keys whose text is short for `{ file = … }`.
const FILES: [&str; 2] = ["trace", "mobility"];

/// Gives `copy` the keys of `change`, and keeps its others.
pub fn apply(copy: &mut Value, change: &Value) {
    let is_new_origin = |key: &&str| change.has(key) && !copy.has(key);
    if copy.table().is_none() || change.table().is_none() || ORIGINS.iter().any(is_new_origin) {
        *copy = change.clone();
        return;
    }
    copy.implied &= change.implied;
    let table = copy.table_mut();
    // All go first, so that a change with both of two rivals is refused as any entry would be.
    change.entries().for_each(|(key, _)| remove_rivals(table, key));
    for (key, new) in change.entries() {
        let Some(old) = table.get_mut(key) else {
            table.insert(key.into(), new.clone());
            continue;
        };
        if FILES.contains(&key) && !old.text().is_empty() {
            *old = old.with_table([("file", old.clone())]);
        }
        apply(old, new);
    }
}
