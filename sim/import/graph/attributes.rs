//! The attributes of a graph, a node or an edge.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::import::wording::{fold, is_in};

/// Longer values are drawings or prose, and one default may stand for those of every node.
pub const LONGEST_VALUE: usize = 2_000;

/// Values by folded name: `LinkSpeedRaw` and `link_speed_raw` are both `linkspeedraw`. A later
/// value hides an earlier one. Beside them are the file's spellings of the names that folding changed.
#[derive(Clone, Debug, Default)]
pub struct Attributes(pub Vec<(Rc<str>, Rc<str>)>, Vec<Rc<str>>);

/// The name under which [`Attributes`] have a value.
pub fn fold_attribute(name: &str) -> String {
    // Only case tells `MBps` from `Mbps`.
    if name.contains("Bps") { fold(&name.replace("Bps", "bytes/s")) } else { fold(name) }
}

/// The folded name of each attribute that has a value in any of these, with the file's spelling.
pub fn attribute_names<'a>(
    all: impl Iterator<Item = &'a Attributes> + Clone,
) -> BTreeMap<&'a str, &'a str> {
    // Few are distinct, so they are inserted one by one rather than collected and sorted.
    let mut names = BTreeMap::new();
    names.extend(all.clone().flat_map(Attributes::iter).map(|(name, _)| (name, name)));
    let mut spellings = BTreeSet::new();
    spellings.extend(all.flat_map(|one| &one.1).map(|spelling| &**spelling));
    for spelling in spellings {
        if let Some(name) = names.get_mut(&*fold_attribute(spelling)) {
            *name = spelling;
        }
    }
    names
}

impl Attributes {
    pub fn set(&mut self, name: &str, value: &str) {
        let folded = fold_attribute(name);
        if folded != name {
            self.1.push(name.into());
        }
        self.0.push((folded.into(), value.trim().into()));
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
        self.1.extend_from_slice(&other.1);
    }

    /// A value of any length.
    pub fn whole(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().rfind(|(key, _)| **key == *name)?;
        (!value.is_empty()).then_some(value)
    }

    /// The first of `names` that has a value within [`LONGEST_VALUE`], and the value.
    pub fn entry<'n>(&self, names: &[&'n str]) -> Option<(&'n str, &str)> {
        let short = |value: &&str| value.len() <= LONGEST_VALUE;
        names.iter().find_map(|&name| Some((name, self.whole(name).filter(short)?)))
    }

    /// The names and values, hidden ones included.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|(name, value)| (&**name, &**value))
            .filter(|(_, value)| !value.is_empty())
    }

    pub fn get(&self, names: &[&str]) -> Option<&str> {
        self.entry(names).map(|(_, value)| value)
    }

    /// A value that should be a number, unless it is the NaN that pandas and igraph write for none.
    pub fn known(&self, name: &str) -> Option<&str> {
        self.get(&[name]).filter(|value| !value.eq_ignore_ascii_case("nan"))
    }

    /// A yes or a no, if it is there and is either.
    pub fn flag(&self, name: &str) -> Option<bool> {
        match self.get(&[name])?.to_ascii_lowercase().as_str() {
            "1" | "1.0" | "true" | "yes" => Some(true),
            "0" | "0.0" | "false" | "no" => Some(false),
            _ => None,
        }
    }
}

/// Whether an attribute only says how Graphviz or an editor draws something.
pub fn is_drawing(name: &str) -> bool {
    const STARTS: &str = "color font label style shape arrow head tail pen rank";
    const ENDS: &str = "color label tooltip url";
    const WORDS: &str = "pos lp xlp width height fixedsize dir constraint group margin peripheries \
        id class minlen image href comment lhead ltail samehead sametail";
    is_in(WORDS, name)
        || STARTS.split(' ').any(|start| name.starts_with(start))
        || ENDS.split(' ').any(|end| name.ends_with(end))
}
