//! Full-duplex links.

use super::{Bandwidth, EnergyPerByte, NodeId, Seconds, Service};

#[derive(Clone, Debug)]
pub struct Link {
    /// Unique among links; a site's LAN link has the name of its node.
    pub name: String,
    pub ends: [NodeId; 2],
    pub bandwidth: Bandwidth,
    pub latency: Seconds,
    pub service: Service,
    pub wan: bool,
    pub energy: EnergyPerByte,
    /// False while it has failed.
    pub up: bool,
}

impl Link {
    /// A LAN link with the default of every other key.
    pub fn new(name: String, ends: [NodeId; 2], bandwidth: Bandwidth, latency: Seconds) -> Self {
        let (service, energy) = (Service::Exponential, EnergyPerByte(0.0));
        Self { name, ends, bandwidth, latency, service, wan: false, energy, up: true }
    }
}
