//! Makes one link of an edge and its opposite, and of parallel links.

use std::collections::BTreeMap;

use super::conversion::Conversion;
use super::link::{ImportedLink, StatedLink};
use crate::import::notes::note;
use crate::import::options::Parallel;
use crate::model::Bandwidth;
use crate::model::wording::count;

impl Conversion<'_> {
    pub(super) fn merge_parallel(&mut self, links: Vec<ImportedLink>) -> Vec<ImportedLink> {
        let with_keys =
            |links: &[ImportedLink]| links.iter().filter(|link| !link.own.0.is_empty()).count();
        let keyed = with_keys(&links);
        // Names and a scenario's keys cannot be added up.
        let are_distinct = keyed > 0 || links.iter().any(|link| link.name.is_some());
        let usual = if are_distinct { Parallel::Keep } else { Parallel::Sum };
        let how = self.options.parallel.unwrap_or(usual);
        let (before, directed) = (links.len(), links.iter().filter(|link| link.directed).count());
        let (links, paired) = pair_directions(links);
        let (mut merged, mut first, mut parallel) =
            (Vec::<ImportedLink>::new(), BTreeMap::new(), 0);
        for link in links {
            let [from, to] = link.ends;
            let at = *first.entry([from.min(to), from.max(to)]).or_insert(merged.len());
            parallel += usize::from(at < merged.len());
            match (merged.get_mut(at), how) {
                (Some(kept), Parallel::Sum) => {
                    kept.bandwidth = (kept.bandwidth + link.bandwidth).min(Bandwidth::LIMIT.0);
                    kept.latency = kept.latency.min(link.latency);
                    kept.assumed_bandwidth |= link.assumed_bandwidth;
                    kept.assumed_latency |= link.assumed_latency;
                    kept.merged += 1;
                }
                (Some(kept), Parallel::Fastest) if link.bandwidth > kept.bandwidth => *kept = link,
                (Some(_), Parallel::Fastest) => {}
                _ => merged.push(link),
            }
        }
        if directed > 0 {
            let found = match directed == before {
                true => "the graph is directed".into(),
                false => format!("the graph has {}", count(directed, "directed edge")),
            };
            let pairs = count(paired, "opposite pair");
            self.notes.push(format!("{found}, but links carry both ways: {pairs} became one link each, as slow as the slower way"));
        }
        if parallel > 0 {
            let links = count(parallel, "parallel link");
            self.notes.push(match how {
                Parallel::Sum => note(
                    format!(
                        "merged {links} into the first of each pair of nodes, adding up bandwidths"
                    ),
                    &["parallel"],
                ),
                Parallel::Fastest => {
                    format!("left out {links}, keeping the fastest of each pair of nodes").into()
                }
                Parallel::Keep => {
                    format!("kept {links}; a route uses only one link between two nodes").into()
                }
            });
        }
        if with_keys(&merged) < keyed {
            let lost = count(keyed - with_keys(&merged), "merged link");
            self.notes.push(format!("ignored the draws and further keys of {lost}"));
        }
        merged
    }
}

/// Gives a directed edge what only its opposite states, so that no assumed value outdoes that.
pub fn share_between_directions(links: &mut [StatedLink]) {
    let mut unpaired: BTreeMap<[usize; 2], Vec<usize>> = BTreeMap::new();
    for at in 0..links.len() {
        let StatedLink { ends: [from, to], directed: true, .. } = links[at] else { continue };
        let Some(opposite) = unpaired.get_mut(&[to, from]).and_then(Vec::pop) else {
            unpaired.entry([from, to]).or_default().push(at);
            continue;
        };
        for (own, other) in [(at, opposite), (opposite, at)] {
            let StatedLink { bandwidth, is_unlimited, latency, kilometres, .. } = links[other];
            let link = &mut links[own];
            if link.bandwidth.is_none() && !link.is_unlimited {
                (link.bandwidth, link.is_unlimited) = (bandwidth, is_unlimited);
            }
            if link.latency.is_none() && link.kilometres.is_none() {
                (link.latency, link.kilometres) = (latency, kilometres);
            }
        }
    }
}

/// A directed edge and its opposite are the two directions of one link. Says how many pairs there are.
fn pair_directions(links: Vec<ImportedLink>) -> (Vec<ImportedLink>, usize) {
    let (mut kept, mut paired) = (Vec::<ImportedLink>::new(), 0);
    let mut unpaired: BTreeMap<[usize; 2], Vec<usize>> = BTreeMap::new();
    for link in links {
        if !link.directed {
            kept.push(link);
        } else if let Some(at) = unpaired.get_mut(&[link.ends[1], link.ends[0]]).and_then(Vec::pop)
        {
            kept[at].bandwidth = kept[at].bandwidth.min(link.bandwidth);
            kept[at].latency = kept[at].latency.max(link.latency);
            kept[at].is_measured |= link.is_measured;
            paired += 1;
        } else {
            unpaired.entry(link.ends).or_default().push(kept.len());
            kept.push(link);
        }
    }
    (kept, paired)
}
