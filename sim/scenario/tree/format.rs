//! Every key of the file format, with its type and its bounds.

use super::shape::Shape::{
    self, Drawn, Either, File, Flag, List, Measure, Named, Names, Number, Pair, Table, Text, Word,
};
use super::shape::{Bounds, Key, Reader, key, quantity, real, whole};
use crate::input::limits::{FORMAT, MAX_NODES, MAX_POINTS, MAX_RUNS};
use crate::input::quantity::Dimension;
use crate::model::{MAX_VERTICES, Time};
use crate::scenario::FIGURES;

pub const TIME: Bounds = quantity(Dimension::Time, 0.0, Time::LIMIT.0);
pub const SPAN: Bounds = quantity(Dimension::Time, 1e-9, Time::LIMIT.0);
pub const SIZE: Bounds = quantity(Dimension::Size, 0.0, 1e18);
pub const RATE: Bounds = quantity(Dimension::Rate, 0.0, 1e12);
const BANDWIDTH: Bounds = quantity(Dimension::Bandwidth, 1.0, 1e21);
const SPEED: Bounds = quantity(Dimension::Speed, 1.0, 1e21);
const POWER: Bounds = quantity(Dimension::Power, 0.0, 1e9);
const LENGTH: Shape = Number(quantity(Dimension::Length, 72.0, 1440.0));
const SHARE: Bounds = real(0.0, 1.0);
const RATIO: Bounds = real(0.0, 1e6);
const AMOUNT: Shape = Number(real(0.0, 1e18));
const VERTICES: Shape = Drawn(whole(1.0, MAX_VERTICES as f64));
const RUNS: Shape = Number(whole(1.0, MAX_RUNS));

pub const SCENARIO: Shape = Table(&[ABOUT, SECTIONS]);

pub const ABOUT: &[Key] = &[
    key("format", Number(whole(1.0, FORMAT as f64)), "The version of the file format"),
    key("name", Text, "What tables and figures call it"),
    key("description", Text, "A note for the reader"),
];

pub const SECTIONS: &[Key] = &[
    key("compare", Names, "The placers to compare; the first is the baseline"),
    key("application", File(Reader::Import, &APPLICATION), "The graph to place, or its file"),
    key("topology", File(Reader::Import, &TOPOLOGY), "The network, its file or a bundled name"),
    key("run", Table(&[RUN]), "How long and how often to simulate"),
    key("placers", Named(&Shape::Placer), "Variants of placers, each under a name of its own"),
    key("objective", Table(&[OBJECTIVE]), "The weights that placers minimise"),
    key("pricing", PRICING, "Cloud prices, in place of the topology's"),
    key("events", Named(&Table(&[EVENT])), "What changes during a run"),
    key("reconfigure", Table(&[RECONFIGURE]), "When and how to place anew during a run"),
    key("sweep", Shape::Sweep, "Dotted keys, each with a list or a range of values"),
    key("figures", Shape::Figures, "Which figures to draw, and how"),
];

const RUN: &[Key] = &[
    key("duration", Number(SPAN), "Messages born during this span are measured"),
    key("warmup", Number(TIME), "Simulated before measuring starts"),
    key("seed", Number(whole(0.0, u64::MAX as f64)), "The root of all random numbers"),
    key("instances", RUNS, "Independent draws of the problem"),
    key("replications", RUNS, "Independent simulations of each placement"),
    key("precision", Number(real(1e-6, 1.0)), "The 95% interval to reach, as a share of the mean"),
    key(
        "max_replications",
        Number(whole(2.0, MAX_RUNS)),
        "The most replications that `precision` may ask for",
    ),
    key("redraw_until_feasible", Text, "Redraw an instance until this placer finds it feasible"),
    key("max_redraws", Number(whole(1.0, 1e6)), "The most draws of one instance"),
    key("max_backlog", Number(whole(1.0, 1e8)), "The most messages that one queue holds"),
    key("max_wait", Number(TIME), "How long after `duration` to wait for measured messages"),
];

const APPLICATION: Shape = Table(&[
    ABOUT,
    &[
        key("streams", Shape::Streams, "Chains such as \"a -> b -> c\", or tables"),
        key("generate", Table(&[GENERATE]), "Draws a graph for each instance"),
        key("sources", Named(&SOURCE), "What emits messages"),
        key("operators", Named(&OPERATOR), "What is placed"),
        key("sinks", Named(&SINK), "Where latency is measured"),
        key("defaults", Table(&[ROLES]), "The keys that vertices leave out"),
        key("profiled_on", Drawn(SPEED), "The speed at which each `time` was measured"),
        key("deepest_sink_on", Names, "Where the sink of the longest path is"),
    ],
]);

const ROLES: &[Key] = &[
    key("source", SOURCE, "For every source"),
    key("operator", OPERATOR, "For every operator"),
    key("sink", SINK, "For every sink"),
];

pub const STREAM: Shape = Table(&[&[
    key("from", Text, "The sender"),
    key("to", Text, "The receiver"),
    key("probability", Drawn(SHARE), "The chance that an output takes this stream"),
]]);

