//! Capacities in words: the answer in one sentence, and a table.

use std::cmp::Reverse;

use super::figures::keys;
use super::tables::terminal::styled;
use super::tables::{Column, MISSING, Sheet, Table, param_label, param_value, param_words};
use crate::model::Rate;
use crate::model::wording::{per_cent, some_of};
use crate::scenario::NO_PLANNER;
use crate::study::capacity::{CapacityStatus, Direction, Limit, LimitKind};
use crate::study::{Capacities, Capacity, DELIVERY_TOLERANCE};

/// Rows of the table, and notes below it.
const MOST_ROWS: usize = 60;
const MOST_NOTES: usize = 8;

impl Capacities {
    /// What `edgeplace capacity` prints, with ANSI styles or without.
    pub fn render(&self, colour: bool) -> String {
        styled(self.sheet().terminal(), colour)
    }

    pub(super) fn sheet(&self) -> Sheet {
        let shown = &self.entries[..self.entries.len().min(MOST_ROWS)];
        let span = self.span();
        let headline = leader(&self.entries).filter(|_| span.is_none());
        let mut notes: Vec<_> =
            shown.iter().filter_map(|entry| self.note(entry, headline)).take(MOST_NOTES).collect();
        if shown.len() < self.entries.len() {
            let all = self.entries.len();
            notes.push(format!("Shown are {MOST_ROWS} of {all} rows; --json has them all."));
        }
        Sheet {
            caption: span.unwrap_or_else(|| self.sentence() + &self.caveats() + &self.ties()),
            tables: vec![self.table(shown)],
            notes,
        }
    }

    /// For a sweep in which each point has an answer: the range of the best placer's.
    fn span(&self) -> Option<String> {
        let points = self.entries.chunk_by(|a, b| a.point == b.point);
        let mut winners = points.map(|all| leader(all).and_then(|one| Some((one.value?, one))));
        let first = winners.next().flatten().filter(|_| !self.params.is_empty())?;
        let (mut low, mut high) = (first, first);
        for winner in winners {
            let winner = winner?;
            low = if winner.0 < low.0 { winner } else { low };
            high = if winner.0 > high.0 { winner } else { high };
        }
        let what = self.varied.as_ref().map_or("highest factor on the load".into(), |varied| {
            let what = param_words(&varied.key, std::slice::from_ref(&varied.key));
            format!("{} {what}", extreme(first.1.typical().direction))
        });
        let [from, to] = [low, high].map(|(value, one)| {
            let setting = keys::setting(&self.params, &self.params, &one.params);
            format!("{} ({}, at {setting})", self.shown(value), one.contender())
        });
        let goal = goal(first.1);
        (low.0 < high.0).then(|| {
            format!(
                "Over the sweep, the {what} at which some placer {goal} runs from {from} to {to}."
            )
        })
    }

