//! The verdict in plain sentences, for the terminal and the page.

use indexmap::IndexMap;

use super::caveats::{self, faults};
use super::chart::Unit;
use super::draw::quantity;
use super::figures::axis;
use super::tables::{describe, subject};
use super::{copies, protections, replicas};
use crate::model::wording::{count, listed, per_cent, some_of};
use crate::study::{Judgement, Metric, Results, Status, Summary, Verdict};

/// So many of those that were passed over get a sentence.
const MAX_PASSED_OVER: usize = 4;

pub struct VerdictText {
    /// Who wins, by how much, and whether the deadlines are met.
    pub answer: String,
    /// A sentence each.
    pub details: Vec<String>,
}

pub fn text(results: &Results) -> VerdictText {
    let mut text = match &Vec::from_iter(results.verdicts())[..] {
        [] => VerdictText { answer: "There is no run to judge.".into(), details: Vec::new() },
        [only] => at_one_point(results, only),
        all => match protections::names(results).filter(|_| results.summary.len() == all.len()) {
            Some(names) => over_protections(results, all, &names),
            None => over_a_sweep(results, all),
        },
    };
    // A name keeps its letter case, even at the start of a sentence.
    if let Some(rest) = text.answer.strip_prefix("planner ").filter(|_| results.has_planners()) {
        text.answer = format!("Planner {rest}");
    }
    if results.description.shard || results.missing.runs > 0 {
        text.details.insert(0, "That is on a part of the study's runs.".into());
    }
    text
}

/// `aggregate latency`, `WAN traffic`.
fn label(metric: Metric) -> String {
    let label = metric.definition().label;
    if metric == Metric::Wan { label.into() } else { label.to_lowercase() }
}

/// `an aggregate latency`, `WAN traffic`.
fn noun(metric: Metric) -> String {
    match label(metric) {
        label if metric == Metric::Wan => label,
        label if label.starts_with(['a', 'e', 'i', 'o']) => format!("an {label}"),
        label => format!("a {label}"),
    }
}

fn names<'a>(results: &Results, summaries: impl Iterator<Item = &'a Summary>) -> (String, bool) {
    let names: Vec<_> = summaries.map(|own| subject(results, own)).collect();
    (listed(&names, 4), names.len() > 1)
}

fn at_one_point(results: &Results, verdict: &Verdict<'_>) -> VerdictText {
    let out = verdict.passed_over().map(|(own, why)| (subject(results, own), why.to_string()));
    let Some(winner) = verdict.winner() else {
        let details = passed_over(out.collect(), "");
        return VerdictText { answer: no_winner(results, ""), details };
    };
    let (name, objective) = (subject(results, winner), verdict.objective);
    let value = winner.mean(objective).map(|value| quantity(value, axis(objective).unit));
    let mut answer = match (value, verdict.ranking.len()) {
        (None, _) => format!("{name} is feasible, but delivers nothing"),
        (Some(value), 1) => format!("{name}, the only placer, has {} of {value}", noun(objective)),
        (Some(value), _) => format!("{name} wins, with {} of {value}", noun(objective)),
    };
    let rivals = verdict.with(Judgement::Behind).chain(verdict.passed_over().map(|own| own.0));
    answer.extend(rivals.filter_map(|next| lead(results, winner, next, objective)).take(1));
    match names(results, verdict.with(Judgement::Tie)) {
        (none, _) if none.is_empty() => {}
        (ties, several) => {
            answer += &format!("; {ties} {} with it", if several { "tie" } else { "ties" })
        }
    }
    answer += &format!(". {}", deadlines(results, verdict, winner));
    let details = caveats::at_one_point(results, verdict)
        .into_iter()
        .chain(placement(results, winner))
        .chain(passed_over(out.collect(), "Passed over: "))
        .chain(
            verdict
                .ranking
                .iter()
                .filter_map(|(own, judgement)| proof(results, own, judgement))
                .take(1),
        )
        .chain(untested(verdict, ""));
    VerdictText { answer, details: details.collect() }
}

