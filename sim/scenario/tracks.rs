//! Puts the tracks that devices take from files into a scenario's tree.

use super::sweep::Sweep;
use super::tree::{Data, Files, Value, options_of, selects_file, slot};
use crate::input::Diagnostic;
use crate::input::keys::FileType;

/// Whether a key has a say in which file of a track is read, or how.
pub fn selects_track(path: &[String]) -> bool {
    let is_option = |key: &String| key == "file" || options_of(FileType::Track).contains_key(key);
    path.get(3).is_some_and(|key| key == "mobility") && path.get(4).is_none_or(is_option)
}

/// Each `mobility`, with its key.
fn all(root: &Value) -> Vec<([String; 4], Value)> {
    let nodes = root.get("topology").into_iter().flat_map(|part| part.entries_of("nodes"));
    let keyed = |(name, node): (&str, &Value)| {
        let path = ["topology", "nodes", name, "mobility"].map(String::from);
        let mobility = node.get("mobility")?;
        let value = Value { path: Some(path.join(".").into()), ..mobility.clone() };
        Some((path, value))
    };
    nodes.filter_map(keyed).collect()
}

/// `root` has its copies.
pub fn read(root: &mut Value, files: &Files) -> Result<(), Diagnostic> {
    for (path, value) in all(root) {
        *slot(root, &path, &value)? = files.track(&value)?;
    }
    Ok(())
}

/// For a tree that is to be written. It gets up to `room` points, and still names the other files.
/// If it keeps its templates, each of their `copies` gets an entry with its own points.
pub fn save(
    root: &mut Value,
    copies: Option<&Value>,
    sweep: &Sweep,
    files: &Files,
    mut room: usize,
) -> Result<(), Diagnostic> {
    let tracks = all(copies.unwrap_or(root));
    for (path, value) in all(root) {
        *slot(root, &path, &value)? = Files::anchor(&value);
    }
    // Such an entry would outlast a change to its template, or its copy.
    let changes_copies = |key: &[String]| {
        let of_nodes = key[0] == "topology" && key.get(1).is_none_or(|own| own == "nodes");
        key.iter().any(|part| part == "repeat")
            || key[0] == "topology" && selects_file(key)
            || of_nodes && key.get(3).is_none_or(|own| own == "mobility")
    };
    if copies.is_some() && sweep.keys().any(|swept| changes_copies(&swept.path)) {
        return Ok(());
    }
    for (path, value) in tracks {
        if sweep.keys().any(|swept| swept.path.len() > path.len() && swept.path.starts_with(&path))
        {
            continue;
        }
        let read = files.track(&value)?;
        if let Data::Track(track) = &read.data
            && let Some(left) = room.checked_sub(track.point_count())
        {
            room = left;
            *slot(root, &path, &value)? = read;
        }
    }
    Ok(())
}
