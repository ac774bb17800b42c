//! Finds what a change has struck, and decides who waits for a standby and who for a restart.

use std::collections::BTreeSet;

use super::{RegionState, Supervised, Supervisor, Takeover};
use crate::engine::wiring::TransferKind;
use crate::model::{Application, VertexId};

impl Supervisor {
    /// Comes before every rewiring. It freezes what must lose nothing, and takes that out of `afresh`.
    pub fn notice(
        &mut self,
        afresh: &mut BTreeSet<VertexId>,
        broken: &[(VertexId, TransferKind)],
        system: &mut Supervised<'_>,
    ) {
        let (app, mut struck) = (system.app, BTreeSet::new());
        for &operator in app.operators().iter().filter(|&&v| app.logical().is_standby(v)) {
            if afresh.contains(&operator) || !system.is_fed(operator) {
                self.outdated.insert(operator);
            }
        }
        for &operator in app.operators().iter().filter(|&&v| !app.logical().is_standby(v)) {
            struck.extend(self.notice_operator(operator, afresh, system));
        }
        for &(operator, kind) in broken {
            let region = self.region(app, operator);
            match kind {
                TransferKind::Rescaling if self.store.is_some() => {
                    _ = struck.insert((region, true))
                }
                TransferKind::Restoration => self.regions[region].state = RegionState::Down,
                _ => {}
            }
        }
        if self.store.is_some() {
            let severed = self.find_severed(system);
            struck.extend(
                severed.difference(&self.severed).map(|ends| (self.region_of[ends[0]], true)),
            );
            self.severed = severed;
        }
        for (region, restarts) in struck {
            self.begin_outage(region, system);
            let state = &mut self.regions[region].state;
            if restarts && *state == RegionState::Running {
                *state = RegionState::Undetected(system.now + self.detect_after);
            }
        }
        system.wiring.frozen = self.frozen(system);
        afresh.retain(|operator| !system.wiring.frozen.contains(operator));
        self.abort_checkpoints(system);
    }

    /// Gives its region if it has just failed, and whether that has to restart.
    fn notice_operator(
        &mut self,
        operator: VertexId,
        afresh: &mut BTreeSet<VertexId>,
        system: &Supervised<'_>,
    ) -> Option<(usize, bool)> {
        let (region, is_up) = (self.region(system.app, operator), system.is_up(operator));
        let standby = system.app.logical().twin(operator).filter(|&standby| system.is_fed(standby));
        let is_ready = standby.is_some_and(|standby| !self.outdated.contains(&standby));
        let was_kept = self.takeovers.get(&operator).is_some_and(|takeover| takeover.is_lossless);
        let has_failed = !is_up || afresh.contains(&operator) || was_kept;
        let state = &mut self.regions[region].state;
        let is_stopped = !matches!(state, RegionState::Running | RegionState::Undetected(_));
        if is_stopped && has_failed {
            *state = RegionState::Down;
        }
        let is_lossless = has_failed && is_ready && !is_stopped && !self.dead.contains(&operator);
        let is_new = !self.takeovers.contains_key(&operator);
        if is_lossless || !is_up && standby.is_some() {
            let at = system.now + self.detect_after;
            let takeover = self.takeovers.entry(operator).or_insert(Takeover { at, is_lossless });
            takeover.is_lossless &= is_lossless;
            if takeover.is_lossless {
                return is_new.then_some((region, false));
            }
        } else {
            self.takeovers.remove(&operator);
        }
        if self.store.is_none() {
            afresh.extend(was_kept.then_some(operator));
            return None;
        }
        // To move an operator that waits for its restart is no failure.
        (has_failed && self.dead.insert(operator) && !(is_stopped && is_up))
            .then_some((region, true))
    }

    fn find_severed(&self, system: &Supervised<'_>) -> BTreeSet<[usize; 2]> {
        let (graph, placement) = (system.app.logical(), &system.wiring.placement);
        let counts = |&end: &VertexId| {
            graph.runs(end) && !graph.is_standby(end) && !self.takeovers.contains_key(&end)
        };
        let streams = system.app.streams().map(|id| system.app.stream(id)).map(|s| [s.from, s.to]);
        let severed = streams.filter(|ends| {
            ends.iter().all(counts)
                && !system.topology.joins(placement.node(ends[0]), placement.node(ends[1]))
        });
        severed.map(|ends| ends.map(|end| graph.position(end))).collect()
    }

    fn frozen(&self, system: &Supervised<'_>) -> BTreeSet<VertexId> {
        let app = system.app;
        let is_frozen = |&vertex: &VertexId| match self.regions[self.region(app, vertex)].state {
            _ if app.sink(vertex).is_some() => false,
            RegionState::Running | RegionState::Undetected(_) => {
                self.dead.contains(&vertex)
                    || self.takeovers.get(&vertex).is_some_and(|takeover| takeover.is_lossless)
                    || self.store.is_some() && app.source(vertex).is_some() && !system.is_up(vertex)
            }
            _ => true,
        };
        app.vertices().filter(is_frozen).collect()
    }

    /// An operator has other replicas, so what its region has loaded is in the wrong places.
    pub fn notice_rescaling(&mut self, app: &Application, operator: VertexId) {
        let region = self.region(app, operator);
        if let state @ (RegionState::Loading | RegionState::Restarting(_)) =
            &mut self.regions[region].state
        {
            *state = RegionState::Down;
        }
    }

    pub fn notice_arrival(&mut self, operator: VertexId, kind: TransferKind) {
        if kind == TransferKind::Copy {
            self.outdated.remove(&operator);
        }
    }
}
