//! Closed-form latency, traffic, cost and feasibility. Draws no random number.

mod bottleneck;
pub(crate) mod bound;
mod breakdown;
mod crowd;
mod estimator;
mod groups;
pub(crate) mod queueing;
#[cfg(test)]
mod tests;

pub use bottleneck::Bottleneck;
pub(crate) use breakdown::{LatencySplit, migration_time};
pub use estimator::{Estimate, Estimator};
pub(crate) use groups::NodeGroups;
