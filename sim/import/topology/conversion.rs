//! What the steps from a graph to a topology share.

use super::attributes::MeasuredAttributes;
use super::units::BareUnits;
use crate::import::graph::Graph;
use crate::import::names::Naming;
use crate::import::notes::Notes;
use crate::import::options::ImportOptions;
use crate::model::Tier;

pub const TIERS: [Tier; 3] = [Tier::Cloud, Tier::Fog, Tier::Edge];

pub struct Conversion<'g> {
    pub graph: &'g Graph<'g>,
    pub options: &'g ImportOptions,
    pub naming: Naming<'g>,
    pub measured: MeasuredAttributes,
    pub units: BareUnits,
    pub notes: Notes,
}
