//! Tells from a name which template it is a copy of, so that reports can show copies together.
//!
//! A study keeps this once, whatever its size and its sweep, and no run's record holds any of it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::indices::{Indices, braces};
use crate::scenario::tree::{Value, one_by_one};

/// A name that the indices could be read into in more ways than this counts as no copy.
const MAX_TRIES: usize = 1000;

/// Names are unique within each of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NameSpace {
    Vertices,
    /// Sites too.
    Nodes,
    Links,
    Events,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Templates {
    indices: BTreeMap<String, IndexValues>,
    /// Those with the most indices come first, since the others may only change their copies.
    names: BTreeMap<NameSpace, Vec<String>>,
}

/// All that an index is at some point of the sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct IndexValues {
    count: u64,
    names: BTreeSet<String>,
}

/// A name, as a copy.
#[derive(Clone, Debug, PartialEq)]
pub struct TemplateCopy<'a> {
    /// With the number of a replica or of a site's node, as in `detect{shop}#2`.
    pub template: String,
    /// Each index with its value.
    pub values: Vec<(&'a str, &'a str)>,
}

impl Templates {
    /// Those of a scenario whose copies are not made yet.
    pub(in crate::scenario) fn of(root: &Value, indices: &Indices) -> Self {
        let mut all = Self::default();
        if indices.is_empty() {
            return all;
        }
        for (name, values) in indices.all() {
            let names = values.list().unwrap_or_default().iter().map(|name| name.text().into());
            let count = values.number().unwrap_or(0.0) as u64;
            all.indices.insert(name.into(), IndexValues { count, names: names.collect() });
        }
        let streams = root.get("application").and_then(|app| one_by_one(app.get("streams")?).ok());
        let ends = streams.iter().flat_map(Value::items).flat_map(|s| [s.get("from"), s.get("to")]);
        let keys = |section| {
            let table = root.get("topology").into_iter().flat_map(move |t| t.entries_of(section));
            table.map(|(name, _)| name)
        };
        for (space, names) in [
            (NameSpace::Vertices, Vec::from_iter(ends.flatten().map(Value::text))),
            (NameSpace::Nodes, keys("sites").chain(keys("nodes")).collect()),
            (NameSpace::Links, keys("links").collect()),
            (NameSpace::Events, root.entries_of("events").map(|(name, _)| name).collect()),
        ] {
            all.add(space, names.into_iter().filter(|name| !indices.named_by(name).is_empty()));
        }
        all
    }

    fn add<'a>(&mut self, space: NameSpace, templates: impl Iterator<Item = &'a str>) {
        let known = self.names.entry(space).or_default();
        known.extend(templates.map(String::from));
        known.sort_by_cached_key(|name| (Reverse(braces(name).count()), name.clone()));
        known.dedup();
    }

    /// Adds those of another point, or of another study.
    pub fn extend(&mut self, other: &Self) {
        for (name, values) in &other.indices {
            let own = self.indices.entry(name.clone()).or_default();
            own.count = own.count.max(values.count);
            own.names.extend(values.names.iter().cloned());
        }
        for (&space, templates) in &other.names {
            self.add(space, templates.iter().map(String::as_str));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.names.values().all(Vec::is_empty)
    }

    /// `None` for a name that was written out.
    pub fn copy<'a>(&'a self, space: NameSpace, name: &'a str) -> Option<TemplateCopy<'a>> {
        let within = |space, (stem, suffix): (&'a str, &str)| {
            self.names.get(&space)?.iter().find_map(|template| {
                let (mut values, mut tries) = (Vec::new(), MAX_TRIES);
                self.matches(template, stem, &mut values, &mut tries)
                    .then(|| TemplateCopy { template: format!("{template}{suffix}"), values })
            })
        };
        // A site's nodes and their LAN links add a number to its name.
        let of_site = || {
            let at = name.rfind('-').filter(|&at| name[at + 1..].parse::<u32>().is_ok())?;
            within(NameSpace::Nodes, name.split_at(at))
        };
        match space {
            NameSpace::Vertices => {
                within(space, name.split_at(name.find('#').unwrap_or(name.len())))
            }
            NameSpace::Nodes | NameSpace::Links => within(space, (name, "")).or_else(of_site),
            NameSpace::Events => within(space, (name, "")),
        }
    }

    /// The template of a copy, and any other name as it is.
    pub fn group(&self, space: NameSpace, name: &str) -> String {
        self.copy(space, name).map_or_else(|| name.into(), |copy| copy.template)
    }

    fn matches<'a>(
        &'a self,
        template: &'a str,
        name: &'a str,
        values: &mut Vec<(&'a str, &'a str)>,
        tries: &mut usize,
    ) -> bool {
        let mut named = braces(template).filter_map(|(at, i)| Some((at, i, self.indices.get(i)?)));
        let Some((at, index, known)) = named.next() else { return template == name };
        let Some(name) = name.strip_prefix(&template[..at.start]) else { return false };
        let earlier = values.iter().find(|(other, _)| *other == index).map(|&(_, value)| value);
        for (value, rest) in (1..=name.len()).filter_map(|end| name.split_at_checked(end)) {
            if !known.has(value) || earlier.is_some_and(|earlier| earlier != value) {
                continue;
            }
            let Some(left) = tries.checked_sub(1) else { return false };
            *tries = left;
            values.push((index, value));
            if self.matches(&template[at.end..], rest, values, tries) {
                return true;
            }
            values.pop();
        }
        false
    }
}

impl IndexValues {
    fn has(&self, value: &str) -> bool {
        let is_plain = !value.starts_with(['0', '+']);
        is_plain && value.parse().is_ok_and(|number: u64| number <= self.count)
            || self.names.contains(value)
    }
}
