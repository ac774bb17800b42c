//! The slowest path to each placed operator, kept up to date as operators are added.
//!
//! Only a stage has an arrival time of its own. An operator that always lies a fixed time behind a
//! stage is folded into it, and a replica that equals another is left out. So a long chain, or
//! many replicas, on few nodes make few stages.

use std::collections::BTreeSet;

use crate::estimate::Estimator;
use crate::model::{StreamId, VertexId};
use crate::placers::lpp::forecast::Sojourn;

/// The stage of all sources, at time zero.
const ORIGIN: usize = 0;

/// How an operator's times can change once it is placed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leeway {
    /// In any way.
    Open,
    /// No sojourn on its node changes again.
    Fixed,
    /// They stay those of an earlier replica on its node.
    Twin,
}

/// A vertex is reached `offset` seconds after its stage.
#[derive(Clone, Copy, Debug)]
struct StageOffset {
    stage: usize,
    offset: f64,
}

/// A way into an operator.
#[derive(Clone, Copy, Debug)]
struct Way {
    from: VertexId,
    position: StageOffset,
    /// The stream and its delay, if it comes from another node.
    remote: Option<(StreamId, f64)>,
}

#[derive(Debug, Default)]
struct PathStage {
    /// `None` for the origin.
    operator: Option<VertexId>,
    ways: Vec<Way>,
    /// The streams to sinks, and the longest of their delays.
    exits: Vec<StreamId>,
    last_hop: f64,
    /// How long after the arrival the slowest path leaves an operator that is folded in.
    folded: Option<f64>,
    /// The later stages with a way from this one.
    feeds: Vec<usize>,
    /// When the slowest path gets here, less the sojourns still to be charged on its node.
    arrival: f64,
}

/// Operators are added in deployment order, so a new one has only sinks downstream.
pub struct PathTimes {
    /// One for each vertex.
    pub sojourns: Vec<Sojourn>,
    /// `None` for a twin, and for what is not placed.
    positions: Vec<Option<StageOffset>>,
    stages: Vec<PathStage>,
    /// As of the last [`Self::settle`].
    pub makespan: f64,
}

impl PathTimes {
    pub fn new(estimator: &Estimator<'_>) -> Self {
        let app = &estimator.instance().application;
        let at_origin = |v| app.source(v).map(|_| StageOffset { stage: ORIGIN, offset: 0.0 });
        let exits = app.sources().flat_map(|source| exits(estimator, source)).collect();
        Self {
            sojourns: vec![Sojourn::default(); app.vertices().len()],
            positions: app.vertices().map(at_origin).collect(),
            stages: vec![PathStage { exits, ..PathStage::default() }],
            makespan: 0.0,
        }
    }

    #[cfg(test)]
    pub fn stages(&self) -> usize {
        self.stages.len()
    }

    /// Adds an operator that `estimator` has placed, and whose sojourn is set.
    pub fn add(&mut self, estimator: &Estimator<'_>, operator: VertexId, leeway: Leeway) {
        if leeway == Leeway::Twin {
            return;
        }
        let stage = self.stage(estimator, operator);
        let position = match stage.follows().filter(|_| leeway == Leeway::Fixed) {
            Some(leader) => {
                let passed = |way: &Way| way.position.offset + self.sojourn(way.from).passing;
                let offset = stage.ways.iter().map(passed).fold(0.0, f64::max);
                let left = offset + self.sojourn(operator).leaving;
                let folded = &mut self.stages[leader].folded;
                *folded = Some(folded.map_or(left, |known| known.max(left)));
                StageOffset { stage: leader, offset }
            }
            None => {
                let number = self.stages.len();
                for way in &stage.ways {
                    let feeds = &mut self.stages[way.position.stage].feeds;
                    feeds.extend((feeds.last() != Some(&number)).then_some(number));
                }
                self.stages.push(stage);
                StageOffset { stage: number, offset: 0.0 }
            }
        };
        self.positions[operator.index()] = Some(position);
    }

    /// Takes every stream's delay from the estimate again.
    pub fn refresh_delays(&mut self, estimator: &Estimator<'_>) {
        for stage in &mut self.stages {
            for (stream, delay) in stage.ways.iter_mut().filter_map(|way| way.remote.as_mut()) {
                *delay = estimator.stream_time(*stream).0;
            }
            stage.last_hop = longest(estimator, &stage.exits);
        }
    }

    /// Works out every arrival, and the makespan.
    pub fn settle(&mut self) {
        self.makespan = 0.0;
        for number in 0..self.stages.len() {
            let arrival = self.arrival(&self.stages[number]);
            self.stages[number].arrival = arrival;
            self.makespan = self.makespan.max(self.finish(&self.stages[number], arrival));
        }
    }