const ON: Key = key("on", Names, "A node, a site or a tier, or a list of them");
const ROUTING: Key =
    key("routing", Word(&["copy", "split"]), "Whether an output takes every stream or one");
const SOURCE_RATE: Key = key("rate", Drawn(RATE), "Messages per unit of time");
const SELECTIVITY: Key = key("selectivity", Drawn(RATIO), "Messages out per message in");
const LATENCY: Key = key("latency", Drawn(TIME), "The one-way propagation delay");
const LINK_BANDWIDTH: Key = key("bandwidth", Drawn(BANDWIDTH), "In each direction");

/// What an event can set.
pub const CHANGES: &[Key] = &[SOURCE_RATE, SELECTIVITY, LATENCY, LINK_BANDWIDTH];

const SOURCE: Shape = Table(&[&[
    ON,
    SOURCE_RATE,
    key("size", Drawn(SIZE), "The size of a message"),
    key("arrivals", Word(&["poisson", "periodic"]), "How the gaps between messages vary"),
    key("jitter", Drawn(SHARE), "Varies each periodic gap uniformly by this share"),
    key("trace", File(Reader::Trace, &Table(&[&[STEPS]])), "The rate over time, or its CSV file"),
    ROUTING,
]]);

const STEPS: Key = key(
    "steps",
    List(&Pair(&Number(TIME), &Number(RATE))),
    "Each a time and the rate from then on",
);

const SERVICE: Key = key(
    "service",
    Either(
        &Word(&["exponential", "constant", "lognormal"]),
        &Table(&[&[key("lognormal", Drawn(real(0.0, 100.0)), "The coefficient of variation")]]),
    ),
    "How service times vary",
);

const OPERATOR: Shape = Table(&[&[
    key("cpu", Drawn(real(0.0, 1e18)), "Instructions per message"),
    key("time", Drawn(TIME), "Time per message, in place of `cpu`"),
    SELECTIVITY,
    key("size_ratio", Drawn(RATIO), "Output size over input size"),
    key("memory", Drawn(SIZE), "What it needs on its node, state aside"),
    key("state", Drawn(SIZE), "The size of its state"),
    key("window", Drawn(whole(1.0, 1e6)), "Messages leave in groups of this many"),
    key("replicas", VERTICES, "Copies that are placed separately and share the input"),
    SERVICE,
    ROUTING,
    ON,
]]);

const SINK: Shape = Table(&[&[ON]]);

const GENERATE: &[Key] = &[
    key(
        "kind",
        Word(&["chain", "fan-in-fan-out", "series-parallel", "layered", "random"]),
        "The family of graphs",
    ),
    key("operators", VERTICES, "How many operators"),
    key("sources", VERTICES, "How many sources"),
    key("sinks", VERTICES, "How many sinks"),
    key("layers", VERTICES, "How many layers a layered graph has"),
    key("extra_streams", Drawn(real(0.0, 10.0)), "Per operator, in layered and random graphs"),
    key("window_share", Drawn(SHARE), "The share of operators that take the default `window`"),
];

const TOPOLOGY: Shape = Table(&[
    ABOUT,
    &[
        key("nodes", Named(&Table(&[NODE, &[GATEWAY]])), "Single computers"),
        key("sites", Named(&Table(&[NODE, SITE])), "Equal nodes on a LAN, around a gateway"),
        key("links", Named(&Table(&[LINK, ENDS])), "Full-duplex links"),
        key("defaults", Table(&[ELEMENTS]), "The keys that nodes, sites and links leave out"),
        key("pricing", PRICING, "Cloud prices"),
    ],
]);

const ELEMENTS: &[Key] = &[
    key("node", Table(&[NODE]), "For every node, in a site or not"),
    key("link", Table(&[LINK]), "For every link, in a LAN or not"),
];

const NODE: &[Key] = &[
    key("tier", Word(&["edge", "fog", "cloud"]), "How far it is from the data"),
    key("cpu", Drawn(SPEED), "The speed of one core"),
    key("cores", Drawn(whole(1.0, 1e6)), "How many cores"),
    key("memory", Drawn(SIZE), "Unlimited when left out"),
    key("scheduling", Word(&["dedicated", "shared"]), "Whether operators slow each other down"),
    key("overhead", Drawn(TIME), "Added to every operator's service"),
    key("operators", Flag, "False for a node that hosts only sources and sinks"),
    key("idle_power", Drawn(POWER), "Drawn while it hosts an operator and no core works"),
    key("busy_power", Drawn(POWER), "Drawn while every core works"),
];

const GATEWAY: Key = key("gateway", Flag, "True for a node that only forwards");

const SITE: &[Key] = &[
    key("nodes", Drawn(whole(1.0, MAX_NODES as f64)), "How many nodes"),
    key("lan", Table(&[LINK]), "The link from each node to the gateway"),
];

