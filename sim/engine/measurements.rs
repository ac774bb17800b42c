//! What a simulation reports. Times count from the end of the warm-up.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Deliveries, Histogram, Settings, Trigger};
use crate::model::{Instance, NodeId, Placement, Seconds, VertexId, Watts};

/// The outcome of one simulation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measurements {
    /// The whole measured span.
    pub(crate) whole: Span,
    /// From the last mark on or, when load and network never change, from the last
    /// reconfiguration. `None` when that is the whole.
    pub(crate) last: Option<Span>,
    /// The spans between events and reconfigurations; empty when there are none.
    pub(crate) phases: Vec<Span>,
    /// The measured span in 100 equal parts; empty when nothing could change in the run, and
    /// nothing was blocked.
    pub(crate) series: Vec<Interval>,
    /// Mean latency in equal parts of the measured span, when load, network and placement stayed
    /// as they were. Otherwise a rise would be no sign of overload.
    pub(crate) steady_trend: Option<Vec<Option<Seconds>>>,
    pub(crate) visits: u64,
    /// Measured messages that were still under way when the wait for them ended.
    pub(crate) unfinished: u64,
    pub(crate) counts: MessageCounts,
    /// The mean number of replicas that ran, over all operators and their standbys.
    pub(crate) mean_replicas: f64,
    /// What was sent to the store in the measured span, and the share of checkpoints left out there.
    pub(crate) checkpoint_bytes: f64,
    pub(crate) skipped_checkpoints: Option<f64>,
    /// In the measured span: changes of cell, and applications that were turned away.
    pub(crate) handovers: u64,
    pub(crate) rejected: u64,
    /// The share of their time that devices had no cell.
    pub(crate) out_of_range: f64,
    pub(crate) overloads: Overloads,
    /// Every operator, and every node and link direction that was used.
    pub(crate) resources: Vec<Resource>,
    /// Every source, if backpressure can reach any.
    pub(crate) lags: Vec<Lag>,
    /// Events, failures and returns, in order of time.
    pub(crate) marks: Vec<Mark>,
    /// The plans that moved or scaled something.
    pub(crate) reconfigurations: Vec<Reconfiguration>,
    /// A uniform sample of the delivered messages, in order of birth.
    pub(crate) sample: Vec<Sample>,
    pub(super) origin: HiddenOrigin,
}

/// What was simulated.
#[derive(Debug)]
pub struct Origin {
    pub instance: Arc<Instance>,
    /// The first one.
    pub placement: Placement,
    pub settings: Settings,
}

/// Measurements compare and print by what was measured alone.
#[derive(Clone, Default)]
pub(super) struct HiddenOrigin(pub Option<Arc<Origin>>);

impl PartialEq for HiddenOrigin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for HiddenOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Measurements {
    /// The latency of every measured message that was delivered.
    pub fn latency(&self) -> Histogram {
        self.whole.latency()
    }

    /// The sum of mean latency over the paths as written, so replicas do not multiply it. A path
    /// that delivered nothing adds nothing.
    pub fn aggregate_latency(&self) -> Seconds {
        self.whole.aggregate_latency()
    }

    /// Bytes per second that entered WAN links.
    pub fn wan_bytes_per_s(&self) -> f64 {
        self.whole.wan_bytes_per_s
    }

    /// Services completed at operators and links up to the end of `duration`, warm-up included.
    pub fn visits(&self) -> u64 {
        self.visits
    }

    /// `None` for measurements that no simulation made.
    pub(crate) fn origin(&self) -> Option<&Origin> {
        self.origin.0.as_deref()
    }
}

/// The messages born in one span of time, and the traffic during it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Span {
    /// What opened it: `start`, or the names of marks and `reconfiguration`.
    pub name: String,
    pub start: Seconds,
    pub end: Seconds,
    pub sinks: BTreeMap<VertexId, Deliveries>,
    /// Every path, by replica, also those that delivered nothing.
    pub paths: Vec<PathLatency>,
    /// The same deliveries by their paths as written; `None` where those are `paths`.
    pub logical_paths: Option<Vec<PathLatency>>,
    /// Turned away by a full queue.
    pub dropped: u64,
    /// Destroyed by a failure, or sent to a vertex that was down or out of reach.
    pub lost: u64,
    pub wan_bytes_per_s: f64,
    pub cost_usd_per_month: f64,
    pub power: Watts,
}

impl Span {
    pub fn latency(&self) -> Histogram {
        merged(self.paths.iter())
    }

    pub fn sink_latency(&self, sink: VertexId) -> Histogram {
        merged(self.paths.iter().filter(|path| path.sink == sink))
    }

    pub(super) fn written_paths(&self) -> impl Iterator<Item = &PathLatency> {
        self.logical_paths.as_ref().unwrap_or(&self.paths).iter()
    }

    pub fn aggregate_latency(&self) -> Seconds {
        let means = self.written_paths().filter_map(|path| Some(path.latency.mean()? * path.count));
        means.fold(Seconds(0.0), |sum, mean| sum + mean)
    }

    /// The largest 90th percentile of any path as written; `None` when nothing was delivered.
    pub fn makespan(&self) -> Option<Seconds> {
        let tails = self.written_paths().filter_map(|path| path.latency.quantile(0.9));
        tails.max_by(|a, b| a.0.total_cmp(&b.0))
    }
}

fn merged<'a>(paths: impl Iterator<Item = &'a PathLatency>) -> Histogram {
    let mut all = Histogram::default();
    paths.filter(|path| !path.is_repeat).for_each(|path| all.merge(&path.latency));
    all
}