    /// With one more operator, which `estimator` has placed, and these sojourns: the slowest path
    /// through it, and the slowest of the others that change. Changes nothing.
    pub fn try_with(
        &mut self,
        estimator: &Estimator<'_>,
        operator: VertexId,
        sojourns: impl Iterator<Item = (VertexId, Sojourn)>,
    ) -> (f64, f64) {
        let (mut stale, mut old_sojourns) = (StaleStages::default(), Vec::new());
        for (vertex, new) in sojourns {
            let old = std::mem::replace(&mut self.sojourns[vertex.index()], new);
            old_sojourns.push((vertex, old));
            if let Some(position) = self.positions[vertex.index()].filter(|_| old != new) {
                stale.insert(position.stage);
            }
        }
        let (mut others, mut old_arrivals) = (0.0, Vec::new());
        while let Some(number) = stale.pop_first() {
            let stage = &self.stages[number];
            let arrival = self.arrival(stage);
            others = self.finish(stage, arrival).max(others);
            stage.feeds.iter().for_each(|&later| stale.insert(later));
            old_arrivals.push((number, stage.arrival));
            self.stages[number].arrival = arrival;
        }
        let stage = self.stage(estimator, operator);
        let own = self.finish(&stage, self.arrival(&stage));
        old_arrivals.into_iter().for_each(|(number, old)| self.stages[number].arrival = old);
        old_sojourns.into_iter().for_each(|(vertex, old)| self.sojourns[vertex.index()] = old);
        (own, others)
    }

    fn stage(&self, estimator: &Estimator<'_>, operator: VertexId) -> PathStage {
        let app = &estimator.instance().application;
        let mut sources = BTreeSet::new();
        let ways = app.inputs(operator).iter().filter_map(|&stream| {
            let from = app.stream(stream).from;
            let position = self.positions[from.index()]?;
            // Messages of one size from the sources on one node all take the same time, unless
            // they are regular: those wait less for their own stream.
            let flow = app.stream_flow(stream);
            let regularity = flow.cadence.regularity();
            let kind = [flow.size.0, regularity, regularity * flow.rate.0].map(f64::to_bits);
            if app.pin(from).is_some_and(|node| !sources.insert((node, kind))) {
                return None;
            }
            let is_remote = estimator.node(from) != estimator.node(operator);
            let remote = is_remote.then(|| (stream, estimator.stream_time(stream).0));
            Some(Way { from, position, remote })
        });
        let exits: Vec<_> = exits(estimator, operator).collect();
        let (operator, last_hop) = (Some(operator), longest(estimator, &exits));
        PathStage { operator, ways: ways.collect(), exits, last_hop, ..PathStage::default() }
    }

    fn sojourn(&self, vertex: VertexId) -> Sojourn {
        self.sojourns[vertex.index()]
    }

    fn arrival(&self, stage: &PathStage) -> f64 {
        let times = stage.ways.iter().map(|&Way { from, position, remote }| {
            let before = self.stages[position.stage].arrival + position.offset;
            match remote {
                None => before + self.sojourn(from).passing,
                Some((_, delay)) => before + self.sojourn(from).leaving + delay,
            }
        });
        times.fold(0.0, f64::max)
    }

    /// When the slowest path has left the stage's operators, and reached any sink that they feed.
    fn finish(&self, stage: &PathStage, arrival: f64) -> f64 {
        let leaving = stage.operator.map_or(0.0, |operator| self.sojourn(operator).leaving);
        let own = arrival + leaving + stage.last_hop;
        stage.folded.map_or(own, |folded| own.max(arrival + folded))
    }
}

impl PathStage {
    /// The one stage that all its ways come from, if it depends on no link's delay.
    fn follows(&self) -> Option<usize> {
        let leader = self.ways.first()?.position.stage;
        let local = |way: &Way| way.remote.is_none() && way.position.stage == leader;
        (self.exits.is_empty() && self.ways.iter().all(local)).then_some(leader)
    }
}

fn exits(estimator: &Estimator<'_>, vertex: VertexId) -> impl Iterator<Item = StreamId> {
    let app = &estimator.instance().application;
    app.outputs(vertex).iter().copied().filter(|&s| app.pin(app.stream(s).to).is_some())
}

fn longest(estimator: &Estimator<'_>, streams: &[StreamId]) -> f64 {
    streams.iter().map(|&stream| estimator.stream_time(stream).0).fold(0.0, f64::max)
}

/// A set of stages, as bits. Once one is taken out, only later ones are put in.
#[derive(Default)]
struct StaleStages {
    words: Vec<u64>,
    first_word: usize,
}

impl StaleStages {
    fn insert(&mut self, stage: usize) {
        if self.words.len() <= stage / 64 {
            self.words.resize(stage / 64 + 1, 0);
        }
        self.words[stage / 64] |= 1 << (stage % 64);
    }

    fn pop_first(&mut self) -> Option<usize> {
        while *self.words.get(self.first_word)? == 0 {
            self.first_word += 1;
        }
        let word = &mut self.words[self.first_word];
        let bit = word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some(self.first_word * 64 + bit)
    }
}
