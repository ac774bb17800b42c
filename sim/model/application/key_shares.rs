//! Follows the shares of the keys through the graph as written, and divides them among replicas.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::Application;
use crate::model::combiner::{Combiner, KeyBin};
use crate::model::{Combining, KeyGroups, KeySpace, Rate, VertexId};

/// So many of the hottest keys are followed one by one. The others spread evenly over key groups.
const EXACT_KEYS: usize = 4096;
/// A large graph follows fewer, so that it holds about this many shares at most.
const MAX_SHARES: usize = 1 << 22;
/// So many different numbers of keys each end a class.
const MAX_COUNTS: usize = 64;

/// The share of the messages in each class of keys.
type KeyMix = Rc<[f64]>;

pub(super) struct KeyShares {
    /// Runs of keys, of which the first `exact` hold one each.
    classes: Vec<Range<u32>>,
    exact: usize,
    /// Runs of classes whose keys are about as hot.
    bins: Vec<Range<usize>>,
    of_sources: BTreeMap<(u32, u64), KeyMix>,
    /// By logical position: the rate and mix of each input with its sender's position, and the mix
    /// that it sends.
    inputs: Vec<Option<Vec<(usize, f64, KeyMix)>>>,
    merged: Vec<Option<KeyMix>>,
    sent: Vec<Option<KeyMix>>,
}

impl KeyShares {
    /// `None` if no operator goes by key.
    pub fn new(app: &Application) -> Option<Self> {
        app.vertices().find(|&vertex| app.is_keyed(vertex))?;
        let keys = app.sources().filter_map(|v| app.source(v)?.keys.as_ref());
        let mut counts = Vec::from_iter(keys.map(KeySpace::count).chain([1]));
        counts.sort_unstable();
        counts.dedup();
        let counts = &counts[counts.len().saturating_sub(MAX_COUNTS)..];
        let (all, written) = (*counts.last()?, app.logical.names().count());
        let exact = (MAX_SHARES / written).min(EXACT_KEYS).min(all as usize);
        let (mut classes, mut bins, mut start) = (Vec::new(), Vec::new(), 0_u32);
        while start < all {
            let end = start.saturating_add(1 + start / 8);
            let end = counts.iter().find(|&&count| count > start).map_or(end, |&c| c.min(end));
            let (first, singles) = (classes.len(), end.min(exact as u32).max(start));
            classes.extend((start..singles).map(|key| key..key + 1));
            classes.extend((singles < end).then_some(singles..end));
            bins.push(first..classes.len());
            start = end;
        }
        let (inputs, sent) = (vec![None; written], vec![None; written]);
        let (of_sources, merged) = (BTreeMap::new(), sent.clone());
        Some(Self { classes, exact, bins, of_sources, inputs, merged, sent })
    }

    /// Before the first of an operator's replicas: gives the streams into them the shares of their
    /// keys. `sent` has each vertex's outputs per second.
    pub fn divide(&mut self, app: &mut Application, vertex: VertexId, sent: &[f64]) {
        let position = app.logical.position(vertex);
        if self.inputs[position].is_some() {
            return;
        }
        let replicas = app.logical.at(position);
        let streams = Vec::from_iter(replicas.clone().flat_map(|v| app.inputs(v)).copied());
        let mut rates = BTreeMap::new();
        let mut tables = BTreeMap::new();
        for id in streams {
            let (from, to) = (app.stream(id).from, app.stream(id).to);
            let sender = app.logical.position(from);
            if app.is_keyed(to) {
                let [senders, receivers] = [from, to].map(|end| app.logical.siblings(end));
                let rows = if app.is_keyed(from) { senders.len() } else { 1 };
                let table = tables.entry((sender, rows));
                let dealt =
                    if rows > 1 { app.logical.key_groups(from) } else { KeyGroups::new(1, 1) };
                let groups = [dealt, app.logical.key_groups(to)];
                let table = table.or_insert_with(|| self.table(sender, groups));
                let row = (from.index() - senders.start).min(rows - 1);
                let stream = &mut app.streams[id.index()];
                stream.probability =
                    stream.written_probability * table[row][to.index() - receivers.start];
                app.stream_flows[id.index()].rate = Rate(sent[from.index()] * stream.probability);
            }
            *rates.entry(sender).or_insert(0.0) += app.stream_flow(id).rate.0;
        }
        let inputs = rates.into_iter();
        let inputs = inputs.filter_map(|(at, rate)| Some((at, rate, self.sent[at].clone()?)));
        let inputs = Vec::from_iter(inputs);
        let mix = match app.source(vertex) {
            None if !inputs.is_empty() => merged(&inputs),
            source => self.of_source(source.and_then(|source| source.keys.as_ref())),
        };
        for replica in replicas.filter(|&v| app.is_keyed(v)).collect::<Vec<_>>() {
            let owned = self.owned(app, replica);
            let share: f64 = owned.iter().zip(&*mix).map(|(own, share)| own * share).sum();
            let hottest = (0..self.exact).map(|key| owned[key] * mix[key]).fold(0.0, f64::max);
            let hottest = if share > 0.0 { hottest / share } else { 0.0 };
            app.details[replica.index()].keyed = Some((share, hottest));
        }
        (self.inputs[position], self.merged[position]) = (Some(inputs), Some(mix));
    }

