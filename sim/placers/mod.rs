//! The `Placer` trait, the registry, and one file or folder per strategy. Never prints.

mod around;
mod autoscalers;
mod best;
mod best_sim;
mod by_limit;
mod cloud;
mod command;
mod draft;
mod entry;
mod explain;
mod fixed;
mod greedy;
mod hub;
mod lb;
pub(crate) mod lpp;
mod mcts;
mod options;
mod placer;
mod random;
mod reference;
mod registry;
mod repair;
mod replica_search;
mod retries;
mod rtr;
mod salvage;
mod score;
mod spread;
#[cfg(test)]
mod tests;

pub(crate) use around::place_around;
pub(crate) use autoscalers::{grant, is_autoscaler};
pub(crate) use cloud::Cloud;
pub(crate) use entry::Entry;
pub(crate) use explain::explain;
pub(crate) use fixed::FIXED;
pub(crate) use lb::Lb;
pub(crate) use options::{Conversation, Host, OptionError, OptionKind, OptionSpec, Options};
pub(crate) use placer::{Autoscaler, Explanation, FirstPlacer, SeedUse};
pub use placer::{PlaceError, Placer, Problem, Proposal};
pub use registry::Registry;
pub(crate) use repair::repair;
pub(crate) use rtr::Rtr;
pub(crate) use salvage::salvage;
pub(crate) use score::Score;
