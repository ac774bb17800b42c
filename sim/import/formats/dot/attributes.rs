//! Lists of attributes, which the nodes and edges of one statement or default share.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::text::{DotLabel, DotString};
use crate::import::graph::Attributes;
use crate::import::wording::{fold, is_in};

/// What igraph and NetworkX write where a node or edge has no value.
const MISSING: &str = "NaN nan None";
/// What a layout adds beside positions and sizes.
const OF_LAYOUTS: &str = "_draw_ _ldraw_ _hdraw_ _tdraw_ _hldraw_ _tldraw_ rects vertices";

pub struct DotAttribute {
    /// As written: to Graphviz, `Key` is not `key`.
    pub name: String,
    pub value: DotValue,
}

pub enum DotValue {
    /// It only takes back a default or an earlier value.
    Unset,
    /// The attribute under the name that importers look for.
    Text(Attributes),
    /// With the attribute as it stands if the label is too long to be drawn.
    Label(DotLabel, Attributes),
    /// What tells an edge from others between the same nodes.
    Key(String),
}

impl DotAttribute {
    pub fn new(name: String, value: DotString) -> Self {
        let entry = |text: &str| {
            let mut entry = Attributes::default();
            entry.set(&name, text);
            entry
        };
        let value = match fold(&name).as_str() {
            _ if name == "key" => DotValue::Key(value.raw),
            _ if value.raw.is_empty() || is_in(OF_LAYOUTS, &name) => DotValue::Unset,
            // Graphviz's own default, which says no more than the node's name.
            "label" if value.raw == "\\N" => DotValue::Unset,
            "label" => {
                let label = DotLabel::new(value);
                let entry = entry(&label.template);
                DotValue::Label(label, entry)
            }
            "name" | "linklabel" | "linktype" | "linknote" => {
                DotValue::Text(entry(&value.as_name()))
            }
            // A node may be called `None`.
            other if other != "on" && is_in(MISSING, &value.raw) => DotValue::Unset,
            _ => DotValue::Text(entry(&value.as_value())),
        };
        Self { name, value }
    }
}

/// No two have the same name.
#[derive(Clone, Default)]
pub struct DotAttributes(Rc<[Rc<DotAttribute>]>);

impl DotAttributes {
    pub fn new(all: Vec<DotAttribute>) -> Self {
        Self::last_of_each(Vec::from_iter(all.into_iter().map(Rc::new)).iter())
    }

    fn last_of_each<'a>(all: impl DoubleEndedIterator<Item = &'a Rc<DotAttribute>>) -> Self {
        let mut seen = BTreeSet::new();
        let kept = Vec::from_iter(all.rev().filter(|&one| seen.insert(one.name.as_str())));
        Self(kept.into_iter().rev().cloned().collect())
    }

    /// These and then the `later`, which replace those of their names.
    pub fn with(&self, later: &Self) -> Self {
        Self::last_of_each(self.0.iter().chain(later.0.iter()))
    }

    pub fn all(&self) -> &[Rc<DotAttribute>] {
        &self.0
    }

    pub fn key(&self) -> Option<&str> {
        self.0.iter().find_map(|one| match &one.value {
            DotValue::Key(key) => Some(key.as_str()),
            _ => None,
        })
    }

    /// Whether the `shape` is one whose label is a list of fields.
    pub fn is_record(&self) -> bool {
        self.0.iter().any(|one| match &one.value {
            DotValue::Text(entry) if one.name == "shape" => {
                matches!(entry.get(&["shape"]), Some("record" | "Mrecord"))
            }
            _ => false,
        })
    }
}
