//! The keys of `[application]`.

use serde_json::{Value as Json, json};

use super::binding::{Binding, PARTITIONS, field, keys_of};
use super::common::{ABOUT, COUNT, RATE, RATIO, SERVICE, SHARE, SIZE, SPAN, SPEED, TIME};
use super::shape::Shape::{
    self, Drawn, Either, File, Flag, List, Named, Names, Number, Pair, SpanOrCount, Table, Text,
    Word,
};
use super::shape::{FileType, Key, key, real, whole};
use crate::input::limits::MAX_KEYS;
use crate::input::quantity::{Dimension, exact};
use crate::model::{
    Aggregate, Arrivals, Combining, Join, KeySpace, MAX_VERTICES, Operator, Sink, Source, Stream,
    StreamSize, WhenFull, Work,
};

const VERTICES: Shape = Drawn(whole(1.0, MAX_VERTICES as f64));

pub const APPLICATION: &[Key] = &[
    key(
        "streams",
        Shape::Streams,
        "Chains such as `\"a -> b -> c\"`, and tables for single streams. Each stream appears once, and there is no cycle",
    ),
    key(
        "generate",
        Table(&[GENERATE]),
        "A [random graph](#generated-graphs) per instance, in place of `streams`",
    ),
    key("sources", Named(&Table(&[SOURCE_KEYS])), "What emits messages"),
    key("operators", Named(&Table(&[OPERATOR_KEYS])), "What is placed"),
    key("sinks", Named(&Table(&[SINK_KEYS])), "Where latency is measured"),
    key(
        "defaults",
        Table(&[ROLES]),
        "The keys that vertices leave out. A vertex named only in `streams` takes its role from its position, and needs defaults for that role",
    ),
    key(
        "profiled_on",
        Drawn(SPEED),
        "The CPU speed at which every `time` was measured. Without it a `time` holds on every node",
    ),
    key(
        "deepest_sink_on",
        Names,
        "Replaces the `on` of the sink at the end of the longest path; ties go to the first name",
    ),
];

pub const SECTION: Shape = Table(&[ABOUT, APPLICATION]);

const ROLES: &[Key] = &[
    key("source", Table(&[SOURCE_KEYS]), "For every source"),
    key("operator", Table(&[OPERATOR_KEYS]), "For every operator"),
    key("sink", Table(&[SINK_KEYS]), "For every sink"),
];

const ENDS: &[Key] =
    &[key("from", Text, "The sender").required(), key("to", Text, "The receiver").required()];

/// What a stream has besides its ends.
pub const CARRIED: &[Binding<Stream>] = &[
    key("probability", Drawn(SHARE), "The chance that an output takes this stream")
        .otherwise("1, or under `split` a share of what is left")
        .exported(|stream| json!(Some(stream.probability).filter(|&chance| chance != 1.0))),
    key("size", Drawn(SIZE), "The [size](streams.md#sizes) of its messages")
        .otherwise("that of the sender's output")
        .exported(|stream| match stream.size {
            StreamSize::Own(size) => json!(size.0),
            StreamSize::Ratio(_) => Json::Null,
        }),
    key(
        "size_ratio",
        Drawn(RATIO),
        "Their size over that of the sender's output, in place of `size`",
    )
    .default("1")
    .exported(|stream| match stream.size {
        StreamSize::Ratio(ratio) => json!(ratio),
        StreamSize::Own(_) => Json::Null,
    }),
];

pub const CARRIED_KEYS: &[Key] = keys_of!(CARRIED);
pub const STREAM: Shape = Table(&[ENDS, CARRIED_KEYS]);

const PIN: Key =
    key("on", Names, "[Where it is](#on): a node, a site or a tier, or a list of them").required();

const ROUTING: Key = key(
    "routing",
    Word(&["copy", "split"]),
    "`copy`: each stream takes an output with its own probability. `split`: exactly one does, and the probabilities sum to 1, within 0.001",
)
.default("copy");

pub const SOURCE_RATE: Key = key("rate", Drawn(RATE), "Messages per unit of time")
    .otherwise("required, unless there is a `trace`");

const STEPS: Key = key(
    "steps",
    List(&Pair(&Number(TIME), &Number(RATE))),
    "Each a time and the rate from then on, in place of a file",
);

const BURST: &[Key] = &[
    key("rate", Drawn(RATE), "The rate during a burst").required(),
    key("mean_gap", Drawn(SPAN), "The mean time from the end of one to the next").required(),
    key("mean_length", Drawn(SPAN), "The mean length of one").required(),
];

