//! Says which limit a run would pass, and what to change.

use std::fmt;

use super::pile::{Pile, PileKind};
use crate::model::{Application, Seconds, VertexId};

/// A run needs more memory or time than its limits allow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excess {
    /// The key of a scenario that has most to do with it.
    pub key: String,
    pub what: String,
    pub remedy: String,
}

impl Excess {
    pub fn in_memory(app: &Application, pile: Pile, limit: f64) -> Self {
        let (kind, vertex) = pile.largest.map(|(_, kind, vertex)| (kind, vertex)).unzip();
        let name = vertex.map_or("", |vertex| app.logical_name(vertex));
        let (key, place, remedy) = match kind {
            Some(PileKind::Burst) => (
                format!("application.operators.{name}.selectivity"),
                format!("in bursts such as that from `{name}`"),
                "lower `selectivity` or `window` there or upstream",
            ),
            Some(PileKind::Window) => (
                format!("application.operators.{name}.window"),
                format!("in windows such as that of `{name}`"),
                "lower `window`",
            ),
            Some(PileKind::Unsent) => (
                "run.duration".into(),
                format!("at sources such as `{name}` that fall behind"),
                "shorten `run.duration` or `run.max_wait`, lower the load",
            ),
            Some(PileKind::Combining) => (
                format!("application.operators.{name}"),
                format!("in aggregates and joins such as `{name}`"),
                "shorten `over` or `within`, lengthen `every`, use fewer `keys`",
            ),
            Some(PileKind::Held) => (
                "run.max_backlog".into(),
                format!("while operators such as `{name}` migrate"),
                "move fewer at once or lower `run.max_backlog`",
            ),
            Some(PileKind::Logged) => (
                "recovery.checkpoint_every".into(),
                "kept for a replay since the last complete checkpoint".into(),
                "shorten `recovery.checkpoint_every`, see that checkpoints can reach the `store`",
            ),
            None => (
                "run.max_backlog".into(),
                "most of them at links".into(),
                "lower `run.max_backlog` or the load",
            ),
            Some(PileKind::Backlog) => (
                "run.max_backlog".into(),
                format!("in queues such as that for `{name}`"),
                "lower `run.max_backlog` or the load",
            ),
        };
        let [messages, limit] = told_apart(pile.messages, limit);
        let what =
            format!("{messages} messages in memory, {place}, are more than the limit of {limit}");
        Self { key, what, remedy: remedy.into() }
    }

    pub fn in_wait(
        app: &Application,
        (wait, cause): (Seconds, Option<VertexId>),
        work: f64,
        limit: f64,
    ) -> Self {
        let place = cause.map_or(String::new(), |v| format!(" at `{}`", app.logical_name(v)));
        let [work, limit] = told_apart(work, limit);
        let what = format!(
            "waiting {wait} for the last measured messages{place} takes the work of {work} \
             more messages, above the limit of {limit}"
        );
        Self { key: "run.max_wait".into(), what, remedy: "lower `run.max_wait`".into() }
    }

    pub fn in_stops(key: &str, work: f64, limit: f64) -> Self {
        let [work, limit] = told_apart(work, limit);
        let what = format!(
            "stops, most of them for `{key}`, take the work of {work} messages, above the \
             limit of {limit}"
        );
        let remedy = format!("shorten `run.duration`, have `{key}` stop the run less often");
        Self { key: key.into(), what, remedy }
    }

    pub fn help(&self) -> String {
        format!("{}, or raise the limit with --max-messages", self.remedy)
    }
}

/// Both with as few digits as show that they differ.
fn told_apart(figure: f64, limit: f64) -> [String; 2] {
    let written = |digits: usize| [figure, limit].map(|number| format!("{number:.digits$e}"));
    (1..16).map(written).find(|[a, b]| a != b).unwrap_or_else(|| written(1))
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.what, self.help())
    }
}
