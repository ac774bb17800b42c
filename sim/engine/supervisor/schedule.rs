//! Begins checkpoints while a region is undisturbed, and aborts them when it is not.

use super::{RegionState, Supervised, SupervisedRegion, Supervisor};
use crate::model::Application;

impl Supervisor {
    /// By region: whether a failure holds a part of it up.
    fn broken(&self, app: &Application) -> Vec<bool> {
        let mut broken =
            Vec::from_iter(self.regions.iter().map(|r| r.state != RegionState::Running));
        self.severed.iter().for_each(|ends| broken[self.region_of[ends[0]]] = true);
        self.takeovers.keys().for_each(|&operator| broken[self.region(app, operator)] = true);
        broken
    }

    /// By region: whether a barrier could be held up, and would hold other inputs with it.
    fn disturbed(&self, Supervised { app, wiring, .. }: &Supervised<'_>) -> Vec<bool> {
        let mut disturbed = self.broken(app);
        for vertex in wiring.paused().into_iter().filter(|&v| !app.logical().is_standby(v)) {
            disturbed[self.region(app, vertex)] = true;
        }
        disturbed
    }

    pub fn abort_checkpoints(&mut self, system: &mut Supervised<'_>) {
        for (region, is_disturbed) in self.disturbed(system).into_iter().enumerate() {
            if is_disturbed && system.network.has_checkpoint_in_progress(region) {
                system.network.abort_checkpoint(region, system.now);
                self.regions[region].owes_checkpoint = true;
            }
        }
    }

    /// Of the checkpoints that fell due in the measured span, if any did.
    pub fn skipped_share(&self) -> Option<f64> {
        (self.due > 0).then(|| self.skipped as f64 / self.due as f64)
    }

    /// Begins the checkpoints that are due, and watches the regions that are whole again. One that
    /// falls due while the last is in progress is left out.
    pub fn carry_on(&mut self, system: &mut Supervised<'_>) {
        if self.next_checkpoint <= system.now {
            self.next_checkpoint = system.now + self.every;
            let is_measured = system.network.recorder.measured.contains(&system.now);
            for (number, region) in self.regions.iter_mut().enumerate() {
                region.owes_checkpoint = !system.network.has_checkpoint_in_progress(number);
                self.due += u64::from(is_measured);
                self.skipped += u64::from(is_measured && !region.owes_checkpoint);
            }
        }
        let waits =
            |region: &SupervisedRegion| !region.failures.is_empty() && !region.is_catching_up;
        if !self.regions.iter().any(|region| region.owes_checkpoint || waits(region)) {
            return;
        }
        let (broken, disturbed) = (self.broken(system.app), self.disturbed(system));
        let has_store = self.store.is_some_and(|store| system.topology.node(store).up);
        for (number, region) in self.regions.iter_mut().enumerate() {
            if waits(region) && !broken[number] {
                region.is_catching_up = true;
                system.network.catch_up.watch(system.app, number, system.now);
            }
            if region.owes_checkpoint && has_store && !disturbed[number] {
                region.owes_checkpoint = false;
                system.network.begin_checkpoint(system.app, number, system.now);
            }
        }
    }
}
