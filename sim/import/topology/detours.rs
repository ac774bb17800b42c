//! Finds links whose measured latency no route would have, since a detour takes less.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::conversion::Conversion;
use super::link::ImportedLink;
use crate::import::notes::{Note, Override};
use crate::model::wording::count;
use crate::model::{Seconds, Time};

/// A detour that takes more than this share of the link's latency may come of rounding.
const CLOSE: f64 = 0.99;
/// The links that the searches may follow in all. Beyond, the note counts those found so far.
const SEARCH_BUDGET: usize = 3_000_000;

/// A link, and the quickest way between its ends.
struct Detour<'a> {
    link: &'a ImportedLink,
    latency: Time,
    /// The node before the last.
    via: usize,
}

impl Conversion<'_> {
    pub(super) fn detour_note(&self, links: &[ImportedLink]) -> Option<Note> {
        if self.options.detours.is_some() {
            return None;
        }
        let (detours, is_complete) = detours(self.graph.nodes.len(), links);
        let gain = |detour: &&Detour| Time::from(Seconds(detour.link.latency)) - detour.latency;
        let Detour { link, latency, via } = detours.iter().max_by_key(gain)?;
        let [from, to, via] = [link.ends[0], link.ends[1], *via].map(|at| &self.naming.names[at]);
        let text = format!(
            "a detour beats the latency of {}{}, and routes of least latency take it: {from} to {to} is {} by way of {via}, not {}",
            if is_complete { "" } else { "at least " },
            count(detours.len(), "link"),
            latency.seconds(),
            Seconds(link.latency),
        );
        Some(Note(text, vec![Override::Set("detours", "avoid")]))
    }
}

/// Also says whether all links were looked at.
fn detours(nodes: usize, links: &[ImportedLink]) -> (Vec<Detour<'_>>, bool) {
    let mut neighbours = vec![Vec::new(); nodes];
    for link in links {
        for side in [0, 1] {
            let latency = Time::from(Seconds(link.latency));
            neighbours[link.ends[side]].push((latency, link.ends[1 - side]));
        }
    }
    neighbours.iter_mut().for_each(|around| around.sort_unstable());
    // A link with a name or a drawn latency comes from a scenario, where it is meant as a spare.
    let is_measured =
        |link: &&ImportedLink| link.is_measured && link.name.is_none() && !link.own.has("latency");
    let has_way_round =
        |link: &&ImportedLink| link.ends.iter().all(|&end| neighbours[end].len() > 1);
    let mut by_start = BTreeMap::<usize, Vec<_>>::new();
    for link in links.iter().filter(is_measured).filter(has_way_round) {
        by_start.entry(link.ends[0]).or_default().push(link);
    }
    let (mut found, mut budget) = (Vec::new(), SEARCH_BUDGET);
    for (start, own) in by_start {
        if budget == 0 {
            return (found, false);
        }
        let limit = |link: &ImportedLink| Time::from(Seconds(CLOSE * link.latency));
        let farthest = own.iter().copied().map(limit).max().unwrap_or_default();
        let reached = within(&neighbours, start, farthest, &mut budget);
        found.extend(own.into_iter().filter_map(|link| {
            let &(latency, via) = reached.get(&link.ends[1])?;
            (latency < limit(link) && via != start).then_some(Detour { link, latency, via })
        }));
    }
    (found, true)
}

/// The nodes that are nearer to `start` than `limit`, each with its latency and the node before it.
fn within(
    neighbours: &[Vec<(Time, usize)>],
    start: usize,
    limit: Time,
    budget: &mut usize,
) -> BTreeMap<usize, (Time, usize)> {
    let mut reached = BTreeMap::from([(start, (Time::ZERO, start))]);
    let mut open = BinaryHeap::from([Reverse((Time::ZERO, start))]);
    while let Some(Reverse((so_far, at))) = open.pop() {
        if reached[&at].0 < so_far {
            continue;
        }
        let onward = neighbours[at].iter().map(|&(more, next)| (so_far + more, next));
        for (latency, next) in onward.take_while(|&(latency, _)| latency < limit) {
            *budget = budget.saturating_sub(1);
            if reached.get(&next).is_none_or(|known| latency < known.0) {
                reached.insert(next, (latency, at));
                open.push(Reverse((latency, next)));
            }
        }
    }
    reached
}