    /// Gives a replica's aggregate or join its keys, and notes the mix that its operator sends.
    pub fn pass(&mut self, app: &Application, vertex: VertexId, combiner: Option<&mut Combiner>) {
        let position = app.logical.position(vertex);
        let (Some(inputs), Some(mix)) = (&self.inputs[position], &self.merged[position]) else {
            return;
        };
        let by_key = |c: &&mut Combiner| app.is_keyed(vertex) && Combiner::goes_by_key(c.combining);
        let Some(combiner) = combiner.filter(by_key) else {
            self.sent[position].get_or_insert_with(|| Rc::clone(mix));
            return;
        };
        let sides: Vec<(f64, &[f64])> = match combiner.combining {
            Combining::Aggregate(_) => vec![(inputs.iter().map(|input| input.1).sum(), mix)],
            Combining::Join(_) => (app.written_inputs(vertex))
                .map(|input| app.logical.position(app.stream(input[0]).from))
                .filter_map(|sender| inputs.iter().find(|input| input.0 == sender))
                .map(|(_, rate, mix)| (*rate, &**mix))
                .collect(),
        };
        combiner.bins = self.bins_of(&self.owned(app, vertex), &sides);
        if self.sent[position].is_none() {
            let results = self.classes.iter().enumerate().map(|(class, keys)| {
                let keys = keys.len() as f64;
                let rates =
                    Vec::from_iter(sides.iter().map(|(rate, mix)| rate * mix[class] / keys));
                keys * combiner.of_one_key(&rates, mix[class] / keys).rate
            });
            self.sent[position] = normalised(results.collect()).or_else(|| Some(Rc::clone(mix)));
        }
    }

    /// Messages without keys all count as the first.
    fn of_source(&mut self, keys: Option<&KeySpace>) -> KeyMix {
        let keys = keys.cloned().unwrap_or_else(|| KeySpace::new(1, 0.0));
        let share = |run: &Range<u32>| keys.share_below(run.end) - keys.share_below(run.start);
        let known = self.of_sources.entry((keys.count(), keys.skew().to_bits()));
        Rc::clone(known.or_insert_with(|| self.classes.iter().map(share).collect()))
    }

    /// The part of each class that a replica has.
    fn owned(&self, app: &Application, replica: VertexId) -> Vec<f64> {
        let (groups, own) = (app.logical.key_groups(replica), app.logical.number(replica));
        let mut owned = vec![groups.share(groups.of_replica(own)); self.classes.len()];
        for (key, part) in (0..).zip(&mut owned[..self.exact]) {
            *part = f64::from(groups.replica_of_key(key) == own);
        }
        owned
    }

    /// For each replica of a keyed sender, the share of its outputs that each receiver gets.
    fn table(&self, sender: usize, [from, to]: [KeyGroups; 2]) -> Vec<Vec<f64>> {
        let [senders, receivers] = [from, to].map(|groups| groups.replicas as usize);
        let mix = self.sent[sender].as_deref().unwrap_or_default();
        let (groups, mut table) = (from.groups.max(to.groups), vec![vec![0.0; receivers]; senders]);
        let tail = mix.iter().skip(self.exact).sum::<f64>() / f64::from(groups);
        let hottest = (0..).map(KeyGroups::hash).zip(mix.iter().copied()).take(self.exact);
        for (hash, share) in hottest.chain((0..groups).map(|group| (group, tail))) {
            table[from.replica_of_hash(hash)][to.replica_of_hash(hash)] += share;
        }
        for row in &mut table {
            let sum: f64 = row.iter().sum();
            let even = 1.0 / receivers as f64;
            row.iter_mut().for_each(|share| *share = if sum > 0.0 { *share / sum } else { even });
        }
        table
    }

    fn bins_of(&self, owned: &[f64], sides: &[(f64, &[f64])]) -> Vec<KeyBin> {
        let part = |classes: Range<usize>, mix: &[f64]| -> f64 {
            classes.map(|class| owned[class] * mix[class]).sum()
        };
        let totals = Vec::from_iter(sides.iter().map(|side| part(0..owned.len(), side.1)));
        let bins = self.bins.iter().filter_map(|classes| {
            let keys: f64 = classes.clone().map(|c| owned[c] * self.classes[c].len() as f64).sum();
            let shares = sides.iter().zip(&totals).map(|(side, &total)| match total > 0.0 {
                true => part(classes.clone(), side.1) / total / keys,
                false => 0.0,
            });
            (keys > 0.0 && !sides.is_empty()).then(|| KeyBin { keys, shares: shares.collect() })
        });
        bins.collect()
    }
}

/// By rate. Inputs that are all silent weigh the same.
fn merged(inputs: &[(usize, f64, KeyMix)]) -> KeyMix {
    let first = &inputs[0].2;
    if inputs.iter().all(|input| Rc::ptr_eq(&input.2, first)) {
        return Rc::clone(first);
    }
    let is_silent = inputs.iter().all(|input| input.1 <= 0.0);
    let rate_of = |class: usize| {
        inputs.iter().map(|(_, rate, mix)| if is_silent { 1.0 } else { *rate } * mix[class]).sum()
    };
    normalised((0..first.len()).map(rate_of).collect()).unwrap_or_else(|| Rc::clone(first))
}

fn normalised(rates: Vec<f64>) -> Option<KeyMix> {
    let total: f64 = rates.iter().sum();
    total.is_normal().then(|| rates.iter().map(|rate| rate / total).collect())
}
