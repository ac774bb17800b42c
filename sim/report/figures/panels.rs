//! Deals a sweep's points out to panels, in a grid that follows the keys.

use indexmap::{IndexMap, IndexSet};

use super::keys;
use super::series::SeriesSet;
use crate::report::thinning::{subgrid, values};
use crate::study::SweptKey;

/// Sweep points that share a panel.
#[derive(Clone)]
pub struct PanelGroup {
    /// What they agree in, in words; empty if all points do.
    pub setting: String,
    title: String,
    /// Never empty.
    pub points: Vec<usize>,
}

impl PanelGroup {
    pub fn title(&self) -> String {
        self.title.clone()
    }
}

pub struct Panels {
    pub shown: Vec<PanelGroup>,
    /// How many there were before thinning.
    pub all: usize,
    /// For `Figure::row`.
    pub row: Option<usize>,
}

impl Panels {
    /// At most `most` groups of the points that agree in the `kept` keys.
    pub fn new(set: &SeriesSet<'_>, kept: impl Fn(&SweptKey) -> bool, most: usize) -> Self {
        let (params, points) = (&set.results.params, &set.results.points);
        let varies = |key: &&SweptKey| {
            points.iter().any(|p| p.params.get(&key.key) != points[0].params.get(&key.key))
        };
        let keys: Vec<_> = params.iter().filter(|key| kept(key)).filter(varies).cloned().collect();
        let mut groups: IndexMap<_, Vec<usize>> = IndexMap::new();
        for (index, point) in points.iter().enumerate() {
            groups.entry(values(keys.iter(), &point.params)).or_default().push(index);
        }
        let settings: Vec<_> = groups.values().map(|members| &points[members[0]].params).collect();
        let shown = subgrid(&keys, &settings, most);

        // The axis with the most values runs along the rows, since a page is wider than a panel.
        let rows_along = |axis: usize| {
            let mut rows: IndexMap<_, Vec<usize>> = IndexMap::new();
            for &group in &shown {
                let others = keys.iter().filter(|key| key.axis != axis);
                rows.entry(values(others, settings[group])).or_default().push(group);
            }
            rows.into_values().collect::<Vec<_>>()
        };
        let axes: IndexSet<_> = keys.iter().map(|key| key.axis).collect();
        let rows = axes.into_iter().rev().map(rows_along).min_by_key(Vec::len);
        let rows = rows.unwrap_or_else(|| vec![shown.clone()]);
        let group = |&at: &usize| {
            let setting = keys::setting(&keys, params, settings[at]);
            let title = keys::capitalised(&setting, keys.first());
            PanelGroup { setting, title, points: groups[at].clone() }
        };
        Self {
            shown: rows.iter().flatten().map(group).collect(),
            all: groups.len(),
            row: rows.first().map(Vec::len),
        }
    }

    /// A panel for each sweep point.
    pub fn of_points(set: &SeriesSet<'_>, most: usize) -> Self {
        Self::new(set, |_| true, most)
    }

    /// The first point of each panel.
    pub fn points(&self) -> Vec<usize> {
        self.shown.iter().map(|group| group.points[0]).collect()
    }
}
