//! What capacity searches find.

use std::cmp::Reverse;

use crate::estimate::one_hot_key;
use crate::model::Application;
use crate::model::wording::{count, per_cent};
use crate::model::{Rate, Seconds};
use crate::scenario::{FigureSettings, NO_PLANNER};
use crate::study::{Mean, Params, SweptKey};

/// What `edgeplace capacity` finds.
#[derive(Clone, Debug)]
pub struct Capacities {
    pub(crate) name: String,
    pub(crate) figures: FigureSettings,
    pub(crate) params: Vec<SweptKey>,
    /// `None` when the values are factors on the load.
    pub(crate) varied: Option<Varied>,
    pub(crate) replace: bool,
    pub(crate) entries: Vec<Capacity>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Varied {
    pub key: SweptKey,
    pub whole: bool,
    pub range: [f64; 2],
}

/// Of one placer and planner at one point of the sweep.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Capacity {
    /// Its name in `compare`.
    pub placer: String,
    /// `none` without `[reconfigure]`.
    pub planner: String,
    /// The factor on the load, or the key's value in SI units; the mean over the instances. A factor
    /// is 0 when no load meets the goal. `None` when nothing changes within the range, or nothing
    /// could be placed.
    pub value: Option<f64>,
    /// Its 95% interval.
    pub ci95: Option<[f64; 2]>,
    /// The name of the sink, operator, node, link direction, chain, stream or source that gives way.
    pub limit: Option<String>,
    pub(crate) point: usize,
    pub(crate) params: Params,
    /// One for each instance.
    pub(crate) answers: Vec<Answer>,
    /// The position of one that stands for most of them.
    typical: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CapacityStatus {
    Found,
    /// The goal is met throughout the range.
    Always,
    Never,
    /// The placer has no placement under any load.
    Infeasible,
    #[default]
    Failed,
}

/// Which of the values that meet the goal is sought.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[default]
    Highest,
    Least,
}

/// Of one instance.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub status: CapacityStatus,
    pub direction: Direction,
    pub value: Option<f64>,
    pub ci95: Option<[f64; 2]>,
    pub limit: Option<Limit>,
    /// The operator, node or link with the highest utilisation at the value.
    pub busiest: Option<(String, f64)>,
    /// At the value, if it is notably below 1.
    pub delivery_ratio: Option<f64>,
    /// Each source's rate at the value, if that is a factor.
    pub rates: Vec<(String, Rate)>,
    /// At each value of the last round.
    pub replications: u64,
    /// The deadline and `on_time` of each sink that has them.
    pub deadlines: Vec<(Seconds, f64)>,
    /// By rising value.
    pub curve: Vec<(f64, Option<Tail>)>,
    /// Where the goal is met only between two values, the one that is not `value`.
    pub other_end: Option<f64>,
    /// A value on the bad side that meets the goal all the same.
    pub exception: Option<f64>,
    /// Phrases that follow the placer's name.
    pub warnings: Vec<String>,
}

/// Of the sink that is worst off: the latency that `on_time` of its messages keep to. Without
/// deadlines, the mean latency of all messages.
#[derive(Clone, Copy, Debug)]
pub struct Tail {
    pub latency: Seconds,
    pub deadline: Option<Seconds>,
}

/// What gives way.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub kind: LimitKind,
    pub name: String,
    /// A clause, with numbers.
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitKind {
    Sink,
    Operator,
    Node,
    Link,
    /// A thread of several operators, a stream's credits, and a source that falls behind.
    Chain,
    Stream,
    Source,
    /// One key, which is most of a replica's input.
    Key,
    /// Nothing in particular: the name is the reason.
    Other,
}

impl LimitKind {
    pub fn word(self) -> Option<&'static str> {
        ["sink", "operator", "node", "link", "chain", "stream", "source", "key"]
            .get(self as usize)
            .copied()
    }
}

impl Limit {
    /// Placers and the engine name a bottleneck in words alone, and all in the same ones.
    pub fn of_bottleneck(reason: String) -> Self {
        let forms = [
            (LimitKind::Chain, "the chain of ", " on ", " needs "),
            (LimitKind::Link, "link ", " needs ", " needs "),
            (LimitKind::Node, "node ", " needs ", " needs "),
            (LimitKind::Stream, "stream ", " needs ", " needs "),
            (LimitKind::Operator, "operator ", " on ", " gets "),
            (LimitKind::Operator, "operator ", " on ", " needs "),
        ];
        let named = forms.into_iter().find_map(|(kind, word, after_name, verb)| {
            let (subject, _) = reason.split_once(verb)?;
            let later = subject.rsplit_once(&format!(", {word}")).map(|(_, rest)| rest);
            let rest = later.or(subject.strip_prefix(word))?;
            Some((kind, rest.split(after_name).next()?.to_string()))
        });
        let (kind, name) = named.unwrap_or((LimitKind::Other, reason.clone()));
        Self { kind, name, reason }
    }

    /// Says so where one key is behind it: at the operator that gives way, or else at the `busiest`.
    pub(super) fn or_its_key(self, app: &Application, busiest: Option<&str>) -> Self {
        let why = |name| one_hot_key(app, app.find(name)?);
        match (self.kind, busiest.and_then(|name| Some((name, why(name)?)))) {
            (LimitKind::Operator, _) if why(&self.name).is_some() => {
                Self { kind: LimitKind::Key, name: format!("one key of {}", self.name), ..self }
            }
            (LimitKind::Sink | LimitKind::Source, Some((name, why))) => {
                Self { reason: format!("{}; {name} is busiest: {why}", self.reason), ..self }
            }
            _ => self,
        }
    }
}