pub const SOURCE: &[Binding<Source>] = &[
    PIN.unbound(),
    SOURCE_RATE.exported(|source| json!(source.rate.0)),
    key("size", Drawn(SIZE), "The size of a message").required().stored(field!(Source.size)),
    key(
        "size_cv",
        Drawn(real(0.0, 10.0)),
        "[Sizes](streams.md#sizes) are lognormal around `size`, with this coefficient of variation",
    )
    .default("0")
    .stored(field!(Source.size_cv)),
    key("arrivals", Word(&["poisson", "periodic"]), "`poisson` or `periodic`")
        .default("poisson")
        .exported(|source| json!(jitter(source).map(|_| "periodic"))),
    key("jitter", Drawn(SHARE), "0.05 varies each periodic gap uniformly by ±5%")
        .otherwise("none")
        .exported(|source| json!(jitter(source))),
    key("trace", File(FileType::Trace, &Table(&[&[STEPS]])), "[The rate over time](#traces)")
        .exported(trace),
    key(
        "burst",
        Table(&[BURST]),
        "[Bursts](streams.md#bursts) of a Poisson source, whose own `rate` holds between them",
    )
    .stored(field!(Source.burst)),
    key(
        "keys",
        Drawn(whole(1.0, MAX_KEYS)),
        "Each message has one of so many [keys](streams.md#keys-and-partitions)",
    )
    .exported(|source| json!(source.keys.as_ref().map(KeySpace::count))),
    key("skew", Drawn(real(0.0, 100.0)), "The exponent of Zipf's law over the `keys`")
        .otherwise("0, which is uniform")
        .exported(|source| {
            json!(source.keys.as_ref().map(KeySpace::skew).filter(|&skew| skew > 0.0))
        }),
    key("from", Drawn(TIME), "When it [arrives](arrivals.md), from the end of the warm-up")
        .default("0 s")
        .unbound(),
    key("until", Drawn(TIME), "When it leaves").otherwise("never").unbound(),
    key("for", Drawn(SPAN), "How long it stays, in place of `until`").unbound(),
    ROUTING.unbound(),
];

fn jitter(source: &Source) -> Option<f64> {
    match source.arrivals {
        Arrivals::Periodic { jitter } => Some(jitter),
        Arrivals::Poisson => None,
    }
}

fn trace(source: &Source) -> Json {
    let Some(trace) = &source.trace else { return Json::Null };
    json!({ "steps": Vec::from_iter(trace.steps.iter().map(|(at, rate)| [at.0, rate.0])) })
}

pub const SELECTIVITY: Key =
    key("selectivity", Drawn(RATIO), "Messages out per message in; may exceed 1").default("1");

const AGGREGATE: &[Key] = &[
    key("over", SpanOrCount, "The length of a window: a time, or a count of messages").required(),
    key("every", SpanOrCount, "The step from one window to the next, of the same kind")
        .otherwise("`over`"),
];

const WITHIN: Key =
    key("within", Drawn(SPAN), "How long a part waits for the others before it is given up");

