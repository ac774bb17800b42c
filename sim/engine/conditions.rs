//! The rates, selectivities, links and failures that hold at present.

use std::sync::Arc;

use crate::model::{Action, Element, Instance, Rate, Topology, VertexId};

/// Where actions came from. Those of one cause are taken back together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Event(usize),
    Failure(usize),
    /// The program that steps the simulation.
    Caller,
}

#[derive(Debug)]
pub struct Conditions {
    /// The actions in force. Of two on one value, the later holds.
    active: Vec<(Cause, Action)>,
    /// Each vertex's rate or selectivity while no action overrides it.
    usual: Vec<f64>,
    pub topology: Arc<Topology>,
}

impl Conditions {
    pub fn new(instance: &Instance) -> Self {
        let app = &instance.application;
        let usual = |v| app.operator(v).map_or(app.flow(v).rate.0, |operator| operator.selectivity);
        let topology = Arc::clone(&instance.topology);
        Self { active: Vec::new(), usual: app.vertices().map(usual).collect(), topology }
    }

    pub fn begin(&mut self, cause: Cause, actions: &[Action]) {
        for action in actions {
            match action {
                Action::Move(..) => {}
                Action::Restore(_) => self.active.retain(|(_, earlier)| !action.replaces(earlier)),
                _ => {
                    // Nothing takes a caller's action back, so what it replaces is of no more use.
                    if cause == Cause::Caller {
                        self.active.retain(|(_, earlier)| !action.replaces(earlier));
                    }
                    self.active.push((cause, action.clone()));
                }
            }
        }
    }

    pub fn end(&mut self, cause: Cause) {
        self.active.retain(|&(by, _)| by != cause);
    }

    /// A source's trace has reached a new rate.
    pub fn follow_trace(&mut self, source: VertexId, rate: Rate) {
        self.usual[source.index()] = rate.0;
    }

    /// Makes `topology` what the actions in force make of the `intact` one.
    pub fn update_topology(&mut self, intact: &Topology) {
        self.topology = Arc::new(intact.changed(|nodes, links| {
            for (_, action) in &self.active {
                match *action {
                    Action::SetLatency(link, latency) => links[link.index()].latency = latency,
                    Action::SetBandwidth(link, speed) => links[link.index()].bandwidth = speed,
                    Action::Fail(Element::Node(node)) => nodes[node.index()].up = false,
                    Action::Fail(Element::Link(link)) => links[link.index()].up = false,
                    Action::Move(..)
                    | Action::SetRate(..)
                    | Action::SetSelectivity(..)
                    | Action::Restore(_) => {}
                }
            }
        }));
    }

    /// Each source's rate and each operator's selectivity, by vertex.
    pub fn load(&self) -> Vec<f64> {
        self.load_after(&[])
    }

    /// As [`Self::load`], were these actions done.
    pub fn load_after(&self, actions: &[Action]) -> Vec<f64> {
        let mut load = self.usual.clone();
        for action in self.active.iter().map(|(_, action)| action).chain(actions) {
            if let Action::SetRate(vertex, Rate(value)) | Action::SetSelectivity(vertex, value) =
                *action
            {
                load[vertex.index()] = value;
            }
        }
        load
    }
}
