//! Builds the model from a checked tree, making the draws of one instance on the way.
//!
//! Types and bounds have been checked by then. What is left to refuse is a missing key, a name
//! that means nothing, and keys that contradict each other.

pub(super) mod application;
mod combining;
pub(super) mod coverage;
pub(super) mod events;
mod fields;
mod generate;
mod graph;
mod key_spaces;
mod places;
pub(super) mod pricing;
pub(super) mod recovery;
pub(super) mod runtime;
mod scaling;
pub(super) mod settings;
pub(super) mod tenancies;
pub(super) mod topology;
