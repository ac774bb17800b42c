//! The rates, selectivities, links and failures that hold at present.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::overrides::{Cause, Dial, Overrides};
use crate::model::{
    Action, Attachment, Bandwidth, Element, Instance, LinkId, Rate, Seconds, Topology, VertexId,
};

#[derive(Debug)]
pub struct Conditions {
    overrides: Overrides,
    /// What may have a new value since the last [`Self::update`].
    turned: Vec<Dial>,
    /// Each vertex's rate or selectivity while no action overrides it, and as it is.
    usual: Vec<f64>,
    load: Vec<f64>,
    /// Where each link's trace stands.
    traced: BTreeMap<LinkId, Bandwidth>,
    /// The instance's own until the first change, and from then on a copy that changes in place.
    /// It has no traces, since planners see it and must not see the future.
    pub topology: Arc<Topology>,
}

/// What an update has touched.
#[derive(Debug, Default)]
pub struct Touched {
    pub load: bool,
    pub elements: Vec<Element>,
}

impl Conditions {
    pub fn new(instance: &Instance) -> Self {
        let app = &instance.application;
        let usual: Vec<_> = app.vertices().map(|vertex| app.load(vertex)).collect();
        let (overrides, turned) = Default::default();
        let (intact, mut topology) = (&instance.topology, instance.topology.without_traces());
        let first = |&link: &LinkId| Some((link, intact.link(link).traced(0)?));
        let traced: BTreeMap<_, _> = intact.traced().iter().filter_map(first).collect();
        for (&link, &bandwidth) in &traced {
            Arc::make_mut(&mut topology).set_bandwidth(link, bandwidth);
        }
        // In a planner's trial nothing moves, so a gap would never end.
        for device in (0..intact.coverage().devices.len()).filter(|_| !intact.is_mobile()) {
            let online = Attachment { is_online: true, ..intact.attachment(device) };
            Arc::make_mut(&mut topology).attach(device, online);
        }
        Self { overrides, turned, load: usual.clone(), usual, traced, topology }
    }

    pub fn begin(&mut self, cause: Cause, actions: &[Action]) {
        self.overrides.begin(cause, actions);
        self.turned.extend(actions.iter().filter_map(Dial::of).map(|(dial, _)| dial));
    }

    pub fn end(&mut self, cause: Cause, actions: &[Action]) {
        self.overrides.end(cause, actions);
        self.turned.extend(actions.iter().filter_map(Dial::of).map(|(dial, _)| dial));
    }

    /// A source's trace has reached a new rate.
    pub fn follow_trace(&mut self, source: VertexId, rate: Rate) {
        let dial = Dial::Load(source);
        self.usual[source.index()] = rate.0;
        self.load[source.index()] = self.overrides.get(dial).unwrap_or(rate.0);
        self.turned.push(dial);
    }

    /// A link's trace has reached a step with this bandwidth.
    pub fn follow_link_trace(&mut self, link: LinkId, bandwidth: Bandwidth) {
        if self.traced.insert(link, bandwidth) != Some(bandwidth) {
            self.turned.push(Dial::Bandwidth(link));
        }
    }

    /// Whether the next update will change a link for its trace.
    pub fn has_link_step(&self) -> bool {
        self.turned.iter().any(|dial| matches!(dial, Dial::Bandwidth(_)))
    }

    /// Makes the load and the topology what the actions in force make of the `intact` one.
    pub fn update(&mut self, intact: &Topology) -> Touched {
        let mut touched = Touched::default();
        for dial in self.turned.drain(..) {
            let (value, topology) = (self.overrides.get(dial), &mut self.topology);
            match dial {
                Dial::Load(vertex) => {
                    self.load[vertex.index()] = value.unwrap_or(self.usual[vertex.index()]);
                    touched.load = true;
                }
                Dial::Latency(link) => {
                    let latency = value.map_or(intact.link(link).latency, Seconds);
                    Arc::make_mut(topology).set_latency(link, latency);
                    touched.elements.push(Element::Link(link));
                }
                Dial::Bandwidth(link) => {
                    let usual = self.traced.get(&link).unwrap_or(&intact.link(link).bandwidth);
                    let bandwidth = value.map_or(*usual, Bandwidth);
                    Arc::make_mut(topology).set_bandwidth(link, bandwidth);
                    touched.elements.push(Element::Link(link));
                }
                Dial::BandwidthBack(link) => {
                    let back = value.map(Bandwidth).or(intact.link(link).bandwidth_back);
                    Arc::make_mut(topology).set_bandwidth_back(link, back);
                    touched.elements.push(Element::Link(link));
                }
                Dial::Outage(element) => {
                    let up = value.is_none() && intact.is_up(element);
                    Arc::make_mut(topology).set_up(element, up);
                    touched.elements.push(element);
                }
            }
        }
        if !touched.elements.is_empty() {
            Arc::make_mut(&mut self.topology).mend_routes();
        }
        touched
    }

    /// Each source's rate and each operator's selectivity, by vertex.
    pub fn load(&self) -> &[f64] {
        &self.load
    }

    /// As [`Self::load`], were these actions done.
    pub fn load_after(&self, actions: &[Action]) -> Vec<f64> {
        let mut load = self.load.clone();
        for setting in actions.iter().filter_map(Dial::of) {
            if let (Dial::Load(vertex), Some(value)) = setting {
                load[vertex.index()] = value;
            }
        }
        load
    }
}
