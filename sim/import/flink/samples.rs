//! Reads counters, and chooses two samples whose difference means something.

use std::collections::BTreeMap;

use super::answer::{FlinkAnswer, JobSample, SampledVertex, as_number};
use crate::import::wording::brief;
use crate::input::Diagnostic;

pub const TAKE_TWO: &str = "call `GET /jobs/ID` once and discard the answer, then save two more, 30 s apart; or use --flink URL";

/// A chain's totals since it started, summed over its subtasks.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ChainCounters {
    pub records_read: f64,
    pub records_written: f64,
    pub bytes_read: f64,
    pub bytes_written: f64,
    /// Flink has none before 1.16, and none for a `SourceFunction`.
    pub busy_ms: Option<f64>,
    pub idle_ms: f64,
    pub backpressured_ms: f64,
}

impl ChainCounters {
    /// `None` unless every subtask has reported.
    pub fn of(vertex: &SampledVertex) -> Option<Self> {
        let number = |key: &str| {
            let number = as_number(vertex.metrics.get(key)?)?;
            (0.0..=i64::MAX as f64).contains(&number).then_some(number)
        };
        let count = |key: &str| {
            let complete = vertex.metrics.get(&format!("{key}-complete"));
            number(key).filter(|_| complete.is_none_or(|complete| complete == true))
        };
        let counters = Self {
            records_read: count("read-records")?,
            records_written: count("write-records")?,
            bytes_read: count("read-bytes")?,
            bytes_written: count("write-bytes")?,
            busy_ms: number("accumulated-busy-time"),
            idle_ms: number("accumulated-idle-time").unwrap_or(0.0),
            backpressured_ms: number("accumulated-backpressured-time").unwrap_or(0.0),
        };
        // One that has only just started has a busy time of zero, or of `NaN`.
        (counters != Self::at_start() && counters != Self::default()).then_some(counters)
    }

    pub fn at_start() -> Self {
        Self { busy_ms: Some(0.0), ..Self::default() }
    }

    /// The subtasks' ages when the counters were read, which `now` does not tell.
    pub fn clock_ms(&self) -> Option<f64> {
        Some(self.busy_ms? + self.idle_ms + self.backpressured_ms)
    }

    fn counts(&self) -> [f64; 4] {
        [self.records_read, self.records_written, self.bytes_read, self.bytes_written]
    }
}

#[derive(Clone, Copy)]
pub struct SamplePair<'a> {
    pub earlier: &'a JobSample,
    pub later: &'a JobSample,
    /// Where the earlier came from.
    pub origin: &'a str,
}

impl<'a> SamplePair<'a> {
    /// The later vertices, each with its earlier self.
    pub fn vertices(self) -> impl Iterator<Item = (Option<&'a SampledVertex>, &'a SampledVertex)> {
        let earlier = self.earlier.vertices.iter().map(|vertex| (&vertex.id, vertex));
        let earlier: BTreeMap<_, _> = earlier.collect();
        self.later.vertices.iter().map(move |later| (earlier.get(&later.id).copied(), later))
    }

    fn spans_restart(self) -> bool {
        self.vertices().any(|(earlier, later)| {
            let Some(earlier) = earlier.filter(|vertex| vertex.start_time > 0) else {
                return false;
            };
            // One subtask can restart alone, which leaves the chain's start as it was.
            let fell = ChainCounters::of(earlier).zip(ChainCounters::of(later)).is_some_and(
                |(before, after)| before.counts().iter().zip(after.counts()).any(|(a, b)| b < *a),
            );
            fell || earlier.start_time != later.start_time
                || earlier.parallelism != later.parallelism
        })
    }
}

pub fn has_counters(sample: &JobSample) -> bool {
    sample.vertices.iter().any(|vertex| ChainCounters::of(vertex).is_some())
}

/// The answer to take the plan from, and the widest pair of samples, if there are two.
pub fn choose(
    answers: &[FlinkAnswer],
) -> Result<(&FlinkAnswer, Option<SamplePair<'_>>), Diagnostic> {
    refuse_other_jobs(answers)?;
    let sampled = answers.iter().filter_map(|answer| Some((answer, answer.sample.as_ref()?)));
    let mut sampled: Vec<_> = sampled.collect();
    sampled.sort_by_key(|(_, sample)| sample.now);
    let Some((last, later)) = sampled.pop() else {
        return match answers {
            [plan] => Ok((plan, None)),
            _ => Err(Diagnostic::new("the files are all plans, which have no metrics")
                .help("give one plan, or two answers of `GET /jobs/ID` without `/plan`")),
        };
    };
    let first = sampled.iter().find(|(_, sample)| has_counters(sample)).or(sampled.first());
    let Some(&(first, earlier)) = first else { return Ok((last, None)) };
    let pair = SamplePair { earlier, later, origin: &first.origin };
    let both = match first.origin == last.origin {
        true => format!("the two samples of `{}`", first.origin),
        false => format!("`{}` and `{}`", first.origin, last.origin),
    };
    let unchanged = pair
        .vertices()
        .all(|(earlier, later)| earlier.and_then(ChainCounters::of) == ChainCounters::of(later));
    let error = if earlier.now == later.now {
        Diagnostic::new(format!("{both} are the same answer")).help(TAKE_TWO)
    } else if later.state != "RUNNING" && (unchanged || !has_counters(later)) {
        let state = brief(&later.state);
        Diagnostic::new(format!("the job in `{}` is {state}, not running", last.origin))
            .help("take both samples while it runs")
    } else if pair.spans_restart() {
        Diagnostic::new(format!("the job restarted between {both}"))
            .note("its counters then began again at zero")
            .help("take both samples anew, once it runs steadily")
    } else if !has_counters(later) {
        Diagnostic::new(format!("the metrics in `{}` are all zeros or incomplete", last.origin))
            .note("Flink gathers metrics only after it is first asked for them")
            .help(TAKE_TWO)
    } else if unchanged {
        Diagnostic::new(format!("{both} have the same metrics"))
            .note("Flink refreshes them after a call, and at most every 10 s (metrics.fetcher.update-interval)")
            .help("save another answer now, and use it as the second")
    } else {
        return Ok((last, Some(pair)));
    };
    Err(error)
}

fn refuse_other_jobs(answers: &[FlinkAnswer]) -> Result<(), Diagnostic> {
    let mut known = answers.iter().filter(|answer| answer.plan.jid.is_some());
    let Some(first) = known.next() else { return Ok(()) };
    let Some(other) = known.find(|answer| answer.plan.jid != first.plan.jid) else { return Ok(()) };
    let job = |answer: &FlinkAnswer| {
        let [name, id] =
            [&answer.plan.name, &answer.plan.jid].map(|text| brief(text.as_deref().unwrap_or("")));
        format!("`{}` is of `{name}`, with the ID {id}", answer.origin)
    };
    Err(Diagnostic::new("the answers are of different jobs")
        .note(job(first))
        .note(job(other))
        .help("take both from one job; one that is submitted again gets a new ID"))
}
