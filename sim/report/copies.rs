//! Puts the copies of a template together, so that a thousand shops read as well as one.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};

use crate::model::wording::count;
use crate::scenario::{NameSpace, TemplateCopy, Templates};

/// So many copies are called by their own names.
pub const MOST_NAMED: usize = 3;

/// A template is split by so many places; the rarer ones then count as one.
const MOST_PLACES: usize = 4;

/// `detect7, detect23`, or `detect{shop} ×38` for more than a few.
pub fn label(template: &str, names: &[&str]) -> String {
    labels(template, names).join(", ")
}

/// The same, as items of a list.
pub fn labels(template: &str, names: &[&str]) -> Vec<String> {
    if names.len() > MOST_NAMED {
        return vec![format!("{template} ×{}", names.len())];
    }
    let mut names = names.to_vec();
    // So `detect7` comes before `detect23`.
    names.sort_by_key(|name| (name.len(), *name));
    names.into_iter().map(String::from).collect()
}

/// Things by the template of their names, in order of appearance. One that is no copy is alone.
pub fn by_template<'a, T>(
    templates: &Templates,
    space: NameSpace,
    things: impl IntoIterator<Item = (&'a str, T)>,
) -> IndexMap<String, Vec<T>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (name, thing) in things {
        groups.entry(templates.group(space, name)).or_default().push(thing);
    }
    groups
}

/// The same for vertices, under their labels, and with few copies each by itself under its own name.
pub fn unless_few<'a, T>(
    templates: &Templates,
    things: impl IntoIterator<Item = (&'a str, T)>,
) -> Vec<(String, Vec<T>)> {
    let named = things.into_iter().map(|(name, thing)| (name, (name, thing)));
    let mut rows = Vec::new();
    for (template, copies) in by_template(templates, NameSpace::Vertices, named) {
        if copies.len() > MOST_NAMED {
            let (names, things): (Vec<_>, _) = copies.into_iter().unzip();
            rows.push((label(&template, &names), things));
        } else {
            rows.extend(copies.into_iter().map(|(name, thing)| (name.into(), vec![thing])));
        }
    }
    rows
}

/// Names in a list, with many copies of a template as one item.
pub fn listed_names<'a>(
    templates: &Templates,
    space: NameSpace,
    names: impl IntoIterator<Item = &'a str>,
) -> Vec<String> {
    let groups = by_template(templates, space, names.into_iter().map(|name| (name, name)));
    groups.iter().flat_map(|(template, names)| labels(template, names)).collect()
}

/// Likewise for the marks of one instant, such as `outage7` and `outage7 ends`.
pub fn listed_marks<'a>(
    templates: &Templates,
    marks: impl Iterator<Item = &'a str>,
) -> Vec<String> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (position, mark) in marks.enumerate() {
        let (event, end) = mark.strip_suffix(" ends").map_or((mark, ""), |event| (event, " ends"));
        let key = match templates.copy(NameSpace::Events, event) {
            Some(copy) => (copy.template + end, 0),
            None => (String::new(), position),
        };
        groups.entry(key).or_default().push(mark);
    }
    groups.iter().flat_map(|((template, _), marks)| labels(template, marks)).collect()
}

/// The copies of one template that are placed alike.
pub struct PlacedAlike<'a> {
    /// A node, the template of each copy's node, or how many nodes.
    pub place: String,
    /// Each with its node.
    pub vertices: Vec<(&'a str, &'a str)>,
}

impl PlacedAlike<'_> {
    pub fn names(&self) -> Vec<&str> {
        self.vertices.iter().map(|&(vertex, _)| vertex).collect()
    }
}

/// A placement by template, and each template by place, the commonest first.
pub fn by_place<'a>(
    templates: &Templates,
    placement: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> IndexMap<String, Vec<PlacedAlike<'a>>> {
    let pairs = placement.into_iter().map(|pair| (pair.0, pair));
    let groups = by_template(templates, NameSpace::Vertices, pairs);
    groups.into_iter().map(|(template, copies)| (template, split(templates, copies))).collect()
}

fn split<'a>(templates: &Templates, copies: Vec<(&'a str, &'a str)>) -> Vec<PlacedAlike<'a>> {
    let mut places = IndexMap::<_, Vec<_>>::new();
    for (vertex, node) in copies {
        places.entry(place(templates, vertex, node)).or_default().push((vertex, node));
    }
    places.sort_by_key(|_, vertices| Reverse(vertices.len()));
    let nodes = |vertices: &[(_, &'a str)]| IndexSet::<_>::from_iter(vertices.iter().map(|v| v.1));
    if places.len() > MOST_PLACES {
        // An even spread has no place that is worth naming before the others.
        let named = places.values().take_while(|own| own.len() > 2 * places[MOST_PLACES - 1].len());
        let named = named.count();
        let rest = Vec::from_iter(places.drain(named..).flat_map(|(_, vertices)| vertices));
        places
            .insert(count(nodes(&rest).len(), if named > 0 { "other node" } else { "node" }), rest);
    }
    let alike = |(place, vertices): (String, Vec<_>)| match Vec::from_iter(nodes(&vertices))[..] {
        [node] => PlacedAlike { place: node.into(), vertices },
        _ => PlacedAlike { place, vertices },
    };
    places.into_iter().map(alike).collect()
}

/// `shop{shop}-1` must not be said of a copy that runs in another shop.
fn place(templates: &Templates, vertex: &str, node: &str) -> String {
    let Some(TemplateCopy { template, values }) = templates.copy(NameSpace::Nodes, node) else {
        return node.into();
    };
    let own = templates.copy(NameSpace::Vertices, vertex).map(|copy| copy.values);
    let own = own.unwrap_or_default();
    match values.iter().all(|value| own.contains(value)) {
        true => template,
        false if values.iter().all(|(index, _)| own.iter().any(|own| own.0 == *index)) => {
            format!("another {template}")
        }
        false => format!("some {template}"),
    }
}