    /// The answer of the placer that does best.
    fn sentence(&self) -> String {
        let Some(best) = leader(&self.entries) else { return String::new() };
        let (answer, who, goal) = (best.typical(), best.contender(), goal(best));
        let alone = self.entries.len() == 1;
        let who = match self.params.is_empty() {
            true => who,
            false => {
                format!("{who} (at {})", keys::setting(&self.params, &self.params, &best.params))
            }
        };
        let why = answer.limit.as_ref().map_or(String::new(), cause);
        let reason =
            answer.limit.as_ref().map_or("", |limit| limit.reason.lines().next().unwrap_or(""));
        let value = best.value.map_or(String::new(), |value| self.shown(value));
        let interval =
            self.interval(best).map_or(String::new(), |ends| format!(" (95% interval {ends})"));
        let mean = match (best.counted().count(), best.answers.len()) {
            (_, 1) => String::new(),
            (some, all) if some < all => {
                format!(" over the {some} of {all} instances that have such a value")
            }
            (_, all) => format!(" on average over {all} instances"),
        };
        let Some(varied) = &self.varied else {
            return match answer.status {
                CapacityStatus::Found => {
                    let most = if alone { "" } else { " bears the most: it" };
                    let rates = rates(best);
                    format!(
                        "{who}{most} {goal} up to {value} times the load{interval}{mean}, which \
                         is {rates}; beyond that, {why}."
                    )
                }
                CapacityStatus::Always => format!("{who} {goal} even at a million times the load."),
                CapacityStatus::Failed => format!("The search for {who} failed: {reason}."),
                _ => format!("No load is light enough{}: with {who}, {reason}.", self.for_any()),
            };
        };
        let what = param_words(&varied.key, std::slice::from_ref(&varied.key));
        let [low, high] = varied.range.map(|end| self.shown(end));
        match answer.status {
            CapacityStatus::Found => {
                let extreme = extreme(answer.direction);
                let side = if answer.direction == Direction::Least { "below" } else { "above" };
                let no_worse = if alone { "" } else { ", and no other placer does better" };
                format!(
                    "The {extreme} {what} at which {who} {goal} is {value}{interval}{mean}\
                     {no_worse}; {side} it, {why}."
                )
            }
            CapacityStatus::Always => format!(
                "The whole range passes: {who} {goal} at every {what} from {low} to {high}. Widen \
                 the range to find its limit."
            ),
            CapacityStatus::Failed => format!("The search for {who} failed: {reason}."),
            _ => format!(
                "The whole range fails{}: no {what} from {low} to {high} will do. With {who}, \
                 even where it comes closest, {reason}.",
                self.for_any()
            ),
        }
    }

    /// What the leader's value alone would hide.
    fn caveats(&self) -> String {
        let Some(best) = leader(&self.entries) else { return String::new() };
        let ratio = best.typical().delivery_ratio.map(per_cent);
        let caveats =
            [self.other_end(best), ratio.map(|ratio| format!("delivers only {ratio} there"))];
        caveats.into_iter().flatten().map(|caveat| format!(" But it {caveat}.")).collect()
    }

    /// `fails below 1.3 times the load too, and so at the load as written`.
    fn other_end(&self, entry: &Capacity) -> Option<String> {
        let answer = entry.typical();
        let (end, side) = (
            answer.other_end?,
            if answer.direction == Direction::Least { "above" } else { "below" },
        );
        let written = if end > 1.0 { ", and so at the load as written" } else { "" };
        Some(match self.varied {
            Some(_) => format!("fails {side} {} too", self.shown(end)),
            None => format!("fails {side} {} times the load too{written}", self.shown(end)),
        })
    }

    /// Those whose intervals overlap the leader's.
    fn ties(&self) -> String {
        let Some(best) = leader(&self.entries) else { return String::new() };
        let overlaps = |other: &&Capacity| {
            let meet = |([a, b], [c, d]): ([f64; 2], [f64; 2])| a <= d && c <= b;
            other.typical().status == CapacityStatus::Found
                && other.typical().direction == best.typical().direction
                && other.point == best.point
                && !loses_more(other, &self.entries)
                && other.ci95.zip(best.ci95).is_some_and(meet)
        };
        let others = self.entries.iter().filter(|&other| !std::ptr::eq(other, best));
        match Vec::from_iter(others.filter(overlaps).map(Capacity::contender)) {
            names if names.is_empty() => String::new(),
            names => format!(" It ties with {}.", some_of(names.iter(), 4)),
        }
    }