/// A run that failed, as through a planner's error, says nothing of what is feasible.
fn no_winner(results: &Results, place: &str) -> String {
    match (results.count(Status::Failed), results.count(Status::Infeasible)) {
        (0, _) => format!("No placement is feasible{place}."),
        (_, 0) => "Every run failed.".into(),
        _ => "Every run failed or was infeasible.".into(),
    }
}

/// `, 77% below cloud`.
fn lead(results: &Results, winner: &Summary, next: &Summary, objective: Metric) -> Option<String> {
    let change = results.change(winner, next, objective)?.relative?.mean;
    let share = if change < -0.9 { per_cent(-change) } else { quantity(change.abs(), Unit::Share) };
    (change < 0.0).then(|| format!(", {share} below {}", subject(results, next)))
}

/// The sinks with a deadline at which nothing was due in any run, so that it was never put to the test.
fn unjudged<'a>(results: &'a Results, summary: &Summary) -> Vec<&'a str> {
    let mut judged = IndexMap::<&str, bool>::new();
    let sinks = results.measured(summary).flat_map(|run| run.sinks.iter());
    for (name, sink) in sinks.filter(|(_, sink)| sink.deadline_s.is_some()) {
        *judged.entry(name).or_default() |= sink.met.is_some();
    }
    judged.into_iter().filter_map(|(name, judged)| (!judged).then_some(name)).collect()
}

fn untried(sinks: &[&str], no: &str) -> String {
    format!(
        "{no} message was due at {}, so nothing is known of that deadline; raise run.duration.",
        listed(sinks, 3)
    )
}

fn deadlines(results: &Results, verdict: &Verdict<'_>, winner: &Summary) -> String {
    if let Some(missed) = results.missed_deadlines(winner) {
        let rivals =
            verdict.ranking[1..].iter().filter_map(|(own, _)| own.mean(Metric::DeadlinesMissed));
        let all = rivals.reduce(f64::min).is_some_and(|fewest| fewest > 0.0);
        return format!(
            "It {missed}.{}",
            if all { " No other meets every deadline either." } else { "" }
        );
    }
    let sinks = results.measured(winner).take(1).flat_map(|run| run.sinks.iter());
    let timed: Vec<_> = sinks.filter_map(|(name, sink)| Some((name, sink.deadline_s?))).collect();
    let (one_instance, unjudged) =
        (results.points[winner.point].instances == 1, unjudged(results, winner));
    match (&timed[..], winner.mean(Metric::OnTimeRatio).map(per_cent)) {
        ([], _) => "No sink has a deadline.".into(),
        (_, None) => untried(&unjudged, "No"),
        (_, Some(_)) if !unjudged.is_empty() => {
            format!("{} It meets the others.", untried(&unjudged, "No"))
        }
        ([(sink, deadline)], Some(share)) if one_instance => {
            format!(
                "It meets the deadline of {sink}, with {share} within {}.",
                quantity(*deadline, Unit::Seconds)
            )
        }
        (_, Some(share)) => format!("It meets every deadline, with {share} on time."),
    }
}

/// Where the winner puts the operators, if it has just one placement.
fn placement(results: &Results, winner: &Summary) -> Option<String> {
    let point = results.points.get(winner.point).filter(|point| point.instances == 1)?;
    let run = results.runs_of(winner).iter().find(|run| run.measured.is_some())?;
    let placement = run.placed.placement.as_ref()?;
    let graph = point.graph.with_vertices(placement.iter().map(|own| &*own.0));
    let operators: indexmap::IndexSet<_> = graph.operators().collect();
    let placed = placement.iter().map(|(vertex, node)| (&**vertex, &**node));
    let placed = placed.filter(|(vertex, _)| operators.contains(vertex));
    let mut nodes = IndexMap::<String, Vec<String>>::new();
    for (template, places) in copies::by_place(&results.templates, placed) {
        for alike in places {
            let names = copies::labels(&template, &alike.names());
            nodes.entry(alike.place).or_default().extend(names);
        }
    }
    let each = nodes.iter().map(|(node, own)| format!("{} on {node}", listed(own, 3)));
    let shown = Some(each.take(4).collect::<Vec<_>>().join("; ")).filter(|all| !all.is_empty())?;
    let more = match nodes.len().saturating_sub(4) {
        0 => String::new(),
        more if results.templates.is_empty() => {
            format!("; and others on {}", count(more, "more node"))
        }
        _ => "; and others elsewhere".into(),
    };
    if let Some(rescaling) = rescaling(results, winner, operators.len()) {
        return Some(rescaling);
    }
    Some(match winner.mean(Metric::Moves).filter(|&moves| moves > 0.0) {
        Some(moves) => {
            let (moves, plural) =
                (quantity(moves, Unit::Plain), if moves == 1.0 { "" } else { "s" });
            format!("It starts with {shown}{more}, and makes {moves} move{plural} in a run.")
        }
        None if winner.mean(Metric::Rejected).is_some() => format!("It starts with {shown}{more}."),
        None => format!("It puts {shown}{more}."),
    })
}

