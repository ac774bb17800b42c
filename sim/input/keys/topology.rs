//! The keys of `[topology]`, and of its prices.

use super::binding::{Binding, field, keys_of};
use super::common::{ABOUT, SERVICE, SIZE, SPEED, TIME};
use super::mobility::POSITION;
use super::shape::Shape::{
    self, Drawn, Either, File, Flag, List, Named, Number, Pair, Table, Text, Word,
};
use super::shape::{Bounds, FileType, Key, key, quantity, real, whole};
use crate::input::limits::MAX_NODES;
use crate::input::quantity::Dimension;
use crate::model::{Bandwidth, Link, Node, Routing};

const POWER: Bounds = quantity(Dimension::Power, 0.0, 1e9);
const ENERGY: Bounds = quantity(Dimension::EnergyPerByte, 0.0, 1e3);
const DOLLARS: Bounds = real(0.0, 1e12);
const AMOUNT: Shape = Number(real(0.0, 1e18));
const BLOCK: Shape = Number(quantity(Dimension::Size, 1.0, 1e18));
const BITS_PER_S: Shape = Drawn(quantity(Dimension::Bandwidth, 1.0, Bandwidth::LIMIT.0));

pub const TOPOLOGY: &[Key] = &[
    key("nodes", Named(&Table(&[NODE_KEYS, LONE_NODE, SITUATION])), "Single computers"),
    key(
        "sites",
        Named(&Table(&[NODE_KEYS, SITE, SITUATION])),
        "Equal nodes on a LAN, around a gateway",
    ),
    key("links", Named(&Table(&[LINK_KEYS, ENDS])), "Full-duplex links"),
    key("defaults", Table(&[ELEMENTS]), "The keys that nodes, sites and links leave out"),
    key(
        "routing",
        Word(&[Routing::LeastLatency.name(), Routing::FewestHops.name()]),
        "`least-latency`, or `fewest-hops`, under which no detour replaces a working link",
    )
    .default(Routing::LeastLatency.name()),
    key("pricing", PRICING, "[Cloud prices](#pricing)").default("azure"),
];

pub const SECTION: Shape = Table(&[ABOUT, TOPOLOGY]);

const ELEMENTS: &[Key] = &[
    key("node", Table(&[NODE_KEYS]), "For every node, in a site or not"),
    key("link", Table(&[LINK_KEYS]), "For every link, in a LAN or not"),
    key("radio", RADIO, "For every `radio`, before those for every link"),
];

pub const NODE: &[Binding<Node>] = &[
    key("tier", Word(&["edge", "fog", "cloud"]), "`edge`, `fog` or `cloud`").required().unbound(),
    key("cpu", Drawn(SPEED), "The speed of one core").required().unbound(),
    key("cores", Drawn(whole(1.0, 1e6)), "How many cores").default("1").stored(field!(Node.cores)),
    key("memory", Drawn(SIZE), "For the operators on it").otherwise("unlimited").stored(field!(Node.memory)),
    key("scheduling", Word(&["dedicated", "shared"]), "`dedicated`: each operator is a queue at full speed. `shared`: those with work share the cores").default("dedicated").stored(field!(Node.scheduling)),
    key("hardware", Text, "The name that operators' `time_on` know it by, in any letter case").unbound(),
    key("overhead", Drawn(TIME), "Added to every operator's service time").default("0 s").stored(field!(Node.overhead)),
    key("overhead_cv", Drawn(real(0.0, 10.0)), "The [overhead](model.md#nodes) is lognormal with this coefficient of variation, and drawn apart from the operator's own time").otherwise("it varies with the operator's `service`").stored(field!(Node.overhead_cv)),
    key("operators", Flag, "`false` hosts only sources and sinks").default("true").stored(field!(Node.operators)),
    key("idle_power", Drawn(POWER), "Drawn while it is on and no core works").default("0 W").stored(field!(Node.idle_power)),
    key("busy_power", Drawn(POWER), "Drawn while every core works").otherwise("`idle_power`").unbound(),
    key("usd_per_month", Drawn(DOLLARS), "Paid while it is on").default("0").stored(field!(Node.usd_per_month)),
    key("always_on", Flag, "`true` keeps it on throughout. Otherwise it is on while it hosts an operator").default("false").stored(field!(Node.always_on)),
];

pub const NODE_KEYS: &[Key] = keys_of!(NODE);

/// What only a node outside any site can have.
pub const LONE_NODE: &[Key] = &[
    key("gateway", Flag, "`true` only forwards, and needs no `cpu`").default("false"),
    key(
        "mobility",
        Shape::Track,
        "Makes it a [device](mobility.md#tracks): a list of points, a CSV file of them, or a table",
    ),
];

