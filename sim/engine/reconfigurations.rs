//! Follows each plan until its last operator has resumed.

use super::plan::Plan;
use super::system::System;
use super::wiring::Wiring;
use super::{Reconfiguration, Trigger};
use crate::model::{NodeId, Seconds, Time, VertexId};

/// An operator that a plan has paused.
#[derive(Debug)]
struct PausedOperator {
    entry: usize,
    operator: VertexId,
    /// Where it migrates, until it has arrived or given up.
    target: Option<NodeId>,
    since: Time,
}

#[derive(Debug, Default)]
pub struct ReconfigurationLog {
    entries: Vec<Reconfiguration>,
    paused: Vec<PausedOperator>,
}

impl ReconfigurationLog {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn has_rescaled(&self) -> bool {
        self.entries.iter().any(|entry| !entry.scaled.is_empty())
    }

    /// Comes before the plan is carried out.
    pub fn begin(&mut self, plan: &Plan, trigger: Option<Trigger>, system: &System) {
        let System { network, wiring: Wiring { placement, .. }, now, .. } = system;
        let (entry, since) = (self.entries.len(), *now);
        let moves = plan.moves.iter().map(|(&operator, &to)| (operator, Some(to)));
        let all = moves.chain(plan.scales.keys().map(|&first| (first, None)));
        self.paused.extend(all.map(|(operator, target)| PausedOperator {
            entry,
            operator,
            target,
            since,
        }));
        let replicas = plan.scales.iter().flat_map(|(first, nodes)| {
            (first.index()..).map(VertexId::new).zip(nodes.iter().copied())
        });
        let (kept, started): (Vec<_>, _) =
            replicas.partition(|&(replica, _)| placement.runs(replica));
        let moved = kept.into_iter().filter(|&(replica, to)| placement.node(replica) != to);
        self.entries.push(Reconfiguration {
            at: network.recorder.clock(since),
            trigger,
            moved: plan.moves.clone().into_iter().chain(moved).collect(),
            abandoned: Vec::new(),
            scaled: plan.scales.iter().map(|(&first, nodes)| (first, nodes.len())).collect(),
            started,
            downtime: Seconds(0.0),
        });
    }

    /// Comes after every rewiring, which is when migrations and pauses end.
    pub fn update(&mut self, wiring: &Wiring, now: Time) {
        self.close(wiring, now, false);
    }

    pub fn finish(mut self, wiring: &Wiring, now: Time) -> Vec<Reconfiguration> {
        self.close(wiring, now, true);
        self.entries
    }

    fn close(&mut self, wiring: &Wiring, now: Time, is_end: bool) {
        self.paused.retain_mut(|PausedOperator { entry, operator, target, since }| {
            let entry = &mut self.entries[*entry];
            let reached = target.take_if(|_| is_end || !wiring.moving.contains_key(operator));
            if reached.is_some_and(|to| wiring.placement.node(*operator) != to) {
                entry.moved.retain(|(other, _)| other != operator);
                entry.abandoned.push(*operator);
            }
            let goes_on = !is_end && wiring.is_paused_by_plan(*operator);
            if !goes_on {
                entry.downtime = (now - *since).seconds();
            }
            goes_on
        });
    }
}