impl Answer {
    pub fn failed(reason: String) -> Self {
        let limit = Limit { kind: LimitKind::Other, name: String::new(), reason };
        Self { limit: Some(limit), ..Self::default() }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.value.is_some() && other.value.is_some() && self.direction == other.direction
    }
}

impl Capacity {
    /// `answers` is not empty.
    pub(super) fn of(
        point: usize,
        params: Params,
        placer: String,
        planner: String,
        answers: Vec<Answer>,
    ) -> Self {
        // A sample is enough to tell the commonest, and keeps many instances cheap.
        let sample = &answers[..answers.len().min(200)];
        let like = |own: &Answer| {
            let same =
                sample.iter().filter(|a| (a.status, a.direction) == (own.status, own.direction));
            let name = |answer: &Answer| answer.limit.as_ref().map(|limit| limit.name.clone());
            (same.clone().count(), same.filter(|other| name(other) == name(own)).count())
        };
        let rank = |&at: &usize| (answers[at].value.is_some(), like(&answers[at]), Reverse(at));
        let typical = (0..sample.len()).max_by_key(rank).unwrap_or(0);
        let one = &answers[typical];
        let values = answers.iter().filter(|other| other.agrees_with(one)).filter_map(|a| a.value);
        let mean = Mean::of(&values.collect::<Vec<_>>());
        let ci95 = mean.and_then(|mean| mean.ci95).map(|[low, high]| [low.max(0.0), high]);
        let limit = one.limit.as_ref().filter(|_| one.status != CapacityStatus::Failed);
        Self {
            value: mean.map(|mean| mean.mean),
            ci95: ci95.or(one.ci95),
            limit: limit.map(|limit| limit.name.clone()),
            placer,
            planner,
            point,
            params,
            answers,
            typical,
        }
    }

    pub(crate) fn typical(&self) -> &Answer {
        &self.answers[self.typical]
    }

    /// The answers that its value is the mean of.
    pub(crate) fn counted(&self) -> impl Iterator<Item = &Answer> {
        self.answers.iter().filter(|answer| answer.agrees_with(self.typical()))
    }

    /// Each source's rate at the value: the mean over the instances that have that source.
    pub(crate) fn rates(&self) -> Vec<(&str, Rate)> {
        let mut sums = indexmap::IndexMap::<&str, (f64, f64)>::new();
        for (source, rate) in self.counted().flat_map(|answer| &answer.rates) {
            let (sum, count) = sums.entry(source).or_default();
            (*sum, *count) = (*sum + rate.0, *count + 1.0);
        }
        sums.into_iter().map(|(source, (sum, count))| (source, Rate(sum / count))).collect()
    }

    /// How many instances fail throughout, and how many pass throughout.
    pub(crate) fn unbounded(&self) -> [usize; 2] {
        let without = || self.answers.iter().filter(|answer| answer.value.is_none());
        let passing = without().filter(|answer| answer.status == CapacityStatus::Always).count();
        [without().count() - passing, passing]
    }

    /// `best`, or `best with mcts-uct`.
    pub(crate) fn contender(&self) -> String {
        match &*self.planner {
            NO_PLANNER => self.placer.clone(),
            planner => format!("{} with {planner}", self.placer),
        }
    }

    pub(super) fn warnings(&self) -> Vec<String> {
        let (all, status) = (count(self.answers.len(), "instance"), self.typical().status);
        let others = self.answers.len() - self.counted().count();
        let unlike = self.answers.iter().filter(|answer| answer.status != status).count();
        let mixed = match self.value {
            Some(_) if others > 0 => Some(format!(
                "the mean leaves out {others} of {all}, which have no such value; --json has each"
            )),
            None if unlike > 0 => {
                Some(format!("{unlike} of {all} fare otherwise; --json has each"))
            }
            _ => None,
        };
        let lossy = self.typical().delivery_ratio.map(|ratio| {
            format!(
                "it delivers only {} at that value; losses lower a capacity only at sinks with a \
                 `deadline`",
                per_cent(ratio)
            )
        });
        let own = self.answers.iter().flat_map(|answer| answer.warnings.iter().cloned());
        let distinct: indexmap::IndexSet<_> = mixed.into_iter().chain(lossy).chain(own).collect();
        distinct.iter().take(4).map(|warning| format!("{}: {warning}", self.contender())).collect()
    }
}

impl Capacities {
    /// By sweep point, placer and planner.
    pub fn entries(&self) -> &[Capacity] {
        &self.entries
    }

    /// What a reader should know, each a sentence with its remedy.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Why the command would exit with 1: a search failed, or nothing can be placed under any load.
    pub fn failure(&self) -> Option<String> {
        let answers = || self.entries.iter().flat_map(|entry| &entry.answers);
        let with = |status| answers().filter(move |answer| answer.status == status);
        if let Some(first) = with(CapacityStatus::Failed).next() {
            let (failed, all) = (with(CapacityStatus::Failed).count(), answers().count());
            let reason = first.limit.as_ref().map_or("", |limit| &limit.reason);
            return Some(format!("{failed} of {all} searches failed: {reason}"));
        }
        (with(CapacityStatus::Infeasible).count() == answers().count()).then(|| {
            "no placement is feasible; relieve the bottlenecks named in the results".into()
        })
    }
}