/// Of one that rescales, the numbers of replicas say more than the nodes that it starts on.
fn rescaling(results: &Results, summary: &Summary, first: usize) -> Option<String> {
    let times = results.mean_of(summary, |run| Some(run.measured.as_ref()?.rescalings() as f64));
    let times = times.map(|times| times.mean).filter(|&times| times > 0.0)?;
    let plain = |metric| summary.mean(metric).map(|mean| quantity(mean, Unit::Plain));
    let hours = match replicas::measure([summary].into_iter()) {
        Metric::ReplicaHours => format!(", or {} replica-hours", plain(Metric::ReplicaHours)?),
        _ => String::new(),
    };
    let times = if times == 1.0 { "once".into() } else { quantity(times, Unit::Plain) + " times" };
    Some(format!(
        "It starts with {}, rescales {times} in a run, and runs {} on average{hours}.",
        count(first, "replica"),
        plain(Metric::Replicas)?
    ))
}

/// Those with the same reason share a sentence.
fn passed_over(all: Vec<(String, String)>, lead: &str) -> Vec<String> {
    let mut by_reason = IndexMap::<String, Vec<String>>::new();
    all.into_iter().for_each(|(name, why)| by_reason.entry(why).or_default().push(name));
    let sentence = |(why, names): (&String, &Vec<String>)| match &names[..] {
        [name] => format!("{lead}{name} {why}."),
        _ => format!("{lead}each of {} {why}.", listed(names, 4)),
    };
    let mut sentences: Vec<_> = by_reason.iter().take(MAX_PASSED_OVER).map(sentence).collect();
    let rest: Vec<_> = by_reason.values().skip(MAX_PASSED_OVER).flatten().collect();
    sentences.extend(
        (!rest.is_empty())
            .then(|| format!("So too {}; --json says why.", some_of(rest.into_iter(), 3))),
    );
    sentences
}

/// What "optimal" is worth, for a winner that has a proof or for any placer whose estimate misleads.
fn proof(results: &Results, summary: &Summary, judgement: &Judgement) -> Option<String> {
    let placer = results.shown(&summary.placer);
    if let Some(doubt) = results.misleading_proof(summary) {
        return Some(format!("{placer} {doubt}."));
    }
    let leads = matches!(judgement, Judgement::Winner | Judgement::Tie);
    let delivers = summary.mean(Metric::MeanLatency).is_some();
    // A proof says nothing of those that arrive.
    let has_tenants = summary.mean(Metric::Rejected).is_some();
    (leads && delivers && !has_tenants && results.is_proven(summary)).then(|| {
        match results.measured(summary).any(|run| run.drift.is_none() && run.can_change()) {
            true => {
                format!("{placer} is proven optimal on the estimate, for the starting load alone.")
            }
            false => format!("{placer} is proven optimal on the estimate, and its simulated latency is near that."),
        }
    })
}

fn untested(verdict: &Verdict<'_>, each: &str) -> Option<String> {
    let winner = verdict.winner()?;
    let samples = winner.metrics.get(verdict.objective)?.n;
    // Among several runs, just one may have delivered anything.
    (samples == 1 && winner.runs - winner.infeasible - winner.failed == 1).then(|| {
        format!("That is one run{each}, which has no interval; set run.replications to 3 or more.")
    })
}

