//! What changes during a run. Times count from the end of the warm-up.

use super::{Action, Element, Seconds, Time, VertexId};

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// Events at one time take effect in this order.
    pub events: Vec<Event>,
    pub failures: Vec<RandomFailure>,
    /// Of the sources that arrive or leave, by rising index.
    pub tenancies: Vec<Tenancy>,
}

impl Timeline {
    pub fn tenancy(&self, source: VertexId) -> Option<&Tenancy> {
        let found = self.tenancies.binary_search_by_key(&source, |own| own.source);
        found.ok().map(|at| &self.tenancies[at])
    }

    /// The nodes and links that fail, by an event or at random. One may come more than once.
    pub fn failing(&self) -> impl Iterator<Item = Element> {
        let actions = self.events.iter().flat_map(|event| &event.actions);
        let planned = actions.filter_map(|action| match *action {
            Action::Fail(element) => Some(element),
            _ => None,
        });
        planned.chain(self.failures.iter().flat_map(|failure| failure.elements.iter().copied()))
    }
}

/// When a source is live. One from zero on is live during the warm-up too.
#[derive(Clone, Copy, Debug)]
pub struct Tenancy {
    pub source: VertexId,
    pub from: Seconds,
    /// Infinite for one that stays.
    pub until: Seconds,
}

impl Tenancy {
    /// Drawn times may leave it none.
    pub fn is_ever_live(&self) -> bool {
        Time::from(self.from) < self.until.into()
    }

    pub fn is_live_at_start(&self) -> bool {
        self.is_ever_live() && Time::from(self.from) == Time::ZERO
    }

    /// The part of a span of seconds in which it is live, which may be empty.
    pub fn within(&self, [start, end]: [f64; 2]) -> [f64; 2] {
        let start = if self.is_live_at_start() { start } else { start.max(self.from.0) };
        [start, end.min(self.until.0).max(start)]
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub at: Seconds,
    /// After this long its actions are taken back; otherwise they stay.
    pub lasts: Option<Seconds>,
    pub actions: Vec<Action>,
}

/// Elements that fail and return together, after exponential times.
#[derive(Clone, Debug)]
pub struct RandomFailure {
    /// Unique, since it keys the random stream.
    pub name: String,
    pub elements: Vec<Element>,
    pub mean_time_to_failure: Seconds,
    pub mean_time_to_repair: Seconds,
}