    fn for_any(&self) -> &'static str {
        if self.entries.len() > 1 { " for any placer" } else { "" }
    }

    fn table(&self, shown: &[Capacity]) -> Table {
        let cells = |text: &dyn Fn(&Capacity) -> Option<String>| {
            Vec::from_iter(shown.iter().map(|entry| text(entry).unwrap_or(MISSING.into())))
        };
        let swept = self.params.iter().map(|key| {
            let values = cells(&|entry| Some(param_value(key, entry.params.get(&key.key)?)));
            Column::text(&param_label(key, &self.params), values)
        });
        let mut labels: Vec<_> = swept.collect();
        labels.push(Column::text("placer", cells(&|entry| Some(entry.placer.clone()))));
        if shown.iter().any(|entry| entry.planner != NO_PLANNER) {
            labels.push(Column::text("planner", cells(&|entry| Some(entry.planner.clone()))));
        }
        let heading = self
            .varied
            .as_ref()
            .map_or("× load".into(), |v| param_label(&v.key, std::slice::from_ref(&v.key)));
        let limit = |entry: &Capacity| {
            let limit = entry.typical().limit.as_ref()?;
            match limit.kind {
                LimitKind::Key => Some(limit.name.clone()),
                kind => Some(format!("{} {}", kind.word()?, limit.name)),
            }
        };
        let busiest = |entry: &Capacity| {
            let answer = entry.typical();
            let (name, load) = answer.busiest.as_ref().filter(|_| !answer.deadlines.is_empty())?;
            Some(format!("{name}, {:.0}%", 100.0 * load))
        };
        let is_found = |entry: &Capacity| entry.typical().status == CapacityStatus::Found;
        let rates = |entry: &Capacity| {
            (self.varied.is_none() && is_found(entry)).then(|| brief_rates(entry))
        };
        let mut values = vec![
            Column::numeric(&heading, cells(&|entry| Some(self.cell(entry)))),
            Column::text("95% interval", cells(&|entry| self.interval(entry))),
            Column::text("rate", cells(&rates)),
            Column::text("gives way", cells(&limit)),
            Column::text("busiest", cells(&busiest)),
        ];
        values.retain(Column::is_filled);
        Table { labels, values, ..Table::default() }
    }

    fn cell(&self, entry: &Capacity) -> String {
        let answer = entry.typical();
        match (entry.value, answer.status, answer.direction) {
            (Some(value), ..) if self.varied.is_none() => self.shown(value),
            (Some(value), _, Direction::Highest) => format!("at most {}", self.shown(value)),
            (Some(value), _, Direction::Least) => format!("at least {}", self.shown(value)),
            (None, CapacityStatus::Always, _) => "all pass".into(),
            (None, CapacityStatus::Infeasible, _) => "infeasible".into(),
            (None, CapacityStatus::Failed, _) => "failed".into(),
            (None, ..) => "all fail".into(),
        }
    }

    /// What the table has no room for.
    fn note(&self, entry: &Capacity, headline: Option<&Capacity>) -> Option<String> {
        let (answer, mut who) = (entry.typical(), entry.contender());
        if !self.params.is_empty() {
            who += &format!(" at {}", keys::setting(&self.params, &self.params, &entry.params));
        }
        if let Some(ratio) = answer.delivery_ratio.filter(|_| loses_more(entry, &self.entries)) {
            return Some(format!("Passed over: {who} delivers only {}.", per_cent(ratio)));
        }
        if let Some(value) = answer.exception {
            return Some(format!(
                "{who}: beyond that value, it passes again at {}.",
                self.shown(value)
            ));
        }
        let is_told = headline.is_some_and(|best| std::ptr::eq(best, entry));
        if let Some(fails) = self.other_end(entry).filter(|_| !is_told) {
            return Some(format!("{who} {fails}."));
        }
        let plain = |limit: &&Limit| {
            limit.kind != LimitKind::Other && answer.status == CapacityStatus::Found
        };
        let limit =
            answer.limit.as_ref().filter(|limit| !plain(limit) && self.entries.len() > 1)?;
        let even = match answer.status {
            CapacityStatus::Never | CapacityStatus::Infeasible => "even where it comes closest, ",
            _ => "",
        };
        Some(format!("{who}: {even}{}.", limit.reason))
    }

    /// `None` when its ends read the same.
    fn interval(&self, entry: &Capacity) -> Option<String> {
        let [low, high] = entry.ci95?;
        let is_exact = high - low <= 1e-4 * high.abs();
        let [low, high] = [low, high].map(|end| self.shown(end));
        (!is_exact && low != high).then(|| format!("{low} to {high}"))
    }
}