/// For one placer under each protection: which of them is enough, and what each does.
fn over_protections(results: &Results, verdicts: &[Verdict<'_>], names: &[String]) -> VerdictText {
    let has_deadlines = results.summary.iter().any(|own| own.mean(Metric::OnTimeRatio).is_some());
    let is_enough = |own: &&Summary| match has_deadlines {
        true => own.mean(Metric::DeadlinesMissed) == Some(0.0),
        false => own.delivery_ratio().is_some_and(|ratio| ratio >= 1.0),
    };
    let name = |own: &Summary| names[own.point].replace("standby", "a standby");
    let with = |all: Vec<&Summary>| {
        let all = Vec::from_iter(all.iter().map(|own| format!("with {}", name(own))));
        listed(&all, all.len())
    };
    let (enough, short): (Vec<_>, Vec<_>) = results.summary.iter().partition(is_enough);
    let (good, bad) = match has_deadlines {
        true => ("Every deadline is met", "A deadline is missed"),
        false => ("Every message is delivered", "Messages go missing"),
    };
    let answer = match (enough.is_empty(), short.is_empty()) {
        (true, _) => format!("{bad} {}.", with(short)),
        (_, true) => format!("{good} {}.", with(enough)),
        _ => format!("{good} only {}.", with(enough)),
    };
    let detail = |own: &Summary| {
        let above_zero = |metric| own.mean(metric).filter(|&mean| mean > 0.0);
        let mut facts = Vec::from_iter(results.missed_deadlines(own));
        facts.extend(faults(results, own).into_iter().flatten());
        facts
            .extend(own.delivery_ratio().filter(|&all| all >= 1.0).map(|_| "loses nothing".into()));
        facts.extend(
            above_zero(Metric::CatchUp)
                .map(|time| format!("catches up in {}", quantity(time, Unit::Seconds))),
        );
        facts.extend(above_zero(Metric::CheckpointTraffic).map(|traffic| {
            format!("sends {} to the store", quantity(traffic, Unit::BytesPerSecond))
        }));
        let (name, who) = (name(own), subject(results, own));
        (!facts.is_empty()).then(|| format!("With {name}, {who} {}.", listed(&facts, facts.len())))
    };
    let details = results.summary.iter().filter_map(detail);
    let untested = verdicts.iter().find_map(|verdict| untested(verdict, " of each"));
    VerdictText { answer, details: details.chain(untested).collect() }
}

/// What the two ends of a sweep of the checkpoints' interval trade, for a lone placer.
fn checkpoint_trade(results: &Results) -> Option<String> {
    let is_lone = results.params.len() == 1 && results.summary.len() == results.points.len();
    let ends = results.summary.iter().filter(|_| is_lone).filter_map(|own| {
        let every = own.params.get(protections::INTERVAL)?.as_f64()?;
        Some((every, own.mean(Metric::CheckpointTraffic)?, own.mean(Metric::CatchUp)?))
    });
    let often = ends.clone().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let seldom = ends.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|seldom| seldom.0 > often.0)?;
    let [often, seldom] = [often, seldom].map(|(every, traffic, time)| {
        let [every, time] = [every, time].map(|time| quantity(time, Unit::Seconds));
        let traffic = quantity(traffic, Unit::BytesPerSecond);
        format!("every {every} take {traffic}, with {time} to catch up")
    });
    Some(format!("Checkpoints {often}; those {seldom}."))
}

