//! The keys that say what is run: `[run]`, `[objective]`, `[events]`, `[reconfigure]`,
//! `[recovery]`, `[sweep]` and `[placers]`.

use super::common::{RATIO, SHARE, SPAN, TIME};
use super::shape::Shape::{
    self, Drawn, Flag, List, Measure, Named, Names, Number, Table, Text, Word,
};
use super::shape::{Key, key, real, whole};
use crate::input::limits::{MAX_POINTS, MAX_RUNS};
use crate::model::LatencyOf;
use crate::placers::{OptionKind, OptionSpec};

const RUNS: Shape = Number(whole(1.0, MAX_RUNS));

pub const RUN: &[Key] = &[
    key("duration", Number(SPAN), "Messages born during this span are measured").default("60 s"),
    key("warmup", Number(TIME), "Simulated before measuring starts").default("5 s"),
    key("seed", Number(whole(0.0, u64::MAX as f64)), "The root of all random numbers").default("1"),
    key("instances", RUNS, "Independent draws of the problem").default("1"),
    key("replications", RUNS, "Independent simulations of each placement").default("1"),
    key(
        "precision",
        Number(real(1e-6, 1.0)),
        "0.02 adds replications until the 95% interval is within ±2% of the mean",
    ),
    key("max_replications", Number(whole(2.0, MAX_RUNS)), "The cap under `precision`")
        .default("100"),
    key(
        "redraw_until_feasible",
        Text,
        "Draws an instance again until this placer's placement is feasible",
    ),
    key("max_redraws", Number(whole(1.0, 1e6)), "The most draws of one instance").default("1000"),
    key(
        "max_backlog",
        Number(whole(1.0, 1e8)),
        "The most messages that one queue holds; more are dropped and counted",
    )
    .default("100000"),
    key("max_wait", Number(TIME), "How long after `duration` the run waits for measured messages")
        .otherwise("`duration`, and 10 s at least"),
    key(
        "simulate_overload",
        Flag,
        "`true` also simulates a placement that is infeasible by load alone",
    )
    .default("false"),
];

pub const OBJECTIVE: &[Key] = &[
    key("latency", Number(RATIO), "The weight of latency")
        .otherwise("0, or 1 if no weight is given"),
    key(
        "latency_of",
        Word(&LatencyOf::NAMES),
        "[Which latency](placers.md#the-objective): `paths`, `messages`, `sinks` or `worst-path`",
    )
    .default("paths"),
    key("wan", Number(RATIO), "The weight of WAN traffic").default("0"),
    key("cost", Number(RATIO), "The weight of money").default("0"),
    key("downtime", Number(RATIO), "The weight of the longest migration").default("0"),
    key("energy", Number(RATIO), "The weight of power").default("0"),
];

pub const EVENT: &[Key] = &[
    key("at", Drawn(TIME), "When it happens, from the end of the warm-up"),
    key("for", Drawn(SPAN), "How long until it is taken back; otherwise it stays"),
    key(
        "set",
        Shape::Changes,
        "New values for `application.sources.NAME.rate`, `application.operators.NAME.selectivity`, and the `latency`, `bandwidth` or `bandwidth_back` of `topology.links.NAME`, `topology.sites.NAME.lan` or `topology.nodes.NAME.radio`. `application.defaults.source.rate` sets every source",
    ),
    key(
        "fail",
        Names,
        "Nodes, sites, tiers and links that go down. A site is its nodes and its gateway. `node:north` is the gateway alone, and `link:north-3` a LAN link",
    ),
    key("restore", Names, "Nodes, sites, tiers and links that come back"),
    key(
        "mean_time_to_failure",
        Drawn(SPAN),
        "In place of `at`: each name in `fail` fails and returns by itself, after exponential times. A site fails as a whole, and a tier node by node",
    ),
    key("mean_time_to_repair", Drawn(SPAN), "How long such a failure lasts"),
];

pub const RECONFIGURE: &[Key] = &[
    key("planners", Names, "Placers that plan anew, and [autoscalers](scaling.md#autoscalers); `none` never changes anything").required(),
    key(
        "at",
        List(&Number(TIME)),
        "Trigger: a time from the end of the warm-up, or a list of them",
    ),
    key("every", Number(SPAN), "Trigger: an interval"),
    key("on_failure", Flag, "Trigger: something fails or returns").default("false"),
    key("on_handover", Flag, "Trigger: a device [changes its cell](mobility.md#following-a-device)").default("false"),
    key("latency_above", Number(SPAN), "Trigger: recent mean latency is above this"),
    key(
        "min_delivered_per_path",
        Number(whole(1.0, 1e15)),
        "Holds `at` and `every` back until each path has delivered this many. Without them it fires once",
    ),
    key(
        "max_stretch",
        Number(real(1.0, 100.0)),
        "How many times as long that wait may make the run, up to 100",
    )
    .default("1"),
    key("measure_over", Number(SPAN), "How far back a planner's measurements reach").default("5 s"),
    key("budget", Number(whole(1.0, 1e9)), "Steps of a search whose own options give none")
        .otherwise("the planner's"),
    key(
        "min_gain",
        Number(SHARE),
        "The share of the running placement's cost that a plan must save",
    )
    .default("0"),
    key(
        "accept",
        Word(&["gain", "always"]),
        "`gain` carries out a plan that is feasible and better. `always` carries out any that meets `on`, memory and routes",
    )
    .default("gain"),
    key(
        "restart",
        Word(&["operator", "application"]),
        "What [pauses](scaling.md#rescaling) for a plan: each `operator` that it moves or scales, or the whole `application`",
    )
    .default("operator"),
    key(
        "restart_time",
        Number(TIME),
        "How long a pause goes on once the state has arrived, after a plan and after a failure",
    )
    .default("0 s"),
];

pub const RECOVERY: &[Key] = &[
    key(
        "detect_after",
        Drawn(TIME),
        "How long until standbys, restarts and planners know of a failure",
    )
    .default("0 s"),
    key(
        "checkpoint_every",
        Drawn(SPAN),
        "The interval of [checkpoints](recovery.md#checkpoints). With them, sources replay and nothing is lost",
    ),
    key("store", Text, "The node that keeps the checkpoints")
        .otherwise("the first in the cloud, or else the first sink's"),
    key("checkpoints", Flag, "`false` turns them off, for one point of a sweep")
        .otherwise("on, with `checkpoint_every`"),
];

pub const SCALE: Shape = Word(&["linear", "log"]);

/// The values of a swept key, where they are not listed.
pub const RANGE: Shape = Table(&[&[
    key("from", Measure, "The first value").required(),
    key("to", Measure, "The last value").required(),
    key("steps", Number(whole(1.0, MAX_POINTS as f64)), "How many values, both ends included")
        .required(),
    key("scale", SCALE, "`linear` for equal differences, or `log` for equal ratios")
        .default("linear"),
]]);

/// The keys of a table under `placers`. Each placer has the rows of its own options.
pub fn placer_keys(options: &[OptionSpec]) -> Vec<Key> {
    let shape = |kind| match kind {
        OptionKind::Whole(min, max) => Number(whole(min as f64, max as f64)),
        OptionKind::Number(min, max) => Number(real(min, max)),
        OptionKind::Choice(words) => Word(words),
        OptionKind::Duration => Number(SPAN),
        OptionKind::Delay => Number(TIME),
        OptionKind::File => Text,
        OptionKind::Command => List(&Text),
        OptionKind::Assignment => Named(&Text),
    };
    let options = options.iter().map(|option| key(option.name, shape(option.kind), option.help));
    [key("use", Text, "The placer that this is a variant of")].into_iter().chain(options).collect()
}
