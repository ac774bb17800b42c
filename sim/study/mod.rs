//! Expands a sweep into runs, executes them, keeps the journal and computes statistics.

mod assemble;
mod error;
mod execute;
mod folder;
mod graph;
pub(crate) mod host;
mod index;
mod journal;
mod json;
mod key;
mod measure;
mod merge;
mod overview;
mod placing;
mod planner;
mod prepare;
mod replications;
mod results;
mod runner;
mod shard;
mod simulate;
pub(crate) mod slurm;
mod statistics;
mod summary;
mod timings;
pub(crate) mod training;
mod warnings;

pub(crate) use crate::metrics::*;
pub use error::StudyError;
pub(crate) use folder::Folder;
pub(crate) use graph::*;
pub(crate) use merge::merge;
pub(crate) use overview::*;
pub use results::Results;
pub(crate) use results::*;
pub(crate) use runner::Progress;
pub use runner::Study;
pub(crate) use shard::Shard;
pub(crate) use statistics::{Change, Mean};
pub(crate) use summary::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");