fn over_a_sweep(results: &Results, verdicts: &[Verdict<'_>]) -> VerdictText {
    let (mut leads, mut out) = (IndexMap::<String, [usize; 2]>::new(), IndexMap::new());
    for verdict in verdicts {
        for (own, judgement) in &verdict.ranking {
            match judgement {
                Judgement::Winner => leads.entry(subject(results, own)).or_default()[0] += 1,
                Judgement::Tie => leads.entry(subject(results, own)).or_default()[1] += 1,
                Judgement::Behind => {}
                Judgement::PassedOver(why) => {
                    out.entry(subject(results, own)).or_insert((0, own, why)).0 += 1
                }
            }
        }
    }
    leads.sort_by(|_, a, _, b| (b[0] + b[1], b[0]).cmp(&(a[0] + a[1], a[0])));
    let at = |points: usize| match verdicts.len() {
        all if points == all => format!("all {all} sweep points"),
        all => format!("{points} of {all} sweep points"),
    };
    let out = out.into_iter().map(|(name, (points, first, why))| {
        (
            name,
            format!("at {}; at {} it {why}", at(points), describe(&results.params, &first.params)),
        )
    });
    let mut details = passed_over(out.collect(), "Passed over: ");
    let Some((first, [wins, ties])) = leads.first() else {
        return VerdictText { answer: no_winner(results, " at any sweep point"), details };
    };
    let objective = match verdicts[0].objective {
        first if verdicts.iter().all(|verdict| verdict.objective == first) => label(first),
        _ => "each point's objective".into(),
    };
    let verb = match (verdicts.iter().all(|verdict| verdict.ranking.len() == 1), ties) {
        (true, _) => ", the only placer, is feasible".into(),
        (false, 0) => format!(" wins on {objective}"),
        (false, _) => format!(" wins or ties on {objective}"),
    };
    let mut answer = format!("{first}{verb} at {}", at(wins + ties));
    // Who wins where the first does not even tie.
    let mut others = IndexMap::<String, usize>::new();
    for verdict in verdicts {
        let mut leaders = verdict.with(Judgement::Winner).chain(verdict.with(Judgement::Tie));
        if let Some(winner) =
            verdict.winner().filter(|_| leaders.all(|own| subject(results, own) != *first))
        {
            *others.entry(subject(results, winner)).or_default() += 1;
        }
    }
    if !others.is_empty() {
        let others: Vec<_> =
            others.iter().map(|(name, wins)| format!("{name} at {wins}")).collect();
        answer +=
            &format!(", {}{}", if others.len() == 1 { "and " } else { "" }, listed(&others, 3));
    }
    let winners = || verdicts.iter().filter_map(Verdict::winner);
    let missed = || winners().filter_map(|winner| winner.mean(Metric::DeadlinesMissed));
    answer += &match (missed().count(), missed().filter(|&missed| missed == 0.0).count()) {
        (0, _) => ". No sink has a deadline.".into(),
        (_, 0) => ". No winner meets every deadline.".into(),
        (_, met) => format!(". The winner meets every deadline at {}.", at(met)),
    };
    let trade = checkpoint_trade(results);
    // That trade says what a failure costs already.
    let failure = trade.is_none().then(|| caveats::worst_failure(results, verdicts)).flatten();
    details.splice(0..0, caveats::over_a_sweep(results, verdicts).into_iter().chain(failure));
    details.extend(trade);
    let sinks = winners().map(|winner| unjudged(results, winner)).find(|sinks| !sinks.is_empty());
    details.extend(sinks.map(|sinks| untried(&sinks, "At some points no")));
    let led = verdicts
        .iter()
        .flat_map(|verdict| verdict.with(Judgement::Winner).chain(verdict.with(Judgement::Tie)));
    let mut led = led.filter(|own| subject(results, own) == *first);
    if let Some((own, text)) = led.next().and_then(|own| Some((own, placement(results, own)?))) {
        let others = led.all(|other| placement(results, other).as_ref() == Some(&text));
        let (point, rest) =
            (describe(&results.params, &own.params), text.trim_start_matches("It "));
        let shown = if others {
            format!("{first} {rest}")
        } else {
            format!("At {point}, {first} {rest} `place` gives the other points.")
        };
        details.insert(0, shown);
    }
    details.extend(results.summary.iter().find_map(|own| {
        let (placer, point) = (results.shown(&own.placer), describe(&results.params, &own.params));
        Some(format!("At {point}, {placer} {}.", results.misleading_proof(own)?))
    }));
    details.extend(verdicts.iter().find_map(|verdict| untested(verdict, " at each point")));
    VerdictText { answer, details }
}
