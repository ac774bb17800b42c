//! What the verdict adds about its winner: its faults, a more punctual rival, and failures.

use super::chart::Unit;
use super::draw::quantity;
use super::tables::{describe, subject};
use crate::model::wording::{count, per_cent};
use crate::study::{
    DELIVERY_TOLERANCE, Measured, Metric, Results, SINK_TOLERANCE, Summary, Verdict, in_some, mean,
    not_simulated,
};

/// A rival whose on-time ratio is so much higher than the winner's gets a sentence.
const NOTABLE_LEAD: f64 = 0.05;

/// A sentence each.
pub fn at_one_point(results: &Results, verdict: &Verdict<'_>) -> Vec<String> {
    let Some(winner) = verdict.winner() else { return Vec::new() };
    let rival = more_punctual(results, verdict).map(|(_, rival)| format!("{rival}."));
    let faults = faults(results, winner).into_iter().flatten();
    let failure = failure(results, winner).map(|(what, toll)| format!("With {what}, it {toll}."));
    rival.into_iter().chain(faults.map(|fault| format!("But it {fault}."))).chain(failure).collect()
}

/// A sentence for each kind, with one point as its example.
pub fn over_a_sweep(results: &Results, verdicts: &[Verdict<'_>]) -> Vec<String> {
    let at = |winner: &Summary| describe(&results.params, &winner.params);
    let likewise = |points: usize| match points {
        0 | 1 => String::new(),
        _ => format!(" Likewise at {}.", count(points - 1, "more sweep point")),
    };
    let rivals = verdicts.iter().filter_map(|own| own.winner().zip(more_punctual(results, own)));
    let rivals = Vec::from_iter(rivals);
    let widest = rivals.iter().max_by(|(_, a), (_, b)| a.0.total_cmp(&b.0));
    let rival = widest.map(|(winner, (_, rival))| {
        format!("At {}, {rival}.{}", at(winner), likewise(rivals.len()))
    });
    let winners = verdicts.iter().filter_map(Verdict::winner);
    let all = Vec::from_iter(winners.map(|winner| (winner, faults(results, winner))));
    let of_kind = |kind: usize| {
        let mut found = all.iter().filter_map(|(winner, own)| Some((winner, own[kind].as_ref()?)));
        let (winner, fault) = found.next()?;
        Some(format!("But at {} the winner {fault}.{}", at(winner), likewise(1 + found.count())))
    };
    rival.into_iter().chain((0..KINDS_OF_FAULT).filter_map(of_kind)).collect()
}

/// Of the sweep point at which the winner loses the most messages, or else takes longest to recover.
pub fn worst_failure(results: &Results, verdicts: &[Verdict<'_>]) -> Option<String> {
    let harm = |own: &Summary| [Metric::Lost, Metric::Recovery].map(|metric| own.mean(metric));
    let failing = |own: &&Summary| results.measured(own).any(|run| outages(run).next().is_some());
    let winners = verdicts.iter().filter_map(Verdict::winner).filter(failing);
    let worst =
        winners.reduce(|worst, next| if harm(next) > harm(worst) { next } else { worst })?;
    let ((what, toll), point) =
        (failure(results, worst)?, describe(&results.params, &worst.params));
    Some(format!("With {what}, the winner fares worst at {point}: it {toll}."))
}

const KINDS_OF_FAULT: usize = 5;

/// What is wrong even with the winner, as a phrase of each kind to follow "it".
pub fn faults(results: &Results, winner: &Summary) -> [Option<String>; KINDS_OF_FAULT] {
    let delivered = winner.delivery_ratio().filter(|&ratio| ratio < 1.0 - DELIVERY_TOLERANCE);
    let rejected = winner.mean(Metric::Rejected).filter(|&rejected| rejected > 0.0);
    let starved = results.least_served_sink(winner).filter(|_| rejected.is_none());
    let starved = starved.filter(|&(_, ratio)| ratio < delivered.unwrap_or(1.0) - SINK_TOLERANCE);
    let unstable = results.instability(winner);
    let passing = results.passing_overload(winner).filter(|_| unstable.is_none());
    [
        (winner.infeasible + winner.failed > 0).then(|| not_simulated(winner)),
        match (rejected, delivered.map(|ratio| format!("delivers only {}", per_cent(ratio)))) {
            (Some(mean), shortfall) => Some(format!(
                "rejects {} application{} in a run{}",
                quantity(mean, Unit::Plain),
                if mean == 1.0 { "" } else { "s" },
                shortfall.map_or(String::new(), |shortfall| format!(", and so {shortfall}"))
            )),
            (None, shortfall) => shortfall,
        },
        starved.map(|(sink, ratio)| format!("delivers only {} to {sink}", per_cent(ratio))),
        unstable,
        passing,
    ]
}

/// The rule counts the deadlines that are missed, however narrowly, so a winner that misses one may
/// be late far more often than a rival. Gives that rival's lead, and a clause.
fn more_punctual(results: &Results, verdict: &Verdict<'_>) -> Option<(f64, String)> {
    let winner = verdict.winner().filter(|own| own.mean(Metric::DeadlinesMissed) > Some(0.0))?;
    let own = winner.mean(Metric::OnTimeRatio)?;
    let rivals = verdict.ranking[1..].iter().map(|(rival, _)| *rival);
    // The mean of one with fewer feasible runs leaves out the hard ones.
    let rivals =
        rivals.filter(|own| own.infeasible + own.failed <= winner.infeasible + winner.failed);
    let (rival, share) = rivals
        .filter_map(|rival| Some((rival, rival.mean(Metric::OnTimeRatio)?)))
        .reduce(|best, next| if next.1 > best.1 { next } else { best })?;
    let [rival, winner] = [rival, winner].map(|own| subject(results, own));
    (share - own >= NOTABLE_LEAD).then(|| {
        let (high, low) = (per_cent(share), per_cent(own));
        (share - own, format!("{rival} is on time more often than {winner}, {high} against {low}"))
    })
}

/// A failure in one run.
struct Outage {
    at_s: f64,
    /// Whether it hit a node or link in use.
    felt: bool,
    /// `None` if the trouble lasted until the end.
    recovery_s: Option<f64>,
}

fn outages(run: &Measured) -> impl Iterator<Item = Outage> {
    let end = run.series.last().map_or(0.0, |last| last.end_s);
    let marks = run.marks.iter().rev().zip(run.times_to_recover());
    marks.filter(|(mark, _)| &*mark.kind == "failure").map(move |(mark, time)| Outage {
        at_s: mark.at_s,
        felt: mark.felt != Some(false),
        recovery_s: mark.recovery_s.or((time < end - mark.at_s).then_some(time)),
    })
}

/// `the failure at 20 s`, and `loses 2006 messages in a run and recovers in 22 s`.
fn failure(results: &Results, summary: &Summary) -> Option<(String, String)> {
    let runs = results.measured(summary);
    let all = Vec::from_iter(runs.clone().flat_map(outages));
    let at = all.first()?.at_s;
    let what = match all.iter().all(|own| own.at_s == at) {
        true => format!("the failure at {}", quantity(at, Unit::Seconds)),
        false => "the failures".into(),
    };
    let (lost, of) =
        (runs.clone().map(|run| run.totals.lost as usize).sum::<usize>(), runs.clone().count());
    let loss = match lost {
        0 if all.iter().all(|own| !own.felt) => {
            return Some((what, "loses nothing, since it uses nothing that fails".into()));
        }
        // A source that is down sends nothing, which the delivery ratio shows.
        0 if summary.delivery_ratio() < Some(1.0) => "no message that was sent".into(),
        0 => "no message".into(),
        _ if lost < of => format!("{} in {of} runs", count(lost, "message")),
        _ => format!("{} in a run", count((lost + of / 2) / of, "message")),
    };
    let seconds = |time| quantity(time, Unit::Seconds);
    let stuck = runs.filter(|run| outages(run).any(|own| own.recovery_s.is_none())).count();
    let times = all.iter().filter(|own| own.felt).filter_map(|own| own.recovery_s);
    let recovery = match (summary.mean(Metric::CatchUp), mean(times)) {
        (Some(time), _) => format!("catches up in {}", seconds(time)),
        _ if stuck > 0 => format!("has not recovered by the end{}", in_some(stuck, of)),
        (None, Some(time)) if time > 0.0 => format!("recovers in {}", seconds(time)),
        _ => "needs no time to recover".into(),
    };
    Some((what, format!("loses {loss} and {recovery}")))
}
