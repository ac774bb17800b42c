//! The result of a study in one sentence.

use crate::report::chart::Unit;
use crate::report::draw::quantity;
use crate::report::figures::{ContenderSeries, SeriesSet};
use crate::study::{Metric, RunRecord, Statistic};

/// The part of the runs that is judged.
#[derive(Clone, Copy)]
struct JudgedSpan {
    latency: Metric,
    wan: Metric,
    /// Opens the sentence, where a reader could take it for another span.
    lead: &'static str,
}

impl JudgedSpan {
    /// In a steady scenario the time before a plan only dilutes what it achieved. With events, the
    /// final span would leave out the very trouble that the planners are compared on.
    fn new(set: &SeriesSet<'_>) -> Self {
        let whole = Self { latency: Metric::AggregateLatency, wan: Metric::Wan, lead: "" };
        let mut runs = set.results.runs.iter().filter_map(|run| run.measured.as_ref());
        if !set.has_planners() || !set.any_above_zero(Metric::FinalAggregateLatency) {
            whole
        } else if runs.any(|run| !run.marks.is_empty()) {
            Self { lead: "Over the whole run, ", ..whole }
        } else {
            let lead = "Over the final span, ";
            Self { latency: Metric::FinalAggregateLatency, wan: Metric::FinalWan, lead }
        }
    }

    fn of<'a>(self, contender: &ContenderSeries<'a>, point: usize) -> Option<&'a Statistic> {
        contender.at(point)?.metrics.get(self.latency)
    }
}

/// Those with the lowest latency among those with the most feasible runs: a mean over fewer
/// instances may only lack the hard ones. Likewise, losing messages is no way to win.
fn winners<'a, 'b>(
    set: &'b SeriesSet<'a>,
    span: JudgedSpan,
    point: usize,
) -> Vec<&'b ContenderSeries<'a>> {
    let rank = |contender: &ContenderSeries<'a>| {
        let found = span.of(contender, point)?;
        Some((std::cmp::Reverse(found.n), contender.loses_more(point), found.mean))
    };
    let best = set.contenders.iter().filter_map(rank).reduce(|a, b| if b < a { b } else { a });
    set.contenders.iter().filter(|contender| best.is_some() && rank(contender) == best).collect()
}

