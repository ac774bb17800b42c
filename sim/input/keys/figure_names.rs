//! The figures that `[figures]` can name.

/// Each is also the stem of the figure's files.
pub const FIGURES: &[&str] = &[
    "latency-cdf",
    "latency-tail",
    "latency-over-time",
    "wan-over-time",
    "loss-over-time",
    "pareto",
    "aggregate-latency",
    "wan-traffic",
    "latency-map",
    "wan-map",
    "latency-mean",
    "latency-p99",
    "makespan",
    "cost",
    "power",
    "utilisation",
    "nodes-used",
    "gap",
    "latency-split",
    "radar",
    "search-progress",
    "estimate",
    "prediction",
    "placement",
];
