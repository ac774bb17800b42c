//! What a reader of the results should know. Each kind of trouble gets one sentence, however many
//! runs have it.

use indexmap::{IndexMap, IndexSet};

use super::index::Index;
use super::replications::relative_half_width;
use super::{
    Measured, Metric, Missing, Name, Placed, PlacementRecord, Redraws, Results, RunRecord, Summary,
};
use crate::estimate::bound::NOTHING_TO_BOUND;
use crate::metrics::mean;
use crate::model::Seconds;
use crate::model::wording::{count, per_cent, some_of};
use crate::scenario::NO_PLANNER;

/// A quantile with fewer messages than this beyond it is mostly noise.
const TAIL_SAMPLES: u64 = 10;
/// A trend is drift when it is both this large a share of the mean and this many standard errors.
const DRIFT_SHARE: f64 = 0.1;
const DRIFT_ERRORS: f64 = 5.0;
/// A backlog delays a few checkpoints. One that always takes too long leaves out every other at least.
const MOST_SKIPPED: f64 = 0.4;
/// How many different warnings of placers and planners are shown.
const MAX_RELAYED: usize = 8;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Trouble {
    Overloaded,
    Behind,
    Lagged,
    Saturated,
    Unfinished,
    Abandoned,
    SlowCheckpoints,
    Rejected,
    OutOfRange,
    Silent,
    ThinTail,
    ThinPath,
    Drift,
    Growth,
    Imprecise,
    FewInstances,
    NeverAsked,
    NoPlan,
    NoBound,
    MisleadingProof,
    /// A placer's own words, without their numbers.
    Relayed(String),
}

/// The first case of a kind stands for the others.
struct TroubleCase {
    text: String,
    count: usize,
    who: IndexSet<String>,
    /// Whether others have it at another place, which the text must not put down to them.
    differs: bool,
}

#[derive(Default)]
struct WarningTally(IndexMap<Trouble, TroubleCase>);

/// A text without its numbers.
fn wording(text: &str) -> String {
    let words = text.split([' ', ';', ',']).collect::<Vec<_>>();
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    // What follows a number is its unit, which may differ with it.
    let kept = words.windows(2).filter(|pair| !pair.iter().any(|word| is_number(word)));
    kept.map(|pair| pair[0].replace(|c: char| c.is_ascii_digit(), "")).collect()
}

impl WarningTally {
    fn add(&mut self, kind: Trouble, who: &str, count: usize, text: impl Fn() -> String) {
        let names_a_place = matches!(kind, Trouble::Overloaded | Trouble::Saturated);
        let new = || TroubleCase { text: text(), count: 0, who: IndexSet::new(), differs: false };
        let case = self.0.entry(kind).or_insert_with(new);
        case.count += count;
        if !case.who.contains(who) {
            case.who.insert(who.into());
            case.differs |= names_a_place && wording(&text()) != wording(&case.text);
        }
    }

