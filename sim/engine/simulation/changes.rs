//! How the system changes, by the scenario's events and a program's actions alike.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use super::Simulation;
use crate::engine::overrides::Cause;
use crate::engine::plan::Plan;
use crate::engine::system::System;
use crate::engine::timeline::Occurrence;
use crate::engine::{Excess, Mark, MarkKind, actions};
use crate::model::{Action, Restart, Time, VertexId};

impl Simulation {
    /// Where the guard of the settings will say why it has ended the run, if it does.
    pub(crate) fn excess(&self) -> Arc<OnceLock<Excess>> {
        self.system.guard.as_ref().map(|guard| Arc::clone(&guard.excess)).unwrap_or_default()
    }

    /// Does what is due at this instant, triggers aside.
    pub(super) fn settle(&mut self) {
        self.resume_arrived();
        if self.timeline.next_time() <= self.system.now {
            let due = self.timeline.take_due(self.system.now, &mut self.system.conditions);
            self.enact(due);
        }
        self.roam();
        self.play_tenancies();
        self.resume();
    }

    pub(in crate::engine) fn apply_unchecked(&mut self, actions: &[Action]) {
        if let [Action::Admit(nodes)] = actions {
            return self.admit(nodes);
        }
        let (name, actions) = (actions::mark_name(self.instance(), actions), actions.to_vec());
        self.enact(vec![Occurrence { cause: Cause::Caller, name, actions, ends: false }]);
        self.resume();
    }

    fn enact(&mut self, occurrences: Vec<Occurrence>) {
        let is_marked = occurrences.iter().any(|occurrence| occurrence.mark().is_some());
        if is_marked || self.system.conditions.has_link_step() {
            self.read_meter();
        }
        let System { conditions, instance, .. } = &mut self.system;
        for Occurrence { cause, actions, ends, .. } in &occurrences {
            if *ends { conditions.end(*cause, actions) } else { conditions.begin(*cause, actions) }
        }
        let touched = conditions.update(&instance.topology);
        let System { conditions, roaming, now, .. } = &mut self.system;
        roaming.notice(&touched.elements, &conditions.topology, *now);
        let has_roamed = !touched.elements.is_empty() && !self.attach_devices().1.is_empty();
        let rewired = has_roamed || self.system.is_affected_by(&touched.elements);
        let mut felt = touched.load;
        if rewired {
            let elements = BTreeSet::from_iter(touched.elements);
            let in_use = |system: &System| system.wiring.uses(&elements, system.topology());
            felt = felt || in_use(&self.system);
            self.rewire();
            felt = felt || in_use(&self.system);
        } else if !touched.elements.is_empty() {
            self.system.restart_sharing();
        }
        if rewired || touched.load {
            self.system.apply_load();
            self.follow_sizes();
            let was_overloaded = self.overloads.at_end();
            self.watch_overload();
            if occurrences.is_empty() && self.overloads.at_end() != was_overloaded {
                self.overloads.by_trace.push(self.now());
            }
        }
        if !self.has_ended() {
            let begun = occurrences.iter().filter(|o| !o.ends).flat_map(|o| &o.actions);
            let plan = Plan::of(&self.system, begun);
            occurrences.into_iter().for_each(|occurrence| self.mark(occurrence, felt));
            self.reconfigure(&plan);
            self.start_cohort();
        }
    }

    fn mark(&mut self, occurrence: Occurrence, felt: bool) {
        let Some(kind) = occurrence.mark() else { return };
        let (at, name) = (self.now(), occurrence.name);
        let mark = Mark { felt, ..Mark::new(at, kind, name) };
        self.phases.mark(mark, &mut self.system.network.recorder, self.system.now);
        if let Some(monitor) = self.monitor.as_mut().filter(|_| kind != MarkKind::Change) {
            monitor.notice_failure(&self.system);
        }
    }

