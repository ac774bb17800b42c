//! What an experiment shows, simulated or measured.

use crate::model::Seconds;
use crate::placers::lpp::features::Chain;

/// Chains that ran together on one node.
#[derive(Clone, Debug)]
pub struct Experiment(pub Vec<ChainSample>);

#[derive(Clone, Copy, Debug)]
pub struct ChainSample {
    pub chain: Chain,
    /// `None` when it was infeasible.
    pub p90: Option<Seconds>,
}
