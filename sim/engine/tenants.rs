//! Says when applications arrive and leave, and keeps those that wait for an answer.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::model::{Application, Placement, Tenancy, Time, VertexId};

#[derive(Debug, Default)]
pub struct Tenants {
    /// By time, the sources that leave and those that arrive.
    due: BTreeMap<Time, [Vec<VertexId>; 2]>,
    /// The sources of each application that has arrived at this instant.
    waiting: VecDeque<Vec<VertexId>>,
    /// Whether a program has been asked about the first of them.
    pub is_offered: bool,
    /// The sources that would be live had they not been rejected.
    pub turned_away: BTreeSet<VertexId>,
    /// Applications so far.
    pub answered: u64,
    pub rejected: u64,
}

impl Tenants {
    /// `start` is the end of the warm-up.
    pub fn new(tenancies: &[Tenancy], start: Time) -> Self {
        let mut tenants = Self::default();
        for own in tenancies.iter().filter(|own| own.is_ever_live()) {
            let mut note =
                |at, side: usize| tenants.due.entry(start + at).or_default()[side].push(own.source);
            note(own.until.into(), 0);
            if !own.is_live_at_start() {
                note(own.from.into(), 1);
            }
        }
        tenants
    }

    pub fn next_time(&self) -> Time {
        self.due.first_key_value().map_or(Time::NEVER, |(&time, _)| time)
    }

    /// The sources that leave now, and those that arrive.
    pub fn take_due(&mut self, now: Time) -> Option<[Vec<VertexId>; 2]> {
        self.due.first_entry().filter(|first| *first.key() <= now).map(|first| first.remove())
    }

    /// Sources that arrive together are one application if they share something that is new.
    pub fn queue(&mut self, sources: &[VertexId], app: &Application, running: &Placement) {
        self.waiting.extend(app.groups_of(sources, brought_by(sources, app, running)));
    }

    /// The sources of the application whose turn it is.
    pub fn first_waiting(&self) -> Option<&[VertexId]> {
        self.waiting.front().map(Vec::as_slice)
    }

    /// Ends its turn, and gives its sources.
    pub fn answer(&mut self, admits: bool) -> Option<Vec<VertexId>> {
        let sources = self.waiting.pop_front()?;
        (self.is_offered, self.answered) = (false, self.answered + 1);
        if !admits {
            self.rejected += 1;
            self.turned_away.extend(&sources);
        }
        Some(sources)
    }
}

/// What is still absent once these sources have joined those that run.
pub fn absent_with(sources: &[VertexId], app: &Application, running: &Placement) -> Vec<VertexId> {
    app.absent_unless(|source| running.runs(source) || sources.binary_search(&source).is_ok())
}

/// Whether a vertex would start with them.
fn brought_by(
    sources: &[VertexId],
    app: &Application,
    running: &Placement,
) -> impl Fn(VertexId) -> bool {
    let absent = absent_with(sources, app, running);
    move |vertex| !running.runs(vertex) && absent.binary_search(&vertex).is_err()
}

/// The operators that they bring, in deployment order.
pub fn newcomers(sources: &[VertexId], app: &Application, running: &Placement) -> Vec<VertexId> {
    let is_new = brought_by(sources, app, running);
    app.operators().iter().copied().filter(|&operator| is_new(operator)).collect()
}