/// A mean leaves out the instances without a value, so those come first. Of equal ones, the first in
/// the scenario's order.
fn leader(entries: &[Capacity]) -> Option<&Capacity> {
    let counts = |entry: &Capacity| {
        let [failing, passing] = entry.unbounded();
        (Reverse(failing), passing)
    };
    let field = entries.iter().rev().filter(|entry| !loses_more(entry, entries));
    field.max_by(|a, b| counts(a).cmp(&counts(b)).then(merit(a).total_cmp(&merit(b))))
}

/// As in the verdict: what is lost is no load, so losing more than a rival flatters a capacity.
fn loses_more(entry: &Capacity, all: &[Capacity]) -> bool {
    entry.typical().delivery_ratio.is_some_and(|own| {
        let rivals = all.iter().filter(|other| other.point == entry.point).map(Capacity::typical);
        let mut rivals = rivals
            .filter(|other| matches!(other.status, CapacityStatus::Found | CapacityStatus::Always));
        rivals.any(|other| other.delivery_ratio.unwrap_or(1.0) > own + DELIVERY_TOLERANCE)
    })
}

fn extreme(direction: Direction) -> &'static str {
    match direction {
        Direction::Highest => "highest",
        Direction::Least => "least",
    }
}

/// More is better.
fn merit(entry: &Capacity) -> f64 {
    let answer = entry.typical();
    match (answer.status, entry.value, answer.direction) {
        (CapacityStatus::Always, None, _) => f64::INFINITY,
        (_, Some(value), Direction::Highest) => value,
        (_, Some(value), Direction::Least) => -value,
        (CapacityStatus::Failed, ..) => f64::NEG_INFINITY,
        _ => f64::MIN,
    }
}

fn goal(entry: &Capacity) -> &'static str {
    match entry.typical().deadlines.len() {
        0 => "is not overloaded",
        1 => "meets the deadline",
        _ => "meets every deadline",
    }
}

/// Just past the limit, a resource needs what it has to three digits, which would tell nothing.
fn cause(limit: &Limit) -> String {
    match (limit.kind, limit.kind.word()) {
        (LimitKind::Node, _) if limit.reason.contains(" of memory") => limit.reason.clone(),
        (LimitKind::Sink | LimitKind::Source, _) | (_, None) => limit.reason.clone(),
        (LimitKind::Chain, _) => format!("the chain of {} needs more than its thread", limit.name),
        (LimitKind::Key, _) => format!("{} is the limit, since no key is ever split", limit.name),
        (LimitKind::Stream, _) => format!("stream {} runs out of credits", limit.name),
        (_, Some(kind)) => format!("{kind} {} is overloaded", limit.name),
    }
}

/// `54/s at camera`, or `31/s at each of 4 sources`.
fn rates(entry: &Capacity) -> String {
    match &entry.rates()[..] {
        [(source, rate)] => format!("{rate} at {source}"),
        all @ [(_, rate), ..] if all.iter().all(|(_, other)| other == rate) => {
            format!("{rate} at each of {} sources", all.len())
        }
        all => {
            let each = all.iter().map(|(source, rate)| format!("{rate} at {source}"));
            format!("{} ({})", brief_rates(entry), some_of(each, 3))
        }
    }
}

fn brief_rates(entry: &Capacity) -> String {
    match &entry.rates()[..] {
        [(_, rate)] => rate.to_string(),
        all @ [(_, rate), ..] if all.iter().all(|(_, other)| other == rate) => {
            format!("{rate} each")
        }
        all => format!("{} in all", Rate(all.iter().map(|(_, rate)| rate.0).sum())),
    }
}