/// What a node outside any site has, or a site's gateway.
pub const SITUATION: &[Key] = &[
    key("position", Table(&[POSITION]), "Where it stands: `x` and `y`, or `lat` and `lon`"),
    key(
        "radio",
        RADIO,
        "Makes it a [cell](mobility.md#cells), with the link keys from `bandwidth` down. `bandwidth_back` is towards the devices",
    ),
];

pub const RADIO: Shape = Table(&[LINK_KEYS, CELL]);

pub const CELL: &[Key] = &[
    key("range", Drawn(quantity(Dimension::Distance, 0.0, 1e8)), "How far it reaches")
        .otherwise("unlimited"),
    key("handover", Drawn(TIME), "How long a device that changes to it is cut off").default("0 s"),
    key("wan", Flag, "Whether the radio's bytes count as WAN traffic").default("true"),
];

pub const SITE: &[Key] = &[
    key("nodes", Drawn(whole(1.0, MAX_NODES as f64)), "How many nodes").required(),
    key(
        "lan",
        Table(&[LINK_KEYS]),
        "The link from each node to the gateway, with the link keys from `bandwidth` down",
    )
    .required(),
];

pub const BANDWIDTH: Key =
    key("bandwidth", BITS_PER_S, "In each direction, unless there is a `bandwidth_back`")
        .otherwise("required, unless there is a `trace`");
pub const BANDWIDTH_BACK: Key = key(
    "bandwidth_back",
    BITS_PER_S,
    "From the second end of `between` to the first; in a LAN, from the gateway to a node",
)
.otherwise("`bandwidth`");
pub const LATENCY: Key =
    key("latency", Drawn(TIME), "The one-way propagation delay").default("0 s");

const STEPS: Key = key(
    "steps",
    List(&Pair(&Number(TIME), &Number(quantity(Dimension::Bandwidth, 0.0, Bandwidth::LIMIT.0)))),
    "Each a time and the bandwidth from then on, in place of a file",
);

pub const LINK: &[Binding<Link>] = &[
    BANDWIDTH.unbound(),
    BANDWIDTH_BACK.stored(field!(Link.bandwidth_back)),
    key(
        "trace",
        File(FileType::Trace, &Table(&[&[STEPS]])),
        "[`bandwidth` over time](#bandwidth-traces)",
    )
    .unbound(),
    LATENCY.stored(field!(Link.latency)),
    SERVICE.stored(field!(Link.service)),
    key("energy_per_byte", Drawn(ENERGY), "For each byte carried")
        .default("0 J/B")
        .stored(field!(Link.energy)),
    key("usd_per_gb", Drawn(DOLLARS), "For each 10⁹ bytes carried, in either direction")
        .default("0")
        .stored(field!(Link.usd_per_gb)),
];

pub const LINK_KEYS: &[Key] = keys_of!(LINK);

/// What only a link outside any LAN can have.
pub const ENDS: &[Key] = &[
    key("between", Pair(&Text, &Text), "Its two ends, each a node or a site's gateway").required(),
    key("wan", Flag, "Whether its bytes count as WAN traffic")
        .otherwise("`true`, unless it joins two plain nodes of one tier"),
];

const PROVIDER: Shape = Word(&["azure", "aws"]);

pub const PRICING: Shape = Either(&PROVIDER, &Table(&[PRICES]));

pub const PRICES: &[Key] = &[
    key("use", PROVIDER, "`azure` or `aws`: the price list that gives the keys left out"),
    key("block", BLOCK, "Messages are billed in blocks of this size"),
    key("free_messages_per_day", AMOUNT, "Up to this many cost nothing"),
    key("free_block", BLOCK, "Towards those, messages count in blocks of this size")
        .otherwise("the provider's; whole messages for a free tier of your own"),
    key("units", List(&Table(&[UNIT])), "A list of quotas that are sold whole"),
    key("tiers", List(&Table(&[TIER])), "A list of prices by volume"),
    key(
        "usd_per_million_connection_minutes",
        AMOUNT,
        "Each stream that crosses holds a connection",
    ),
];

const UNIT: &[Key] = &[
    key("messages_per_day", Number(real(1.0, 1e18)), "The quota of one unit"),
    key("usd_per_month", AMOUNT, "The price of one unit"),
];

const TIER: &[Key] = &[
    key("up_to", AMOUNT, "Messages per month up to which the price holds"),
    key("usd_per_million", AMOUNT, "The price"),
];
