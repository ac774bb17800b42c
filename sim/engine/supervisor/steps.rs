//! The steps of a takeover, and of a restart from a checkpoint.

use super::{RecoveryStep, RegionState, Supervised, SupervisedRegion, Supervisor};
use crate::engine::wiring::TransferKind;
use crate::model::{Application, VertexId};

impl Supervisor {
    /// The next thing to do at this instant, if any.
    pub fn next_step(&self, system: &Supervised<'_>) -> Option<RecoveryStep> {
        let Supervised { app, wiring, now, .. } = system;
        let due = self.takeovers.iter().find(|(_, takeover)| takeover.at <= *now);
        let has_transfer = |kind, of: &dyn Fn(VertexId) -> bool| {
            wiring.transfers().any(|(operator, own)| own == kind && of(operator))
        };
        let of_region = |(number, region): (usize, &SupervisedRegion)| match region.state {
            RegionState::Undetected(time) if time <= *now => Some(RecoveryStep::RollBack(number)),
            RegionState::Down if self.can_load(number, system) => Some(RecoveryStep::Load(number)),
            RegionState::Loading => {
                let is_own = |operator| self.region(app, operator) == number;
                (!has_transfer(TransferKind::Restoration, &is_own))
                    .then_some(RecoveryStep::Restart(number))
            }
            RegionState::Restarting(time) if time <= *now => Some(RecoveryStep::Resume(number)),
            _ => None,
        };
        let can_copy = |&&standby: &&VertexId| {
            app.logical().twin(standby).is_some_and(|operator| {
                let [from, to] = [operator, standby].map(|vertex| wiring.placement.node(vertex));
                !wiring.frozen.contains(&operator) && system.topology.joins(from, to)
            }) && system.is_fed(standby)
                && !has_transfer(TransferKind::Copy, &|own| own == standby)
        };
        (due.map(|(&operator, _)| RecoveryStep::TakeOver(operator)))
            .or_else(|| self.regions.iter().enumerate().find_map(of_region))
            .or_else(|| self.outdated.iter().find(can_copy).copied().map(RecoveryStep::CopyState))
    }

    /// The operators of a region, standbys aside.
    fn operators(&self, region: usize, app: &Application) -> Vec<VertexId> {
        let own = |&v: &VertexId| self.region(app, v) == region && !app.logical().is_standby(v);
        app.operators().iter().copied().filter(own).collect()
    }

    fn can_load(&self, region: usize, system: &Supervised<'_>) -> bool {
        self.operators(region, system.app).into_iter().all(|operator| {
            let node = |vertex| system.wiring.placement.node(vertex);
            let reaches = |other| system.topology.joins(other, node(operator));
            let runs = |&sender: &VertexId| system.wiring.placement.runs(sender);
            // With nothing to fetch it needs no store, but to restart while cut off would be in vain.
            self.store.is_some_and(reaches)
                || system.stored_size(region, operator).0 <= 0.0
                    && system.app.upstream(operator).filter(runs).map(node).any(reaches)
        })
    }

    /// Takes a step as far as the rewiring that has to follow.
    pub fn take(&mut self, step: RecoveryStep, system: &mut Supervised<'_>) {
        let Supervised { app, topology, now, .. } = *system;
        match step {
            RecoveryStep::TakeOver(operator) => {
                self.takeovers.remove(&operator);
                system.wiring.fail_over(operator, system.network, topology, now);
                self.outdated.extend(app.logical().twin(operator));
                system.wiring.cancel_transfers(|own| app.logical().twin(own) == Some(operator));
                let region = self.region(app, operator);
                if matches!(
                    self.regions[region].state,
                    RegionState::Loading | RegionState::Restarting(_)
                ) {
                    self.regions[region].state = RegionState::Down;
                }
            }
            RecoveryStep::CopyState(standby) => {
                let ends = [app.logical().twin(standby).unwrap_or(standby), standby];
                let ends = ends.map(|vertex| system.wiring.placement.node(vertex));
                let (copy, state) = ((standby, TransferKind::Copy), app.snapshot_size(standby));
                system.wiring.transfer(copy, ends, state, system.network);
                if system.wiring.transfers().all(|other| other != copy) {
                    self.outdated.remove(&standby);
                }
            }
            RecoveryStep::RollBack(region) => {
                self.regions[region].state = RegionState::Down;
                system.wiring.cancel_transfers(|operator| self.region(app, operator) == region);
                let own = app.operators().iter().filter(|&&v| self.region(app, v) == region);
                let standbys = Vec::from_iter(own.filter(|&&v| app.logical().is_standby(v)));
                self.outdated.extend(standbys);
            }
            RecoveryStep::Load(region) => {
                self.regions[region].state = RegionState::Loading;
                system.wiring.cancel_transfers(|operator| self.region(app, operator) == region);
                for operator in self.operators(region, app) {
                    let (node, state) = (
                        system.wiring.placement.node(operator),
                        system.stored_size(region, operator),
                    );
                    let ends = [self.store.unwrap_or(node), node];
                    system.wiring.transfer(
                        (operator, TransferKind::Restoration),
                        ends,
                        state,
                        system.network,
                    );
                }
            }
            RecoveryStep::Restart(region) => {
                self.regions[region].state = RegionState::Restarting(now + self.restart_time);
            }
            RecoveryStep::Resume(region) => {
                self.regions[region].state = RegionState::Running;
                let region_of = &self.region_of;
                self.dead.retain(|&dead| region_of[app.logical().position(dead)] != region);
                system.network.load_checkpoint(app, region, now);
            }
        }
    }
}
