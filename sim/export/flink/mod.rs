//! A placement as a deployment on Apache Flink: a TaskManager for each node in use, which offers an
//! external resource, and a Java class that makes each operator ask for its node's.

mod deployment;
mod differences;
mod java;
mod notes;
mod readme;
#[cfg(test)]
mod tests;

pub use deployment::{Deployment, yaml};
pub use differences::{flush_millis, inexpressible, other_key_groups, refuse_standbys};
pub use java::CLASS_FILE;
