//! What changes during a run. Times count from the end of the warm-up.

use super::{Action, Element, Seconds};

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// Events at one time take effect in this order.
    pub events: Vec<Event>,
    pub failures: Vec<RandomFailure>,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub at: Seconds,
    /// After this long its actions are taken back; otherwise they stay.
    pub lasts: Option<Seconds>,
    pub actions: Vec<Action>,
}

/// Elements that fail and return together, after exponential times.
#[derive(Clone, Debug)]
pub struct RandomFailure {
    /// Unique, since it keys the random stream.
    pub name: String,
    pub elements: Vec<Element>,
    pub mean_time_to_failure: Seconds,
    pub mean_time_to_repair: Seconds,
}
