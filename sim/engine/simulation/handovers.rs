//! What happens when devices roam.
//!
//! In a fleet that is too often for a barrier, which takes time for every station. So where only the
//! device's own streams are concerned, a handover happens in passing.

use super::Simulation;
use crate::engine::monitor::Monitor;
use crate::engine::system::System;
use crate::engine::workload::of_roaming;
use crate::model::Time;

impl Simulation {
    /// Runs to `until`, or to a handover that needs a barrier.
    pub(super) fn run_past_handovers(&mut self, until: Time) {
        let is_watched = self.monitor.as_ref().is_some_and(Monitor::awaits_handovers);
        let in_passing = !is_watched && self.system.hands_over_alone();
        self.system.refresh();
        while in_passing && self.system.roaming.next_time() < until && !self.system.is_halted() {
            self.system.run(self.system.roaming.next_time(), true);
            self.roam();
        }
        self.system.run(until.min(self.system.roaming.next_time()), false);
    }

    /// Gives the devices that are due their cells, and their streams new routes.
    pub(super) fn roam(&mut self) {
        let (looks, devices) = self.attach_devices();
        if looks == 0 {
            return;
        }
        let mut laid = None;
        if devices.is_empty() || self.system.hands_over_alone() {
            let streams = self.system.wiring.displaced(&devices, self.system.topology());
            self.system.catch_up(&streams);
            self.meter.read_streams(&self.system, &streams);
            self.system.hand_over(&streams);
            laid = Some(streams.len());
        } else {
            self.read_meter();
            self.rewire();
        }
        let System { instance, guard, .. } = &mut self.system;
        let cells = instance.topology.coverage().cells.len();
        let work = of_roaming(&instance.application, [looks, cells], laid);
        guard.iter_mut().for_each(|guard| guard.count_roaming(work));
    }

    /// Gives the number of devices that were due, and those whose routes have to follow.
    pub(super) fn attach_devices(&mut self) -> (usize, Vec<usize>) {
        let System { roaming, conditions, now, .. } = &mut self.system;
        let roamed = roaming.take_due(&mut conditions.topology, *now);
        self.handovers += if self.has_ended() { 0 } else { roamed.handovers };
        self.has_roamed |= !roamed.devices.is_empty();
        self.monitor.iter_mut().filter(|_| roamed.has_new_cell).for_each(Monitor::notice_handover);
        (roamed.looks, roamed.devices)
    }

    /// What depends on where all devices are is worked out once in each interval of the time series.
    pub(super) fn review_roaming(&mut self) {
        if std::mem::take(&mut self.has_roamed) {
            self.follow_sizes();
            self.watch_overload();
        }
    }
}