    fn relay<'a>(&mut self, who: &str, warnings: impl Iterator<Item = &'a Name>) {
        let distinct: IndexMap<String, _> = warnings.map(|text| (wording(text), text)).collect();
        for (wording, text) in distinct {
            self.add(Trouble::Relayed(wording), who, 1, || text.to_string());
        }
    }

    fn bound(&mut self, who: &str, placed: &Placed) {
        let reason = placed.estimate.as_ref().and_then(|e| e.no_bound_reason.as_ref());
        if let Some(reason) = reason.filter(|reason| !NOTHING_TO_BOUND.contains(&&***reason)) {
            self.add(Trouble::NoBound, who, 1, || format!("no lower bound: {reason}"));
        }
    }

    fn sentences(self, total: usize, unit: &str) -> Vec<String> {
        let (mut sentences, mut relayed) = (Vec::new(), 0);
        for (kind, TroubleCase { text, count, who, differs }) in self.0 {
            let is_relayed = matches!(kind, Trouble::Relayed(_));
            relayed += usize::from(is_relayed);
            if !is_relayed || relayed <= MAX_RELAYED {
                let share =
                    if total > 1 { format!(" ({count} of {total} {unit})") } else { String::new() };
                let example = who.first().filter(|_| differs);
                let example = example.map_or(String::new(), |one| format!(", for example {one}"));
                sentences.push(format!("{}{share}{example}: {text}", some_of(who.iter(), 4)));
            }
        }
        if relayed > MAX_RELAYED {
            let more = relayed - MAX_RELAYED;
            sentences.push(format!("placers gave {more} more warnings; --json has them all"));
        }
        sentences
    }

    fn run(&mut self, who: &str, run: &RunRecord) {
        let planning = run.measured.as_ref().and_then(|measured| measured.planning.as_deref());
        let of_planner = planning.into_iter().flat_map(|planning| &planning.warnings);
        self.relay(who, run.placed.warnings.iter().chain(of_planner));
        self.bound(who, &run.placed);
        if let Some(measured) = &run.measured {
            self.overload(who, measured);
            self.samples(who, measured);
            self.checkpoints(who, measured);
            self.coverage(who, measured);
        }
        if planning.is_some_and(|planning| planning.asked == 0) {
            self.add(Trouble::NeverAsked, who, 1, || {
                "no trigger fired, so the planner was never asked; check [reconfigure] against \
                 run.duration, or let the run wait for deliveries with reconfigure.max_stretch"
                    .into()
            });
        }
        if let Some(reason) = planning.and_then(|planning| planning.reason.as_ref()) {
            self.add(Trouble::NoPlan, who, 1, || {
                format!("the planner had no feasible plan, so nothing moved that time: {reason}")
            });
        }
    }

    fn overload(&mut self, who: &str, run: &Measured) {
        // An overload that has passed is what an autoscaler goes by, and asks nothing of the reader.
        let is_mended = run.overloaded_at_end.is_none() && run.rescalings() > 0;
        let what = run.overloaded_at_end.as_ref().filter(|_| run.rescalings() > 0);
        if let Some(what) = what.or(run.overloaded.as_ref()).filter(|_| !is_mended) {
            self.add(Trouble::Overloaded, who, 1, || {
                format!("overloaded: {what}; lower the load or add capacity")
            });
        }
        if let Some((source, lag)) = run.falling_behind() {
            self.add(Trouble::Behind, who, 1, || {
                format!(
                    "source {source} falls behind, by {} at the end: backpressure holds its \
                     messages, so latency grows with run.duration and is no steady value; read \
                     the throughput instead",
                    Seconds(lag)
                )
            });
        } else if let Some(lag) = run.peak_lag().filter(|_| !run.has_replayed()) {
            // A replay always lags, and its time to catch up is a result.
            self.add(Trouble::Lagged, who, 1, || {
                format!(
                    "a source lags by up to {} for a time: backpressure holds its messages, and \
                     latency includes that wait",
                    Seconds(lag)
                )
            });
        }
        let full = run.resources.iter().filter(|resource| resource.dropped > 0);
        // A node has the drops of its operators, and the operator is the more useful name.
        if let Some(worst) = full.min_by_key(|r| (std::cmp::Reverse(r.dropped), &*r.kind == "node"))
        {
            self.add(Trouble::Saturated, who, 1, || {
                let own =
                    if &*worst.kind == "operator" { ", or its `queue` if it has one" } else { "" };
                format!(
                    "{} {} was saturated and dropped {} messages, which latency leaves out; lower \
                     the load, add capacity or raise run.max_backlog{own}",
                    worst.kind, worst.name, worst.dropped
                )
            });
        }
        if let Some(plan) = run.reconfigurations.iter().find(|plan| !plan.abandoned.is_empty()) {
            self.add(Trouble::Abandoned, who, 1, || {
                format!(
                    "the move of {} at {} s was cut short by a failure or by the end of the run, so \
                     its downtime is only the pause until then",
                    some_of(plan.abandoned.iter().map(|name| &**name), 3),
                    plan.at_s
                )
            });
        }
        if let Some(unfinished) = run.fields.get(Metric::Unfinished).filter(|&count| count > 0.0) {
            self.add(Trouble::Unfinished, who, 1, || {
                format!(
                    "{unfinished} measured messages were still under way at the end, so latency is \
                     too low; raise run.max_wait"
                )
            });
        }
    }

    fn coverage(&mut self, who: &str, run: &Measured) {
        if let Some(share) = run.fields.get(Metric::OutOfRange).filter(|&share| share > 0.0) {
            self.add(Trouble::OutOfRange, who, 1, || {
                format!(
                    "devices are out of range for {} of their time, so their messages wait, and are \
                     dropped beyond run.max_backlog; the map shows where, and a radio's `range` mends it",
                    per_cent(share)
                )
            });
        }
    }

    fn checkpoints(&mut self, who: &str, run: &Measured) {
        let skipped = run.fields.get(Metric::SkippedCheckpoints);
        if let Some(share) = skipped.filter(|&share| share > MOST_SKIPPED) {
            self.add(Trouble::SlowCheckpoints, who, 1, || {
                format!(
                    "checkpoints take longer than recovery.checkpoint_every, so {:.0}% were left \
                     out and a restart goes further back; raise it, or choose a store that the \
                     state reaches sooner",
                    100.0 * share
                )
            });
        }
    }

    fn samples(&mut self, who: &str, run: &Measured) {
        let silent = || run.written_paths().iter().filter(|(_, path)| path.delivered == 0);
        if let Some((mark, reason)) = run.marks.iter().find_map(|m| Some((m, m.reason.as_ref()?))) {
            self.add(Trouble::Rejected, who, 1, || {
                let (at, name) = (Seconds(mark.at_s), &mark.name);
                format!("latency leaves out the applications that are rejected; under {who}, {name} at {at}: {reason}")
            });
        } else if let Some((name, _)) = silent().next() {
            self.add(Trouble::Silent, who, 1, || {
                let joins = run.resources.iter().any(|own| own.details.unmatched() > Some(0));
                let join = if joins { " or a join finds no partners" } else { "" };
                format!(
                    "{} of {} paths delivered nothing, such as {name}, and aggregate latency and \
                     makespan leave them out; raise run.duration, unless their filters pass nothing{join}",
                    silent().count(),
                    run.written_paths().len()
                )
            });
        }
        let thin = |delivered: u64, one_in: u64| (1..TAIL_SAMPLES * one_in).contains(&delivered);
        if thin(run.totals.delivered, 100) {
            self.add(Trouble::ThinTail, who, 1, || {
                format!(
                    "only {} arrived, too few samples to trust p99; raise \
                     run.duration until there are {}",
                    count(run.totals.delivered as usize, "message"),
                    TAIL_SAMPLES * 100
                )
            });
        } else if let Some((name, path)) = run.written_paths().iter().find(|(_, path)| {
            thin(path.delivered, 10) && path.p90_latency_s == Metric::Makespan.of_span(&run.totals)
        }) {
            self.add(Trouble::ThinPath, who, 1, || {
                format!(
                    "the makespan rests on only {} of {name}, too few samples for a p90; \
                     raise run.duration",
                    count(path.delivered as usize, "message")
                )
            });
        }
    }

    /// The runs' trends are pooled: among thousands, some always look like drift by chance.
    fn drift(&mut self, who: &str, runs: &[RunRecord]) {
        // A source that falls behind has its own warning.
        let measured = runs.iter().filter_map(|run| run.measured.as_deref());
        let measured = measured.filter(|run| run.falling_behind().is_none());
        let drifts = || measured.clone().filter_map(|run| run.drift);
        let (Some(share), count) = (mean(drifts().map(|d| d.share)), drifts().count()) else {
            return;
        };
        let errors = drifts().map(|drift| drift.t).sum::<f64>() / (count as f64).sqrt();
        if !(share.abs() > DRIFT_SHARE && errors * share.signum() > DRIFT_ERRORS) {
            return;
        }
        if share > 0.0 && measured.clone().all(|run| run.overloaded_at_end.is_some()) {
            self.add(Trouble::Growth, who, count, || {
                format!(
                    "latency grows under the overload, by {:+.0}% of its mean over the run, and is \
                     no steady value; read the throughput instead",
                    share * 100.0
                )
            });
        } else {
            self.add(Trouble::Drift, who, count, || {
                format!(
                    "latency is still drifting, by {:+.0}% of its mean over the run; raise \
                     run.warmup and run.duration",
                    share * 100.0
                )
            });
        }
    }

    fn precision(&mut self, who: &str, summary: &Summary, runs: &[RunRecord], index: &Index) {
        let plan = &index.points[summary.point];
        let Some(precision) = plan.replications.precision else { return };
        let asked = || format!("not the ±{}% of run.precision", (precision * 1e8).round() / 1e6);
        for runs in runs.chunk_by(|a, b| a.instance == b.instance) {
            let measured: Vec<_> = runs.iter().filter_map(|run| run.measured.as_deref()).collect();
            let width = relative_half_width(&measured).filter(|&width| width > precision);
            if let Some(width) = width.filter(|_| runs.len() as u64 >= plan.replications.most) {
                self.add(Trouble::Imprecise, who, runs.len(), || {
                    format!(
                        "{} replications give ±{:.2}%, {}; raise run.max_replications or \
                         run.duration",
                        runs.len(),
                        width * 100.0,
                        asked()
                    )
                });
            }
        }
        let across = summary.metrics.get(Metric::AggregateLatency).filter(|_| plan.instances > 1);
        let width = across.and_then(|across| Some(across.ci95()?[1] / across.mean - 1.0));
        if let Some(width) = width.filter(|&width| width > precision) {
            self.add(Trouble::FewInstances, who, runs.len(), || {
                format!(
                    "the interval over instances is ±{:.2}%, {}, which holds for each instance; \
                     raise run.instances",
                    width * 100.0,
                    asked()
                )
            });
        }
    }
}

