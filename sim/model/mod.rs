//! What is simulated: units, seeds, the application, the topology and a placement. Does no I/O.

mod action;
mod application;
mod cadence;
mod chunks;
mod combiner;
mod combining;
mod dag;
mod ids;
mod instance;
mod key_space;
mod link;
mod logical;
pub(crate) mod mean;
mod nearest;
mod network_partition;
mod node;
mod objective;
mod paths;
mod placement;
mod pricing;
mod recovery;
mod remainder;
mod routes;
mod runtime;
#[cfg(test)]
pub(crate) mod samples;
mod scaling;
mod seed;
mod standby;
mod stream;
mod timeline;
mod topology;
mod unevenness;
mod units;
mod vertex;
pub(crate) mod wording;

pub use action::{Action, Element};
pub use application::{Application, Flow};
pub(crate) use application::{MAX_VERTICES, TotalRates};
pub(crate) use cadence::Cadence;
pub(crate) use chunks::Chunks;
pub(crate) use combiner::Combiner;
pub(crate) use combining::{Aggregate, Combining, Join};
pub(crate) use dag::depths;
pub(crate) use ids::Hop;
pub use ids::{LinkId, NodeId, StreamId, VertexId};
pub use instance::Instance;
pub(crate) use key_space::{KeyGroups, KeySpace};
pub(crate) use link::Link;
pub use node::{Node, Tier};
pub(crate) use node::{Scheduling, Upkeep};
pub use objective::{LatencyOf, Objective};
pub(crate) use paths::{PathLabel, PathList, PathNumbering};
pub use placement::Placement;
pub(crate) use pricing::{Billable, MONTH, Pricing, Tariff};
pub use recovery::Restart;
pub(crate) use recovery::{Checkpointing, Recovery};
pub(crate) use runtime::{Flink, Runtime};
pub(crate) use seed::{Random, Seed};
pub use stream::Stream;
pub(crate) use stream::StreamSize;
pub(crate) use timeline::{Event, RandomFailure, Timeline};
pub use topology::Topology;
pub(crate) use topology::{Approaches, Site};
pub(crate) use unevenness::{Surges, Unevenness};
pub use units::{Bandwidth, Bytes, CpuSpeed, Rate, Seconds, Watts};
pub(crate) use units::{EnergyPerByte, Time};
pub(crate) use vertex::{
    Arrivals, Burst, MAX_BURST, Operator, Partition, Role, Service, Sink, Source, Trace, Vertex,
    WhenFull, Work,
};
