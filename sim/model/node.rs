//! Computers and gateways.

use super::{Bytes, CpuSpeed, Seconds, Watts};

/// How far a node is from the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Tier {
    /// Beside the sensors and actuators.
    Edge,
    /// Between edge and cloud.
    Fog,
    /// In a data centre. Messages that pass between it and another tier cost money.
    Cloud,
}

impl Tier {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Edge => "edge",
            Self::Fog => "fog",
            Self::Cloud => "cloud",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scheduling {
    /// Each operator is a queue of its own at full speed.
    Dedicated,
    /// The operators that have work share the cores equally.
    Shared,
}

/// A computer, or a gateway that only forwards.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Node {
    /// Its name in the scenario.
    pub name: String,
    /// Edge, fog or cloud.
    pub tier: Tier,
    /// The speed of one core.
    pub cpu: CpuSpeed,
    /// How many cores it has.
    pub cores: u32,
    /// Infinite when the scenario sets no limit.
    pub memory: Bytes,
    pub(crate) overhead: Seconds,
    pub(crate) scheduling: Scheduling,
    /// A gateway hosts nothing.
    pub(crate) gateway: bool,
    /// False on a node for sources and sinks alone.
    pub(crate) operators: bool,
    /// Its position in the topology's sites.
    pub(crate) site: Option<usize>,
    /// Drawn while it hosts an operator and no core works.
    pub(crate) idle_power: Watts,
    /// Drawn while every core works.
    pub(crate) busy_power: Watts,
    /// False while it has failed.
    pub(crate) up: bool,
}

impl Node {
    /// A node with the default of every other key.
    pub(crate) fn new(name: impl Into<String>, tier: Tier, cpu: CpuSpeed) -> Self {
        Self {
            name: name.into(),
            tier,
            cpu,
            cores: 1,
            memory: Bytes(f64::INFINITY),
            overhead: Seconds(0.0),
            scheduling: Scheduling::Dedicated,
            gateway: false,
            operators: true,
            site: None,
            idle_power: Watts(0.0),
            busy_power: Watts(0.0),
            up: true,
        }
    }

    pub(crate) fn hosts_operators(&self) -> bool {
        self.operators && self.up && !self.gateway
    }

    /// Whether it has this much memory. A sum's rounding error is no excess.
    pub(crate) fn holds(&self, memory: Bytes) -> bool {
        memory.0 * (1.0 - 1e-9) <= self.memory.0
    }

    /// The power beyond idle that `busy_cores` draw.
    pub(crate) fn active_power(&self, busy_cores: f64) -> Watts {
        Watts((self.busy_power.0 - self.idle_power.0) * busy_cores / f64::from(self.cores))
    }
}
