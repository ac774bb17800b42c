//! The notes on what Flink's metrics cannot tell, and on what our model cannot express.

use super::activity::ChainActivity;
use super::job::JobChain;
use super::outline::JobOutline;
use super::samples::{SamplePair, TAKE_TWO, has_counters};
use super::traffic::MeasuredJob;
use super::{partition, windows};
use crate::import::wording::{brief, some_of};
use crate::model::wording::{self, one_line, per_cent};

/// The share of its time from which a chain's work or backpressure is worth a note.
const NOTABLE: f64 = 0.1;
/// Below this, a count is off by a tenth by chance alone.
const FEW_RECORDS: f64 = 100.0;
/// Until about this age, Java runs much of a job uncompiled.
const WARM_MS: i64 = 30_000;

pub struct JobCaveats<'a> {
    pub job: &'a MeasuredJob,
    pub outline: &'a JobOutline,
}

impl JobCaveats<'_> {
    /// The names of the chains that have a `detail`, each followed by it.
    fn detailed(&self, detail: impl Fn(usize, &JobChain) -> Option<String>) -> Option<String> {
        let chains = self.job.chains.iter().enumerate();
        let named = chains.filter_map(|(index, chain)| {
            Some(brief(self.outline.name(index)) + &detail(index, chain)?)
        });
        let named: Vec<_> = named.collect();
        (!named.is_empty()).then(|| wording::some_of(named.iter(), 4))
    }

    fn named(&self, test: impl Fn(usize, &JobChain) -> bool) -> Option<String> {
        self.detailed(|index, chain| test(index, chain).then(String::new))
    }

    fn measured(&self, test: impl Fn(&JobChain, ChainActivity) -> bool) -> Option<String> {
        self.named(|index, chain| self.job.activities[index].is_some_and(|it| test(chain, it)))
    }

    /// Those on the two samples.
    pub fn on_metrics(&self, pair: SamplePair<'_>) -> Vec<String> {
        let since_start = match has_counters(pair.earlier) {
            true => self.measured(|_, activity| activity.since_start).map(|names| {
                format!("the first sample's metrics are incomplete for {names}, whose figures are means since the job started")
            }),
            false => Some(format!(
                "the metrics in `{}` are all zeros, as Flink's first answer is, so the figures are means since the job started. For the present load, {TAKE_TWO}",
                one_line(pair.origin)
            )),
        };
        let incomplete = self.named(|index, _| self.job.activities[index].is_none());
        let untimed = self.measured(|chain, it| !chain.operators.is_empty() && it.busy.is_none());
        let silent = self.measured(|chain, it| !chain.outputs.is_empty() && it.written.0 == 0.0);
        let few = self.measured(|_, it| (0.5..FEW_RECORDS).contains(&(it.read.0 * it.span.0)));
        let idle =
            self.measured(|chain, it| !chain.operators.is_empty() && it.is_too_idle_to_time());
        let guessed = self.named(|index, _| self.job.has_guessed_inputs(index));
        let paced =
            self.named(|index, chain| !chain.operators.is_empty() && self.job.is_paced(index));
        let working_ends = self.detailed(|index, chain| {
            let busy = self.job.activities[index]?.busy?;
            (chain.operators.is_empty() && busy >= NOTABLE)
                .then(|| format!(" ({} busy)", per_cent(busy)))
        });
        let state = Some(brief(&pair.later.state)).filter(|state| state != "RUNNING");
        let age_ms = pair.earlier.vertices.iter().map(|vertex| vertex.duration).max();
        let age = age_ms.filter(|ms| (0..WARM_MS).contains(ms)).map(|ms| ms / 1000);
        [
            since_start,
            age.map(|age| format!("the job was only {age} s old at the first sample, so Java was still warming up and the times may be several times too high. Sample again after a minute")),
            state.map(|state| format!("the job was {state} at the second sample, so its rates may not be the usual ones")),
            self.backpressure(),
            incomplete.map(|names| format!("the metrics are incomplete or stale for {names}, so placeholders stand in. Sample again once every subtask runs")),
            untimed.map(|names| format!("Flink gives no busy time for {names}, so the time is a placeholder. It has none for a SourceFunction's chain, or before 1.16")),
            silent.map(|names| format!("nothing left {names} between the samples, so what follows is not measured. Sample for longer")),
            few.map(|names| format!("fewer than {FEW_RECORDS} records reached {names}, so the figures there are rough. Sample for longer")),
            idle.map(|names| format!("the work of {names} is too little for Flink to time, so that time is rough, and may be zero")),
            guessed.map(|names| format!("Flink counts the inputs of {names} together, so they are shared out by what each sender wrote, and may be far off")),
            paced.map(|names| format!("the time of {names} is a placeholder: its chain has a source and is always busy, and Flink counts a source's sleep as work. Call .startNewChain() on the operator to measure it")),
            working_ends.map(|names| format!("sources and sinks take no time here, so the work or sleep of {names} is left out. Add an operator for work that matters")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn backpressure(&self) -> Option<String> {
        let held = self.detailed(|index, _| {
            let share = self.job.activities[index]?.backpressured;
            (share >= NOTABLE).then(|| format!(" ({} of the time)", per_cent(share)))
        })?;
        let receivers = self.job.chains.iter().enumerate().filter(|(_, it)| it.source.is_none());
        let busy = receivers.filter_map(|(at, _)| Some((at, self.job.activities[at]?.busy?)));
        let busiest = busy.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, busy)| {
            format!("; the busiest is {}, at {}", brief(self.outline.name(index)), per_cent(busy))
        });
        Some(format!(
            "the job is backpressured at {held}{}. The rates are the throttled ones, so set each source's to what it is offered",
            busiest.unwrap_or_default()
        ))
    }

    /// Those on the plan.
    pub fn on_shape(&self) -> Vec<String> {
        let hiding = self.detailed(|_, chain| {
            let hidden = chain.operators.get(1..).filter(|hidden| !hidden.is_empty())?;
            Some(format!(" (with {})", some_of(hidden, 4)))
        });
        let after_source = self.named(|_, it| it.source.is_some() && !it.operators.is_empty());
        let before_sink = self.named(|_, it| !it.sinks.is_empty() && !it.operators.is_empty());
        let uncounted = self.named(|_, chain| chain.source.is_some() && chain.outputs.is_empty());
        let merging = self.named(|_, chain| chain.inputs.len() > 1 && !chain.operators.is_empty());
        let is_known = |index| windows::of(self.job, index).is_some();
        let windows = self.named(|index, chain| windows::has_any(chain) && !is_known(index));
        let by_event_time =
            self.named(|index, it| is_known(index) && it.description.contains("EventTime"));
        let inexact = self.detailed(|_, chain| {
            let strategies = partition::inexact(chain);
            (!strategies.is_empty()).then(|| format!(" ({})", some_of(&strategies, 4)))
        });
        let parallel_ends = self.named(|_, chain| {
            chain.parallelism > 1 && (chain.source.is_some() || !chain.sinks.is_empty())
        });
        [
            hiding.map(|names| format!("a chain hides operators, and is one operator here: {names}. To measure and place each, run the job with pipeline.operator-chaining.enabled: false")),
            uncounted.map(|names| format!("Flink counts records only between chains, and none leave that of {names}, so its rate and time are placeholders. Run the job with pipeline.operator-chaining.enabled: false")),
            after_source.map(|names| format!("a source is chained to {names}. Flink counts only what leaves the chain, so the source has that rate and size, and the operator the chain's time")),
            before_sink.map(|names| format!("a sink is chained to {names}. The operator has the chain's time, and what reaches the sink is not measured")),
            merging.map(|names| format!("the inputs of {names} are served alike, with one selectivity, and a thin one's size is a guess. Add `join` where a result waits for a part from each")),
            windows.map(|names| format!("the window of {names} is only a `selectivity` here, so its results never wait and latency is too low. Give it an `aggregate` or a `join`, and `selectivity = 1`")),
            by_event_time.map(|names| format!("the window of {names} closes by processing time here, so the wait for watermarks is left out")),
            inexact.map(|names| format!("`partition` cannot express the ship strategy into {names}. The replicas get as many messages in all, from every sender")),
            parallel_ends.map(|names| format!("a source or sink lies on one node here, but has parallel subtasks in the chain of {names}. If they run at several sites, write one for each site, with its share of the rate")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
