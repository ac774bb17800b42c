//! A link on its way from the file to the topology.

use crate::import::graph::OwnKeys;
use crate::model::Bandwidth;

/// A link as far as the file describes it.
#[derive(Default)]
pub struct StatedLink {
    pub ends: [usize; 2],
    pub directed: bool,
    pub bandwidth: Option<f64>,
    /// Whether its bandwidth is infinite, or the file's program gives it none at all.
    pub is_unlimited: bool,
    pub latency: Option<f64>,
    /// Whether the file gives that latency as a time.
    pub is_measured: bool,
    pub kilometres: Option<f64>,
    pub wan: Option<bool>,
    pub own: OwnKeys,
    pub name: Option<String>,
    pub added: bool,
}

pub struct ImportedLink {
    pub ends: [usize; 2],
    pub directed: bool,
    pub bandwidth: f64,
    pub latency: f64,
    /// `None` leaves it to the tiers of its ends.
    pub wan: Option<bool>,
    pub own: OwnKeys,
    pub name: Option<String>,
    pub assumed_bandwidth: bool,
    pub assumed_latency: bool,
    /// Whether the file gives its latency as a time.
    pub is_measured: bool,
    /// How many of the file's links it stands for.
    pub merged: usize,
}

impl ImportedLink {
    /// A TOML comment on what the file does not say about it.
    pub fn remark(&self) -> String {
        let merged = format!("{} links merged", self.merged);
        let remarks = [
            (self.merged == 0, "not in the file"),
            (self.merged > 1, merged.as_str()),
            (self.bandwidth >= Bandwidth::LIMIT.0, "no limit on bandwidth"),
            (self.assumed_bandwidth, "bandwidth assumed"),
            (self.assumed_latency, "latency assumed"),
        ];
        let remarks: Vec<_> =
            remarks.iter().filter(|remark| remark.0).map(|remark| remark.1).collect();
        if remarks.is_empty() { String::new() } else { format!(" # {}", remarks.join(", ")) }
    }
}
