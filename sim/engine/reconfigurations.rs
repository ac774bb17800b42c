//! Follows each set of moves until its last operator has arrived or given up.

use std::collections::{BTreeMap, BTreeSet};

use super::wiring::Wiring;
use super::{Reconfiguration, Trigger};
use crate::model::{NodeId, Seconds, Time, VertexId};

#[derive(Debug, Default)]
pub struct ReconfigurationLog {
    /// Until the end, `moved` has every operator that set out.
    entries: Vec<Reconfiguration>,
    /// For each operator on its way: its entry, its target and when it paused.
    under_way: BTreeMap<VertexId, (usize, NodeId, Time)>,
    /// By entry, the operators that did not arrive.
    abandoned: BTreeSet<(usize, VertexId)>,
}

impl ReconfigurationLog {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// `at` is `now` as results give it.
    pub fn begin(
        &mut self,
        moved: Vec<(VertexId, NodeId)>,
        trigger: Option<Trigger>,
        now: Time,
        at: Seconds,
    ) {
        let entry = self.entries.len();
        self.under_way.extend(moved.iter().map(|&(operator, to)| (operator, (entry, to, now))));
        let (abandoned, downtime) = Default::default();
        self.entries.push(Reconfiguration { at, trigger, moved, abandoned, downtime });
    }

    /// Comes after every rewiring, which is when migrations end.
    pub fn update(&mut self, wiring: &Wiring, now: Time) {
        self.close(wiring, now, |operator| !wiring.moving.contains_key(operator));
    }

    pub fn finish(mut self, wiring: &Wiring, now: Time) -> Vec<Reconfiguration> {
        self.close(wiring, now, |_| true);
        for (entry, Reconfiguration { moved, abandoned, .. }) in self.entries.iter_mut().enumerate()
        {
            let astray = moved.extract_if(.., |&mut (v, _)| self.abandoned.contains(&(entry, v)));
            abandoned.extend(astray.map(|(operator, _)| operator));
        }
        self.entries
    }

    fn close(&mut self, wiring: &Wiring, now: Time, is_over: impl Fn(&VertexId) -> bool) {
        for (operator, (entry, to, paused)) in self.under_way.extract_if(.., |v, _| is_over(v)) {
            self.entries[entry].downtime = (now - paused).seconds();
            if wiring.placement.node(operator) != to {
                self.abandoned.insert((entry, operator));
            }
        }
    }
}