#[derive(Clone, Debug, PartialEq)]
pub struct PathLatency {
    pub name: String,
    pub sink: VertexId,
    /// How many paths it stands for: 1, or all between a source and a sink when paths are many.
    pub count: f64,
    pub latency: Histogram,
    /// Whether another path has the same deliveries: the results of an aggregate or join that both feed.
    pub is_repeat: bool,
}

/// One point of a time series. Messages count by their birth.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interval {
    pub start: Seconds,
    pub end: Seconds,
    pub deliveries: Deliveries,
    pub mean_latency: Option<Seconds>,
    /// Dropped or lost.
    pub missing: u64,
    pub wan_bytes_per_s: f64,
    /// Messages waiting or held at its end, in all queues.
    pub backlog: u64,
    /// The largest lag of any source at its end, and the largest share of it in which any operator
    /// was blocked; `None` without backpressure.
    pub lag: Option<Seconds>,
    pub blocked_share: Option<f64>,
    /// The mean number that ran; `None` where it cannot change.
    pub replicas: Option<f64>,
}

/// How far a source is behind: the age of the oldest message that it has not sent, or zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lag {
    pub source: VertexId,
    /// Over the measured span, and at its end.
    pub mean: Seconds,
    pub last: Seconds,
}

/// Every message of the run, measured or not: what came to be equals what became of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MessageCounts {
    pub born: u64,
    /// Made by forks and by selectivity above 1, and the results of aggregates and joins.
    pub copied: u64,
    /// Gone into such results, or given up on by a join.
    pub combined: u64,
    pub unmatched: u64,
    pub delivered: u64,
    pub filtered: u64,
    pub dropped: u64,
    pub lost: u64,
    /// Sent again by sources; and emptied out by a rollback, or known from their first coming.
    pub replayed: u64,
    pub discarded: u64,
    /// Still in a queue, a window or on a link when the run ended.
    pub under_way: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub kind: ResourceKind,
    /// `detect`, `north-3` or `north-3 → north`.
    pub name: String,
    /// Its busy share of the measured span; for a node, of all its cores.
    pub utilisation: f64,
    /// The mean number of messages there, those in service included.
    pub mean_queue: f64,
    /// The mean time that a message spent there, waiting and in service; `None` when none left.
    pub mean_time: Option<Seconds>,
    /// Messages, measured or not, that found it full. Any at all mean that it was saturated.
    pub dropped: u64,
    /// The share of the measured span in which backpressure held an operator; `None` for a node or
    /// link, and in a run without backpressure.
    pub blocked_share: Option<f64>,
    /// The parts born in the measured span that a join gave up on; `None` unless it has `within`.
    pub unmatched: Option<u64>,
    /// An operator's is its part of its node's.
    pub joules: f64,
    pub cost_usd_per_month: f64,
    /// Its utilisation and mean queue in each interval of the time series.
    pub over_time: Vec<[f32; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Operator,
    Node,
    Link,
}

/// When the load asked an operator, node or link for more than it has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overloads {
    /// The first, and the one that the run ended with, in words.
    pub first: Option<String>,
    pub lasting: Option<String>,
    /// In order of time. A lasting one has no end.
    pub spells: Vec<Range<Seconds>>,
    /// When a trace's step alone began or ended a spell, in order.
    pub(super) by_trace: Vec<Seconds>,
}

impl Overloads {
    pub fn at_end(&self) -> bool {
        self.lasting.is_some()
    }

    /// The spells but a trace's own peaks, which come and go whatever else happens.
    pub(super) fn without_peaks(&self) -> Vec<Range<Seconds>> {
        let by_trace =
            |at: Seconds| self.by_trace.binary_search_by(|t| t.0.total_cmp(&at.0)).is_ok();
        self.spells.iter().filter(|s| !(by_trace(s.start) && by_trace(s.end))).cloned().collect()
    }
}

/// Something that happened to the system.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub at: Seconds,
    pub kind: MarkKind,
    pub name: String,
    /// Whether it changed the load, or a node or link that was in use before or after.
    pub felt: bool,
    /// From here until nothing more went missing and latency had settled; `None` when that did
    /// not happen before the next mark or the end.
    pub recovery: Option<Seconds>,
    /// Of a failure under checkpoints or a standby: from the end of the outage until its backlog was
    /// gone. `None` when that did not happen before the next outage or the end, or it stopped nothing.
    pub catch_up: Option<Seconds>,
    /// Of an arrival, its new vertices' nodes; of a rejection, why.
    pub started: Vec<(VertexId, NodeId)>,
    pub reason: Option<String>,
}

impl Mark {
    pub fn new(at: Seconds, kind: MarkKind, name: String) -> Self {
        let (recovery, catch_up, started, reason) = Default::default();
        Self { at, kind, name, felt: true, recovery, catch_up, started, reason }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// A rate, selectivity, latency or bandwidth changed.
    Change,
    Failure,
    Return,
    /// Of an application.
    Arrival,
    Departure,
    Rejection,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reconfiguration {
    pub at: Seconds,
    /// `None` when no decision was due.
    pub trigger: Option<Trigger>,
    /// Each operator that moved, with its new node.
    pub moved: Vec<(VertexId, NodeId)>,
    /// Those that set out but did not arrive, because of a failure or the end of the run.
    pub abandoned: Vec<VertexId>,
    /// Each operator's new number of replicas, by its first; and the new replicas with their nodes.
    pub scaled: Vec<(VertexId, usize)>,
    pub started: Vec<(VertexId, NodeId)>,
    /// The longest pause of any of them.
    pub downtime: Seconds,
}

/// One delivered message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub born: Seconds,
    pub latency: Seconds,
    /// Its position in the whole span's `paths`.
    pub path: usize,
}