/// `a`, `a and b`, `a, b and c`.
fn list(contenders: &[&ContenderSeries<'_>]) -> String {
    let labels: Vec<_> = contenders.iter().map(|contender| contender.label.as_str()).collect();
    match &labels[..] {
        [first, second, rest @ ..] if rest.len() > 2 => {
            format!("{first}, {second} and {} others", rest.len())
        }
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => labels.concat(),
    }
}

/// `a has`, `a and b have`.
fn subject(contenders: &[&ContenderSeries<'_>]) -> String {
    format!("{} {}", list(contenders), if contenders.len() > 1 { "have" } else { "has" })
}

/// Whether the 95% interval of the paired difference between two contenders includes zero.
fn is_tied(
    set: &SeriesSet<'_>,
    span: JudgedSpan,
    one: &ContenderSeries<'_>,
    other: &ContenderSeries<'_>,
) -> bool {
    let (Some(own), Some(other)) = (one.at(set.first), other.at(set.first)) else { return false };
    let (others, number) =
        (set.results.runs_of(other), |run: &RunRecord| (run.instance, run.replication));
    let difference = set.results.mean_of(own, |run| {
        let partner = others.binary_search_by_key(&number(run), number).ok()?;
        Some(span.latency.of(run)? - span.latency.of(&others[partner])?)
    });
    difference.and_then(|mean| mean.ci95).is_some_and(|[low, high]| low < 0.0 && high > 0.0)
}

fn at_one_point(set: &SeriesSet<'_>, span: JudgedSpan) -> Option<String> {
    let winners = winners(set, span, set.first);
    let (winner, baseline) = (*winners.first()?, set.contenders.first()?);
    let own = span.of(winner, set.first)?;
    let latency = quantity(own.mean, Unit::Seconds);
    let wan = quantity(winner.at(set.first)?.metrics.get(span.wan)?.mean, Unit::BytesPerSecond);
    let with_results: Vec<_> =
        set.contenders.iter().filter_map(|c| span.of(c, set.first)).collect();
    if with_results.len() == winners.len() {
        let alone = if winners.len() < set.contenders.len() {
            "; no other placer has a result"
        } else {
            ""
        };
        let traffic =
            if winners.len() == 1 { format!(", with {wan} of WAN traffic") } else { String::new() };
        return Some(format!(
            "{} an aggregate latency of {latency}{traffic}{alone}.",
            subject(&winners)
        ));
    }
    let mut sentence = format!("{} the lowest aggregate latency", subject(&winners));
    let lower = || with_results.iter().filter(|other| other.mean < own.mean);
    if lower().any(|other| other.n == own.n) {
        sentence += " of those that lose the fewest messages";
    } else if lower().next().is_some() {
        sentence += " of the placers that are feasible most often";
    }
    sentence += &format!(", {latency}");
    if let Some(change) =
        own.change.as_ref().and_then(|change| change.relative).filter(|c| c.mean != 0.0)
    {
        let (size, side) = (
            quantity(change.mean.abs(), Unit::Share),
            if change.mean < 0.0 { "below" } else { "above" },
        );
        sentence += &match change.mean {
            // A share this close to the whole would read as 100%.
            ..-0.999 => format!(", which is under a thousandth of that of {}", baseline.label),
            _ => format!(", which is {size} {side} {}", baseline.label),
        };
    }
    let tied = set.contenders.iter().filter(|other| {
        let worse = span.of(other, set.first).is_some_and(|other| other.mean > own.mean);
        worse && is_tied(set, span, winner, other)
    });
    let tied: Vec<_> = tied.collect();
    if !tied.is_empty() {
        sentence += &format!("; the lead over {} is within its 95% interval", list(&tied));
    }
    Some(sentence + ".")
}

fn over_a_sweep(set: &SeriesSet<'_>, span: JudgedSpan) -> Option<String> {
    let points = set.points();
    if let [only] = &set.contenders[..] {
        let means = || points.iter().filter_map(|&point| Some(span.of(only, point)?.mean));
        let [low, high] = [means().reduce(f64::min)?, means().reduce(f64::max)?]
            .map(|m| quantity(m, Unit::Seconds));
        let (label, count) = (&only.label, means().count());
        return Some(format!(
            "{label} has an aggregate latency from {low} to {high} over {count} sweep points."
        ));
    }
    let winners: Vec<_> = points.iter().flat_map(|&point| winners(set, span, point)).collect();
    let wins = |contender: &ContenderSeries<'_>| {
        winners.iter().filter(|won| won.label == contender.label).count()
    };
    let most = set.contenders.iter().map(wins).max().filter(|&most| most > 0)?;
    let best: Vec<_> = set.contenders.iter().filter(|contender| wins(contender) == most).collect();
    let share = if most == points.len() { "all".into() } else { format!("{most} of the") };
    let each = if best.len() > 1 && most < points.len() { " each" } else { "" };
    Some(format!(
        "{} the lowest aggregate latency at {share} {} sweep points{each}.",
        subject(&best),
        points.len()
    ))
}

/// Names those whose latency leaves out more messages than the others' does.
fn losses(set: &SeriesSet<'_>) -> String {
    let points = set.points();
    let loses =
        |contender: &&ContenderSeries<'_>| points.iter().any(|&at| contender.loses_more(at));
    let losers: Vec<_> = set.contenders.iter().filter(loses).collect();
    if losers.is_empty() {
        return String::new();
    }
    format!(" {} more lost or dropped messages, which latency leaves out.", subject(&losers))
}

pub fn sentence(set: &SeriesSet<'_>) -> String {
    let span = JudgedSpan::new(set);
    let sentence = if set.is_sweep() { over_a_sweep(set, span) } else { at_one_point(set, span) };
    sentence.map(|sentence| format!("{}{sentence}{}", span.lead, losses(set))).unwrap_or_else(
        || "No run was feasible and delivered a message; the reasons follow.".into(),
    )
}