    fn reconfigure(&mut self, plan: &Plan) {
        if plan.is_empty() {
            return;
        }
        let now = self.system.now;
        let trigger = self.last_trigger.filter(|&(time, _)| time == now).map(|(_, why)| why);
        self.read_meter();
        self.phases.reconfigure(&mut self.system.network.recorder, now);
        self.reconfigurations.begin(plan, trigger, &self.system);
        self.pause_for(plan);
        plan.scales.iter().for_each(|(&first, nodes)| self.system.rescale(first, nodes));
        self.system.wiring.moving.extend(&plan.moves);
        self.rewire();
        self.watch_overload();
    }

    fn pause_for(&mut self, plan: &Plan) {
        let (System { instance, wiring, .. }, settings) = (&mut self.system, &self.origin.settings);
        let (app, restart) = (&instance.application, Time::from(settings.restart_time));
        if settings.restart == Restart::Application {
            let operators = app.vertices().filter(|&vertex| app.operator(vertex).is_some());
            let awaited = plan.scales.keys().chain(plan.moves.keys()).copied().collect();
            return wiring.pause(operators.collect(), awaited, restart);
        }
        for &first in plan.scales.keys() {
            wiring.pause(
                app.logical().slots(first).map(VertexId::new).collect(),
                vec![first],
                restart,
            );
        }
        // A migration is a pause by itself.
        for &operator in plan.moves.keys().filter(|_| restart > Time::ZERO) {
            wiring.pause([operator].into(), vec![operator], restart);
        }
    }

    /// Ends the pauses that are over, takes the steps of recovery that are due, and then begins
    /// checkpoints. Even a change at this instant may have brought an operator in.
    pub(super) fn resume(&mut self) {
        loop {
            self.resume_arrived();
            let Some((supervisor, mut system)) = self.system.supervised() else { return };
            let Some(step) = supervisor.next_step(&system) else {
                return supervisor.carry_on(&mut system);
            };
            self.read_meter();
            self.system.recover(step);
            self.rewire();
            self.follow_sizes();
            self.watch_overload();
        }
    }

    /// Resumes the operators whose state has reached their nodes, once they have restarted.
    fn resume_arrived(&mut self) {
        let now = self.system.now;
        while self.system.wiring.has_arrivals(&self.system.network, now)
            || self.system.wiring.next_resumption() <= now
        {
            self.read_meter();
            let System { network, wiring, supervisor, .. } = &mut self.system;
            let (was_reconfiguring, paused) = (wiring.is_reconfiguring(), wiring.paused());
            for (operator, kind) in wiring.end_arrived(network, now) {
                supervisor
                    .iter_mut()
                    .for_each(|supervisor| supervisor.notice_arrival(operator, kind));
            }
            wiring.end_pauses(now);
            self.rewire();
            self.watch_overload();
            if let Some(monitor) = self.monitor.as_mut().filter(|_| was_reconfiguring) {
                monitor.start_cooldown(now);
                monitor.restart_load(&self.system, paused.into_iter());
            }
        }
    }

    /// Gives the outputs of operators with several inputs the size that their mix now has.
    pub(super) fn follow_sizes(&mut self) {
        if let Some(sizes) = self.system.new_sizes() {
            self.read_meter();
            let System { network, wiring, conditions, now, .. } = &mut self.system;
            wiring.resize(&sizes, network, &conditions.topology, *now);
        }
    }

    /// Comes before every change to the wiring or the phase.
    pub(super) fn read_meter(&mut self) {
        if let Some(used) = self.meter.read(&self.system) {
            self.phases.consume(&used);
        }
    }

    /// Follows every change to the load, the network or the placement. An operator's pause does not
    /// end an overload: its arrival may.
    pub(super) fn watch_overload(&mut self) {
        self.system.cap_replicas();
        let System { network, wiring, now, .. } = &self.system;
        let pending = self.overloads.at_end() && wiring.is_reconfiguring();
        if *now < network.recorder.measured.end && !pending {
            self.overloads.look(&self.system);
        }
    }

    pub(super) fn start_cohort(&mut self) {
        let System { network, conditions, now, .. } = &mut self.system;
        network.recorder.start_cohort(*now, conditions.load());
    }

    pub(super) fn rewire(&mut self) {
        self.system.rewire();
        self.reconfigurations.update(&self.system.wiring, self.system.now);
    }
}
