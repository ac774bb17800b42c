//! The simulated system at one instant: its queues, their wiring, and the conditions they run under.

use std::sync::Arc;

use super::conditions::Conditions;
use super::driver::Driver;
use super::network::{Network, Station, StationKind};
use super::wiring::Wiring;
use super::{Scheduler, Settings};
use crate::model::{Approaches, Element, Instance, Placement, Rate, Seed, Time, Topology};

#[derive(Debug)]
pub struct System {
    pub instance: Arc<Instance>,
    pub now: Time,
    pub network: Network,
    pub wiring: Wiring,
    pub conditions: Conditions,
    scheduler: Scheduler,
    /// `None` when the wiring has changed since it was made.
    driver: Option<Driver>,
    /// To the nodes of the vertices; `None` when the wiring has changed since they were listed.
    approaches: Option<Approaches>,
}

impl System {
    /// Wired, empty and at time zero. Its sources are silent until [`Self::apply_load`].
    pub fn new(
        instance: &Arc<Instance>,
        placement: &Placement,
        settings: &Settings,
        seed: Seed,
    ) -> Self {
        let mut network = Network::new(&instance.application, settings, seed);
        let mut system = Self {
            instance: Arc::clone(instance),
            now: Time::ZERO,
            wiring: Wiring::new(Arc::clone(instance), placement.clone(), seed, &mut network),
            network,
            conditions: Conditions::new(instance),
            scheduler: settings.scheduler,
            driver: None,
            approaches: None,
        };
        system.rewire();
        system
    }

    pub fn topology(&self) -> &Arc<Topology> {
        &self.conditions.topology
    }

    pub fn is_measuring(&self) -> bool {
        self.network.recorder.measured.contains(&self.now)
    }

    /// Lets everything before `until` happen, or before a migrating operator arrives.
    pub fn run(&mut self, until: Time) {
        let Self { network, wiring, now, scheduler, driver, .. } = self;
        let driver = driver.get_or_insert_with(|| Driver::new(*scheduler, network, wiring, *now));
        *now = driver.run(network, wiring, *now, until);
    }

    /// Follows every change to the placement, the migrations or the topology.
    pub fn rewire(&mut self) {
        self.wiring.rewire(&mut self.network, &self.conditions.topology, self.now);
        (self.driver, self.approaches) = (None, None);
    }

    /// Whether changes to these nodes and links may alter the wiring.
    pub fn is_affected_by(&mut self, elements: &[Element]) -> bool {
        let Self { instance, wiring, conditions: Conditions { topology, .. }, .. } = self;
        let hosts = || instance.application.vertices().map(|vertex| wiring.placement.node(vertex));
        elements.iter().any(|&element| {
            let approaches = self.approaches.get_or_insert_with(|| topology.approaches(hosts()));
            !wiring.moving.is_empty() || approaches.include(topology, element)
        })
    }

    /// Rounds the work left on shared nodes to the picosecond as a rewiring does, so that leaving
    /// one out changes no result.
    pub fn restart_sharing(&mut self) {
        let Self { instance, network, wiring, conditions, now, .. } = self;
        if network.stations.iter().any(|station| station.processor.is_some()) {
            network.unshare(*now);
            network.share(&instance.application, &wiring.placement, &conditions.topology, *now);
        }
    }

    /// Gives sources and operators the rates and selectivities that hold now.
    pub fn apply_load(&mut self) {
        let vertices = self.instance.application.vertices().zip(self.conditions.load());
        for (Station { kind, due, .. }, (vertex, &load)) in
            self.network.stations.iter_mut().zip(vertices)
        {
            let up = self.conditions.topology.node(self.wiring.placement.node(vertex)).up;
            match kind {
                StationKind::Source { source, .. } => {
                    source.set_rate(Rate(if up { load } else { 0.0 }), self.now, due)
                }
                StationKind::Operator { outlet, .. } => outlet.set_selectivity(load),
                _ => {}
            }
        }
        self.driver.take_if(|driver| driver.is_stale(&self.network, &self.wiring));
    }
}
