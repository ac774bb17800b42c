//! Closed-form latency, traffic, cost and feasibility. Draws no random number.

mod amounts;
mod blind_spots;
mod bottleneck;
pub(crate) mod bound;
mod breakdown;
mod chaining;
mod credits;
mod crowd;
mod deadlines;
mod delay;
mod estimator;
mod groups;
mod joins;
mod proximity;
pub(crate) mod queueing;
mod sharing;
mod sinks_behind;
mod subtrees;
mod surges;
#[cfg(test)]
mod tests;
mod thread_times;
mod threads;
mod traffic;
mod weights;
mod worst_path;

pub use amounts::Estimate;
pub(crate) use amounts::{Amounts, Rank};
pub use bottleneck::Bottleneck;
pub(crate) use bottleneck::{one_hot_key, overloaded_chain, short_of_credits};
pub(crate) use breakdown::{LatencySplit, migration_time};
pub use estimator::Estimator;
pub(crate) use groups::NodeGroups;
pub(crate) use proximity::Proximity;
pub(crate) use sinks_behind::SinksBehind;
pub(crate) use subtrees::Subtrees;
pub(crate) use weights::Weights;
