//! Finds the attributes of a DOT file that have the name of a key but mean something else, as the
//! `size` of a task does. One value that is written as ours makes the attribute ours throughout.

use std::collections::BTreeSet;

use super::keys::{ImportedRole, flag};
use crate::import::graph::{Graph, GraphFormat, LONGEST_VALUE};
use crate::import::wording::{brief, fold};
use crate::input::keys::application::CARRIED_KEYS;
use crate::input::keys::{Fallback, Key, Shape};
use crate::input::{near, quantity};

const ROLE: Key = Key {
    name: "role",
    shape: Shape::Word(&["source", "operator", "sink"]),
    help: "",
    fallback: Fallback::Nothing,
};

/// How much a value looks like one for a key, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// Such as `state=running`.
    OtherKind,
    /// Such as `size=4000`, which may lack only its unit.
    NoUnit,
    /// Right or mistyped.
    Ours,
}

fn likeness(text: &str, shape: Shape) -> Likeness {
    let is_ours = match shape.form(false) {
        _ if text.starts_with(['{', '[']) || text.len() > LONGEST_VALUE => true,
        Shape::Number(_) | Shape::Drawn(_) => {
            let number = text.trim_start_matches(['-', '−', '+', '.', ',']);
            let has_unit = quantity::number(text).is_err() && text.contains(char::is_alphabetic);
            match number.starts_with(|c: char| c.is_ascii_digit()) {
                true if shape.dimension().is_some() && !has_unit => return Likeness::NoUnit,
                is_number => is_number || text.parse::<f64>().is_ok(),
            }
        }
        Shape::Word(words) => {
            words.iter().any(|word| {
                fold(word) == fold(text).trim_end_matches('s') || fold(word) == fold(text)
            }) || near(text, words.iter().copied()).is_some()
        }
        Shape::Flag => flag(text).is_some(),
        Shape::Table(_) | Shape::Named(_) => false,
        _ => true,
    };
    if is_ours { Likeness::Ours } else { Likeness::OtherKind }
}

/// By their folded names.
#[derive(Default)]
pub struct Homonyms {
    pub of_vertices: BTreeSet<String>,
    pub of_edges: BTreeSet<String>,
    pub notes: Vec<String>,
}

impl Homonyms {
    pub fn find(graph: &Graph) -> Self {
        let mut found = Self::default();
        if graph.format != GraphFormat::Dot {
            return found;
        }
        // Whether each vertex sends, and whether it receives.
        let mut positions = vec![[false; 2]; graph.nodes.len()];
        for edge in &graph.edges {
            (positions[edge.ends[0]][0], positions[edge.ends[1]][1]) = (true, true);
        }
        for key in ImportedRole::ALL.iter().flat_map(|role| role.keys()).chain([&ROLE]) {
            if let Some(why) = on_vertices(graph, key, &positions)
                && found.of_vertices.insert(fold(key.name))
            {
                found.notes.push(format!("ignored `{}` on vertices, {why}", key.name));
            }
        }
        for key in CARRIED_KEYS {
            let name = fold(key.name);
            let values = graph.edges.iter().filter_map(|edge| edge.attributes.whole(&name));
            if let Some(why) = unlike(values, key, true) {
                found.notes.push(format!("ignored `{}` on edges, {why}", key.name));
                found.of_edges.insert(name);
            }
        }
        found
    }
}

/// Why the attribute of this name is not `key`, if it is not.
fn on_vertices(graph: &Graph, key: &Key, positions: &[[bool; 2]]) -> Option<String> {
    let name = fold(key.name);
    let value = |node: usize| graph.nodes[node].attributes.whole(&name);
    let having = || (0..graph.nodes.len()).filter(|&node| value(node).is_some());
    // A default lands on every vertex, whichever it is meant for.
    let own = having().filter(|&node| !graph.inherits(node, &name));
    let places = BTreeSet::from_iter(own.map(|node| positions[node]));
    let is_polygon = |node: usize| graph.nodes[node].attributes.get(&["shape"]) == Some("polygon");
    match key.name {
        "weight"
            if having().count() == positions.len() && places.iter().any(|&[sends, _]| sends) =>
        {
            Some("since every vertex has one, and only sinks have that key".into())
        }
        "skew" if having().any(is_polygon) => Some("since it slants a polygon".into()),
        _ => unlike(having().filter_map(value), key, places.len() > 1),
    }
}

/// Why these are no values of `key`, if they are not. Numbers without a unit are a mistake, unless
/// the attribute `is_everywhere`, as the costs of a task graph are.
fn unlike<'a>(
    values: impl Iterator<Item = &'a str>,
    key: &Key,
    is_everywhere: bool,
) -> Option<String> {
    let (mut best, mut last) = (None, None);
    for text in values {
        // The values from one default are one text, which need not be read again.
        if last.replace(text).is_some_and(|last| std::ptr::eq(last, text)) {
            continue;
        }
        match likeness(text, key.shape) {
            Likeness::Ours => return None,
            like if best.is_none_or(|(best, _)| like > best) => best = Some((like, text)),
            _ => {}
        }
    }
    match (best?, key.shape.dimension()) {
        ((Likeness::NoUnit, text), Some(dimension)) => is_everywhere.then(|| {
            let example = quantity::join("10", dimension.usual_units()[0]);
            format!(
                "where `{}` has no unit; to have it read, write it as in \"{example}\"",
                brief(text)
            )
        }),
        ((_, text), _) => Some(format!("where `{}` is no value of that key", brief(text))),
    }
}