const LINK: &[Key] = &[
    LINK_BANDWIDTH,
    LATENCY,
    SERVICE,
    key("energy_per_byte", Drawn(quantity(Dimension::EnergyPerByte, 0.0, 1e3)), "Per byte carried"),
];

const ENDS: &[Key] = &[
    key("between", Pair(&Text, &Text), "Its ends, each a node or a site"),
    key("wan", Flag, "Whether what it carries counts as WAN traffic"),
];

const PROVIDER: Shape = Word(&["azure", "aws"]);

const PRICING: Shape = Either(
    &PROVIDER,
    &Table(&[&[
        key("use", PROVIDER, "The price list that gives the keys left out"),
        key("block", Number(quantity(Dimension::Size, 1.0, 1e18)), "Messages are billed in these"),
        key("free_messages_per_day", AMOUNT, "Up to this many cost nothing"),
        key("units", List(&Table(&[UNIT])), "Quotas that are sold whole"),
        key("tiers", List(&Table(&[TIER])), "Prices by volume"),
        key("usd_per_million_connection_minutes", AMOUNT, "Each stream that crosses holds one"),
    ]]),
);

const UNIT: &[Key] = &[
    key("messages_per_day", Number(real(1.0, 1e18)), "The quota of one unit"),
    key("usd_per_month", AMOUNT, "The price of one unit"),
];

const TIER: &[Key] = &[
    key("up_to", AMOUNT, "Messages per month up to which the price holds"),
    key("usd_per_million", AMOUNT, "The price"),
];

const OBJECTIVE: &[Key] = &[
    key("latency", Number(RATIO), "The weight of aggregate latency"),
    key("wan", Number(RATIO), "The weight of WAN traffic"),
    key("cost", Number(RATIO), "The weight of money"),
    key("downtime", Number(RATIO), "The weight of the longest migration"),
    key("energy", Number(RATIO), "The weight of power"),
];

const EVENT: &[Key] = &[
    key("at", Drawn(TIME), "When, from the end of the warm-up"),
    key("for", Drawn(SPAN), "How long until it is taken back"),
    key("set", Shape::Changes, "New rates, selectivities, link latencies and bandwidths"),
    key("fail", Names, "Nodes, sites, tiers and links that go down"),
    key("restore", Names, "Nodes, sites, tiers and links that come back"),
    key("mean_time_to_failure", Drawn(SPAN), "Makes `fail` random, in place of `at`"),
    key("mean_time_to_repair", Drawn(SPAN), "How long a random failure lasts"),
];

const RECONFIGURE: &[Key] = &[
    key("planners", Names, "Each runs from each placer's placement; `none` never moves"),
    key("at", List(&Number(TIME)), "Plan at these times, from the end of the warm-up"),
    key("every", Number(SPAN), "Plan at this interval"),
    key("on_failure", Flag, "Plan when something fails or returns"),
    key("min_delivered_per_path", Number(whole(1.0, 1e15)), "Plan no earlier than this"),
    key("max_stretch", Number(real(1.0, 100.0)), "How many times as long that wait may make a run"),
    key("latency_above", Number(SPAN), "Plan when recent mean latency is above this"),
    key("measure_over", Number(SPAN), "How far back a planner's measurements reach"),
    key("budget", Number(whole(1.0, 1e9)), "Steps that a search may take"),
    key("min_gain", Number(SHARE), "The share of the cost that a plan must save"),
];

const SCALE: Shape = Word(&["linear", "log"]);

pub const RANGE: Shape = Table(&[&[
    key("from", Measure, "The first value"),
    key("to", Measure, "The last value"),
    key("steps", Number(whole(1.0, MAX_POINTS as f64)), "How many values, both ends included"),
    key("scale", SCALE, "Equal differences or equal ratios"),
]]);

const FIGURE_SIZE: Key = key(
    "size",
    Either(
        &Word(&["column", "page"]),
        &Table(&[&[key("width", LENGTH, "On paper"), key("height", LENGTH, "On paper")]]),
    ),
    "The size in print",
);

pub const ALL_FIGURES: &[Key] = &[
    key("only", List(&Word(FIGURES)), "The figures to draw"),
    FIGURE_SIZE,
    key("formats", List(&Word(&["svg", "pdf", "png", "csv"])), "The files of each figure"),
    key("names", Named(&Text), "The label of each placer or planner"),
    key("cdf", Word(&["messages", "sinks", "paths"]), "What one sample of the latency CDF is"),
];

pub const FIGURE: Shape = Table(&[&[
    key("title", Text, "Shown above the figure"),
    key("x_label", Text, "The label of the horizontal axis"),
    key("y_label", Text, "The label of the vertical axis"),
    key("x_range", Pair(&Measure, &Measure), "The ends of the horizontal axis"),
    key("y_range", Pair(&Measure, &Measure), "The ends of the vertical axis"),
    key("x_scale", SCALE, "The scale of the horizontal axis"),
    key("y_scale", SCALE, "The scale of the vertical axis"),
    FIGURE_SIZE,
]]);
