//! A finished run, before it has its place in a study's results.

use std::sync::Arc;

use super::{Measured, Placed, Status};

#[derive(Clone, Debug)]
pub struct RunOutcome {
    pub status: Status,
    pub reason: Option<Arc<str>>,
    pub placed: Arc<Placed>,
    pub measured: Option<Arc<Measured>>,
}
