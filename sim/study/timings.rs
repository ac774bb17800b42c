//! Wall-clock times. They have a file of their own, since all the others are reproducible.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use super::{Name, Progress, VERSION};

pub const TIMINGS: &str = "timings.json";

/// The work that one process did for one placer, summed over its threads.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PlacerTimes {
    pub placements: u64,
    pub placing_s: f64,
    pub simulations: u64,
    /// Planning included.
    pub simulating_s: f64,
    pub visits: u64,
}

#[derive(Debug, Default)]
pub struct Timings(BTreeMap<Name, PlacerTimes>);

impl Timings {
    pub fn of(&mut self, placer: &Name) -> &mut PlacerTimes {
        self.0.entry(placer.clone()).or_default()
    }

    pub fn json(&self, progress: Progress, wall: Duration) -> String {
        let object = serde_json::json!({
            "format": 1,
            "version": VERSION,
            "threads": rayon::current_num_threads(),
            "wall_s": wall.as_secs_f64(),
            "computed": progress.done - progress.reused,
            "reused": progress.reused,
            "placers": self.0,
        });
        format!("{object:#}\n")
    }
}
