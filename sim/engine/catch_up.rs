//! Finds when the backlog of an outage is gone.
//!
//! A message is late if it was born before its region of the graph was whole again. A station is
//! behind from a late message until it is next empty, and the region has caught up with the last.

use std::collections::BTreeMap;

use crate::model::{Application, Time};

#[derive(Debug, Default)]
pub struct CatchUp {
    /// By vertex: its region, unless windows of time make its inputs late by themselves. It is empty
    /// until the first outage has ended.
    regions: Vec<Option<usize>>,
    /// By region: since when it is whole, and when a station that was behind last fell empty.
    watched: BTreeMap<usize, [Time; 2]>,
    /// The stations that are behind, and with which region's messages.
    behind: BTreeMap<usize, usize>,
}

impl CatchUp {
    /// A region is whole again.
    pub fn watch(&mut self, app: &Application, region: usize, now: Time) {
        if self.regions.is_empty() {
            self.regions = regions_before_windows(app);
        }
        self.watched.insert(region, [now; 2]);
    }

    /// A station is done with a message that is bound for this vertex, and has so many `left`.
    #[inline]
    pub fn pass(&mut self, [station, vertex]: [usize; 2], birth: Time, left: usize, now: Time) {
        if !self.regions.is_empty() {
            self.note([station, vertex], birth, left, now);
        }
    }

    #[inline(never)]
    fn note(&mut self, [station, vertex]: [usize; 2], birth: Time, left: usize, now: Time) {
        if let Some(region) = self.late_in(vertex, birth) {
            self.behind.insert(station, region);
        }
        if left == 0
            && let Some(region) = self.behind.remove(&station)
            && let Some([_, last]) = self.watched.get_mut(&region)
        {
            *last = now.max(*last);
        }
    }

    /// The region in which a message that is bound for this vertex is late, if it is.
    pub fn late_in(&self, vertex: usize, birth: Time) -> Option<usize> {
        let region = (*self.regions.get(vertex)?)?;
        self.watched.get(&region).filter(|[since, _]| birth < *since).map(|_| region)
    }

    /// Stops watching a region. Gives the time that it took, unless a station is still behind.
    pub fn close(&mut self, region: usize) -> Option<Time> {
        let [since, last] = self.watched.remove(&region)?;
        let behind = self.behind.extract_if(.., |_, own| *own == region).count();
        (behind == 0).then_some(last - since)
    }
}

fn regions_before_windows(app: &Application) -> Vec<Option<usize>> {
    let graph = app.logical();
    let mut regions = Vec::from_iter(graph.regions().into_iter().map(Some));
    for &vertex in app.order() {
        if regions[graph.position(vertex)].is_none() || app.closes_by_time(vertex) {
            app.downstream(vertex).for_each(|next| regions[graph.position(next)] = None);
        }
    }
    app.vertices().map(|vertex| regions[graph.position(vertex)]).collect()
}