pub fn exhausted(redraws: &Option<Redraws>) -> Option<String> {
    let Redraws { placer, accepted, exhausted, .. } = redraws.as_ref()?;
    (*exhausted > 0).then(|| {
        format!(
            "no draw was feasible under {placer} for {exhausted} of {accepted} instances, which \
             keep their last draw; lighten the load or raise run.max_redraws"
        )
    })
}

fn missing(Missing { runs, shards }: &Missing) -> Option<String> {
    let remedy = match shards.len() {
        0 => "run the study again to finish it".into(),
        1 => format!("shard {} is missing or unfinished", shards[0]),
        _ => format!("shards {} are missing or unfinished", some_of(shards.iter(), 20)),
    };
    let lack = count(*runs as usize, "run");
    (*runs > 0).then(|| format!("the results lack {lack}: {remedy}"))
}

fn superseded(index: &Index) -> Option<String> {
    (index.is_of_first_version() && index.has_replicas()).then(|| {
        format!(
            "version {} gave each replica paths of its own, so the aggregate latency, bound, gap \
             and makespan here are wrong; run the study again to correct them",
            index.version
        )
    })
}

pub fn of_results(results: &Results, index: &Index) -> Vec<String> {
    let mut tally = WarningTally::default();
    for summary in &results.summary {
        let who = match &*summary.planner {
            NO_PLANNER => summary.placer.to_string(),
            planner => format!("{} with {planner}", summary.placer),
        };
        let runs = results.runs_of(summary);
        runs.iter().for_each(|run| tally.run(&who, run));
        tally.drift(&who, runs);
        if let Some(doubt) = results.misleading_proof(summary) {
            tally.add(Trouble::MisleadingProof, &who, runs.len(), || format!("it {doubt}"));
        }
        tally.precision(&who, summary, runs, index);
    }
    let general = [superseded(index), missing(&results.missing), exhausted(&results.redraws)];
    general.into_iter().flatten().chain(tally.sentences(results.runs.len(), "runs")).collect()
}

pub fn of_placements(entries: &[PlacementRecord]) -> Vec<String> {
    let mut tally = WarningTally::default();
    for PlacementRecord { placer, placed, .. } in entries {
        tally.relay(placer, placed.warnings.iter());
        tally.bound(placer, placed);
    }
    tally.sentences(entries.len(), "placements")
}
