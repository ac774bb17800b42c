//! Which operators stand still for a plan, and until when.

use std::collections::BTreeSet;

use super::{PlannedPause, TransferKind, Wiring};
use crate::model::{Time, VertexId};

impl Wiring {
    /// Pauses operators until the state of the `awaited` ones has arrived, and `restart` longer.
    pub fn pause(&mut self, operators: BTreeSet<VertexId>, awaited: Vec<VertexId>, restart: Time) {
        self.pauses.push(PlannedPause { operators, awaited, restart, until: Time::NEVER });
    }

    pub fn is_reconfiguring(&self) -> bool {
        !self.moving.is_empty() || !self.pauses.is_empty()
    }

    /// Whether only the nodes of vertices, and the routes between them, are in use.
    pub fn is_steady(&self) -> bool {
        !self.is_reconfiguring() && self.transfers.is_empty() && self.frozen.is_empty()
    }

    pub fn is_paused_by_plan(&self, vertex: VertexId) -> bool {
        self.moving.contains_key(&vertex)
            || self.pauses.iter().any(|p| p.operators.contains(&vertex))
    }

    pub fn is_paused(&self, vertex: VertexId) -> bool {
        self.is_paused_by_plan(vertex) || self.frozen.contains(&vertex)
    }

    pub fn paused(&self) -> BTreeSet<VertexId> {
        let planned = self.pauses.iter().flat_map(|pause| &pause.operators);
        planned.chain(self.moving.keys()).chain(&self.frozen).copied().collect()
    }

    /// When the next pause ends, of those whose state has arrived.
    pub fn next_resumption(&self) -> Time {
        self.pauses.iter().map(|pause| pause.until).min().unwrap_or(Time::NEVER)
    }

    /// Starts the restart time of the pauses that no longer wait for state.
    pub fn time_pauses(&mut self, now: Time) {
        let rescaling = self.transfers().filter(|&(_, kind)| kind == TransferKind::Rescaling);
        let rescaling = BTreeSet::from_iter(rescaling.map(|(operator, _)| operator));
        for pause in self.pauses.iter_mut().filter(|pause| pause.until == Time::NEVER) {
            pause.awaited.retain(|v| self.moving.contains_key(v) || rescaling.contains(v));
            if pause.awaited.is_empty() {
                pause.until = now + pause.restart;
            }
        }
    }

    pub fn end_pauses(&mut self, now: Time) {
        self.time_pauses(now);
        self.pauses.retain(|pause| pause.until > now);
    }
}