pub const OPERATOR: &[Binding<Operator>] = &[
    key("cpu", Drawn(real(0.0, 1e18)), "Instructions per message")
        .otherwise("required, unless there is a `time`, `time_on` or `wait`")
        .exported(|operator| match operator.work {
            Work::Instructions(count) => json!(count),
            Work::Time(_) => Json::Null,
        }),
    key("time", Drawn(TIME), "Time per message, in place of `cpu`").exported(|operator| {
        match operator.work {
            Work::Time(time) => json!(time.0),
            Work::Instructions(_) => Json::Null,
        }
    }),
    key(
        "time_on",
        Named(&Drawn(TIME)),
        "Time per message by a node's `hardware`, as in `{ jetson = \"8 ms\" }`. With neither `cpu` nor `time`, it runs only on those nodes",
    )
    .stored(field!(Operator.time_on)),
    key(
        "wait",
        Drawn(TIME),
        "[Time off the CPU](streams.md#waiting) after each service. It holds the replica, and no core",
    )
    .default("0 s")
    .stored(field!(Operator.wait)),
    SELECTIVITY.stored(field!(Operator.selectivity)),
    key("size_ratio", Drawn(RATIO), "Output size over input size")
        .default("1")
        .stored(field!(Operator.size_ratio)),
    key("window", Drawn(COUNT), "Served messages leave in groups of this many")
        .default("1")
        .stored(field!(Operator.window)),
    key("aggregate", Table(&[AGGREGATE]), "Makes [one result of each window](streams.md#aggregates)")
        .exported(aggregate),
    key(
        "join",
        Either(&Word(&["all"]), &Table(&[&[WITHIN]])),
        "Makes [one result of a part from every input](streams.md#joins): `\"all\"`, or a table",
    )
    .exported(join),
    key(
        "queue",
        Drawn(whole(1.0, 1e8)),
        "[Room](streams.md#backpressure) for so many messages, the one in service included",
    )
    .stored(field!(Operator.queue)),
    key(
        "when_full",
        Word(&["block", "drop"]),
        "What a full `queue` does: `block` holds the sender back, and `drop` loses the message",
    )
    .otherwise("`block`")
    .exported(|operator| json!(operator.room(WhenFull::Drop).map(|_| "drop"))),
    key("memory", Drawn(SIZE), "What it needs on its node, state aside")
        .default("0 B")
        .stored(field!(Operator.memory)),
    key("state", Drawn(SIZE), "The state of each replica or, under `partition = \"key\"`, of all together. A migration moves this and `memory`")
        .default("0 B")
        .stored(field!(Operator.state)),
    SERVICE.stored(field!(Operator.service)),
    ROUTING.unbound(),
    // An export has each replica as a vertex of its own.
    key("replicas", VERTICES, "[Copies](#replicas) that are placed separately and share the input")
        .default("1")
        .stored(field!(Operator.replicas))
        .unexported(),
    key("max_replicas", VERTICES, "The most replicas that [scaling](scaling.md) may give it")
        .otherwise("`replicas`")
        .stored(field!(Operator.max_replicas))
        .unexported(),
    key("standby", Flag, "`true` runs an [active standby](recovery.md#standbys) on another node")
        .default("false")
        .stored(field!(Operator.standby)),
    key(
        "partition",
        Word(&PARTITIONS),
        "[Which replica](streams.md#keys-and-partitions) gets a message: `random`, `round-robin`, `key` or `nearest`",
    )
    .default("random")
    .stored(field!(Operator.partition)),
    key("on", Names, "[The nodes](#on) that placers may choose from").otherwise("all").unbound(),
];

fn aggregate(operator: &Operator) -> Json {
    let Some(Combining::Aggregate(aggregate)) = operator.combining else { return Json::Null };
    let [over, every] = match aggregate {
        Aggregate::Time { over, every } => {
            [over, every].map(|span| json!(exact(Dimension::Time, span.0)))
        }
        Aggregate::Count { over, every } => [over, every].map(Json::from),
    };
    json!({ "over": over, "every": (every != over).then_some(&every) })
}

fn join(operator: &Operator) -> Json {
    match operator.combining {
        Some(Combining::Join(Join::All)) => json!("all"),
        Some(Combining::Join(Join::Within(span))) => json!({ "within": span.0 }),
        _ => Json::Null,
    }
}

pub const SINK: &[Binding<Sink>] = &[
    PIN.unbound(),
    key(
        "deadline",
        Drawn(SPAN),
        "The latency up to which a delivery is [on time](goals.md#deadlines)",
    )
    .stored(field!(Sink.deadline)),
    key("on_time", Drawn(SHARE), "The share that must be on time for the deadline to be met")
        .default("0.99")
        .stored(field!(Sink.on_time)),
    key("weight", Drawn(RATIO), "How much its latency counts in the objective")
        .default("1")
        .stored(field!(Sink.weight)),
];

pub const SOURCE_KEYS: &[Key] = keys_of!(SOURCE);
pub const OPERATOR_KEYS: &[Key] = keys_of!(OPERATOR);
pub const SINK_KEYS: &[Key] = keys_of!(SINK);

const FAMILIES: Shape = Word(&["chain", "fan-in-fan-out", "series-parallel", "layered", "random"]);

pub const GENERATE: &[Key] = &[
    key("kind", FAMILIES, "The family of graphs").required(),
    key("operators", VERTICES, "How many, named `op1`, `op2`…").required(),
    key("sources", VERTICES, "How many, named `source1`… Every operator without an input gets one. Those left over go to other operators, or to the start of a chain").default("1"),
    key("sinks", VERTICES, "How many, named `sink1`…, and handed out as sources are").default("1"),
    key("layers", VERTICES, "How many a `layered` graph has").otherwise("√`operators`, rounded up"),
    key("extra_streams", Drawn(real(0.0, 10.0)), "For `layered` and `random`: tries at a further stream, per operator").default("0.3"),
    key("window_share", Drawn(SHARE), "This share of the operators, rounded, takes `defaults.operator.window`; the others have none").otherwise("all"),
];
