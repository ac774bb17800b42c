//! Full-duplex links.

use std::sync::Arc;

use super::{Bandwidth, EnergyPerByte, Hop, MONTH, NodeId, Seconds, Service, Trace};

#[derive(Clone, Debug)]
pub struct Link {
    /// Unique among links; a site's LAN link has the name of its node.
    pub name: String,
    /// Those of a cell's radio are both the cell, which stands in for its devices at the first.
    pub ends: [NodeId; 2],
    /// From the first end to the second, and back unless `bandwidth_back` says otherwise.
    pub bandwidth: Bandwidth,
    pub bandwidth_back: Option<Bandwidth>,
    /// What `bandwidth` is during a run. That is then only what first placements are made for.
    pub trace: Option<Arc<Trace<Bandwidth>>>,
    pub latency: Seconds,
    pub service: Service,
    pub wan: bool,
    pub energy: EnergyPerByte,
    pub usd_per_gb: f64,
    /// False while it has failed.
    pub up: bool,
}

impl Link {
    /// Stands for a trace's zero, so that nothing divides by that. A byte takes 250 years.
    pub const STALLED: Bandwidth = Bandwidth(1e-9);

    /// A LAN link with the default of every other key.
    pub fn new(name: String, ends: [NodeId; 2], bandwidth: Bandwidth, latency: Seconds) -> Self {
        Self {
            name,
            ends,
            bandwidth,
            bandwidth_back: None,
            trace: None,
            latency,
            service: Service::Exponential,
            wan: false,
            energy: EnergyPerByte(0.0),
            usd_per_gb: 0.0,
            up: true,
        }
    }

    pub fn is_radio(&self) -> bool {
        self.ends[0] == self.ends[1]
    }

    /// Of one of its directions.
    pub fn bandwidth_of(&self, hop: Hop) -> Bandwidth {
        self.bandwidth_back.filter(|_| hop.is_back()).unwrap_or(self.bandwidth)
    }

    /// The bandwidth from a step of its trace on.
    pub fn traced(&self, step: usize) -> Option<Bandwidth> {
        let &(_, Bandwidth(bits)) = self.trace.as_ref()?.steps.get(step)?;
        Some(Bandwidth(bits.max(Self::STALLED.0)))
    }

    /// What one byte per second costs in 30 days.
    pub fn monthly_price(&self) -> f64 {
        self.usd_per_gb * (MONTH / 1e9)
    }
}
