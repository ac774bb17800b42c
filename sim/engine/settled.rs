//! Which replayed messages had gone their whole way before, so that nothing of them is missing.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Time;

#[derive(Debug, Default)]
pub struct Settled {
    /// By vertex; empty without checkpoints.
    pub regions: Vec<usize>,
    /// By region: its last rollback, and the births of what was still owed then.
    rollbacks: BTreeMap<usize, (Time, BTreeSet<Time>)>,
}

impl Settled {
    /// Of a message that is bound for the vertex at this index.
    pub fn has(&self, vertex: usize, birth: Time) -> bool {
        let rollback = self.regions.get(vertex).and_then(|region| self.rollbacks.get(region));
        rollback.is_some_and(|(time, owed)| birth < *time && !owed.contains(&birth))
    }

    /// A region rolls back while these messages are under way, by their vertices and births.
    pub fn roll_back(&mut self, region: usize, under_way: &[(usize, Time)], now: Time) {
        let owed = under_way.iter().filter(|&&(vertex, birth)| !self.has(vertex, birth));
        let owed = owed.map(|&(_, birth)| birth).collect();
        self.rollbacks.insert(region, (now, owed));
    }
}
