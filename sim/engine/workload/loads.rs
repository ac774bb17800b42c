//! The rates and selectivities that traces and events bring about, averaged from time to time.

use crate::engine::overrides::{Cause, Dial, Overrides};
use crate::model::{Instance, Trace, VertexId};

/// Traces are cut into this many spans, since their own steps may be millions.
const TRACE_SPANS: usize = 64;

#[derive(Clone, Copy, Default)]
struct LoadTally {
    /// What an event has set.
    set: Option<f64>,
    /// The integral of the load over the open span, up to `since`.
    sum: f64,
    since: f64,
}

/// Its times are seconds from the end of the warm-up.
pub struct LoadPlayer<'a> {
    instance: &'a Instance,
    now: f64,
    /// When an event begins or ends, whether it begins, and which; the soonest last.
    edges: Vec<(f64, bool, usize)>,
    overrides: Overrides,
    tallies: Vec<LoadTally>,
    /// Each operator's highest selectivity so far.
    pub peaks: Vec<f64>,
}

impl<'a> LoadPlayer<'a> {
    pub fn new(instance: &'a Instance, start: f64) -> Self {
        let (app, mut edges) = (&instance.application, Vec::new());
        for (index, event) in instance.timeline.events.iter().enumerate() {
            edges.push((event.at.0, true, index));
            // Its end must sort after its beginning, however short it is.
            let end = |lasts: f64| (event.at.0 + lasts).max(event.at.0.next_up());
            edges.extend(event.lasts.map(|lasts| (end(lasts.0), false, index)));
        }
        edges.sort_by(|a, b| b.0.total_cmp(&a.0).then((b.1, b.2).cmp(&(a.1, a.2))));
        Self {
            instance,
            now: start,
            edges,
            overrides: Overrides::default(),
            tallies: vec![LoadTally { since: start, ..LoadTally::default() }; app.vertices().len()],
            peaks: app.vertices().map(|vertex| app.load(vertex)).collect(),
        }
    }

    /// About `most` rising times that cut the time up to `end` where the load changes.
    pub fn cuts(&self, end: f64, most: usize) -> Vec<f64> {
        let mut cuts: Vec<_> = self.edges.iter().map(|edge| edge.0).collect();
        if self.instance.application.sources().any(|source| self.trace(source).is_some()) {
            cuts.extend((1..TRACE_SPANS).map(|part| end * part as f64 / TRACE_SPANS as f64));
        }
        cuts.extend(
            self.instance.timeline.tenancies.iter().flat_map(|own| [own.from.0, own.until.0]),
        );
        cuts.retain(|&cut| self.now < cut && cut < end);
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        let every = cuts.len().div_ceil(most.max(1)).max(1);
        cuts.into_iter().step_by(every).chain([end]).collect()
    }

    /// Goes on to `end`. Gives the length of that span, and each vertex's mean load during it.
    pub fn advance(&mut self, end: f64) -> (f64, Vec<f64>) {
        let instance = self.instance;
        while let Some((time, begins, index)) = self.edges.pop_if(|edge| edge.0 < end) {
            let (cause, actions) = (Cause::Event(index), &instance.timeline.events[index].actions);
            match begins {
                true => self.overrides.begin(cause, actions),
                false => self.overrides.end(cause, actions),
            }
            for (dial, _) in actions.iter().filter_map(Dial::of) {
                let Dial::Load(vertex) = dial else { continue };
                self.add_up(vertex, time);
                let (set, peak) = (self.overrides.get(dial), &mut self.peaks[vertex.index()]);
                (self.tallies[vertex.index()].set, *peak) = (set, peak.max(set.unwrap_or(0.0)));
            }
        }
        let span = end - std::mem::replace(&mut self.now, end);
        let mean = |vertex: VertexId| {
            self.add_up(vertex, end);
            let sum = std::mem::take(&mut self.tallies[vertex.index()].sum);
            if span > 0.0 { sum / span } else { 0.0 }
        };
        (span, instance.application.vertices().map(mean).collect())
    }

    fn trace(&self, vertex: VertexId) -> Option<&'a Trace> {
        self.instance.application.source(vertex)?.trace.as_deref()
    }

    fn add_up(&mut self, vertex: VertexId, until: f64) {
        let (trace, usual) = (self.trace(vertex), self.instance.application.load(vertex));
        let tally = &mut self.tallies[vertex.index()];
        let span = [std::mem::replace(&mut tally.since, until), until];
        let [since, until] =
            self.instance.timeline.tenancy(vertex).map_or(span, |own| own.within(span));
        tally.sum += match (tally.set, trace) {
            (None, Some(trace)) => trace.messages(since, until),
            (set, _) => set.unwrap_or(usual) * (until - since),
        };
    }
}
