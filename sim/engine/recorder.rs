//! Notes what becomes of measured messages, by the time of their birth.
//!
//! It only counts and adds integers, so the order in which it hears of them changes nothing.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::batch::Batch;
use super::bin::Bin;
use super::column::Values;
use super::message::Message;
use super::settled::Settled;
use super::shortfall::{Shortfall, Whereabouts};
use super::vectors::vectorised;
use super::{Histogram, MessageCounts, Sample, Settings};
use crate::model::{Application, PathNumbering, Rate, Seconds, Seed, Time};

/// The intervals of the time series, unless the run is stretched.
const BINS: u64 = 100;
/// Deliveries are looked at in groups of this many, which mostly count in one place.
const GROUP: usize = 128;
/// Below this many, one by one is quicker.
const FEW: usize = 8;

/// The births that count in one cohort and one bin.
#[derive(Clone, Debug, Default)]
struct Tally {
    births: Range<Time>,
    cohort: usize,
    bin: usize,
}

/// The messages born in one phase.
#[derive(Debug)]
pub struct Cohort {
    pub start: Time,
    /// The latency of each class of deliveries.
    pub classes: Vec<Histogram>,
    /// By vertex: the deliveries that missed their deadline.
    pub late: Vec<u64>,
    /// By vertex: all that had reached each sink at its start.
    pub arrived_before: Vec<u64>,
    /// By vertex: the rates and selectivities at its start.
    pub load: Vec<f64>,
    pub dropped: u64,
    pub lost: u64,
}

#[derive(Debug)]
pub struct Recorder {
    pub measured: Range<Time>,
    pub counts: MessageCounts,
    pub paths: PathNumbering,
    pub cohorts: Vec<Cohort>,
    pub bins: Vec<Bin>,
    pub bin_width: Time,
    /// By vertex: all that has reached each sink, whenever it was born.
    pub arrived: Vec<Bin>,
    /// What went missing on its way, and what sources that were down did not send.
    pub shortfall: Shortfall,
    pub unsent: Shortfall,
    pub settled: Settled,
    /// By vertex: whether it is an aggregate or join, or lies behind one.
    pub gets_results: Vec<bool>,
    /// The part of `bins` that such sinks account for, and the messages born; empty without any.
    pub result_bins: Vec<Bin>,
    pub offered: Shortfall,
    /// By vertex: whether a sink has a deadline or gets results.
    is_special: Vec<bool>,
    /// By vertex; `NEVER` for none.
    deadlines: Vec<Time>,
    /// The deliveries with the lowest hashes, which makes a uniform sample: hash, birth,
    /// latency and path.
    sample: BinaryHeap<(u64, Time, Time, usize)>,
    sample_size: usize,
    /// Where the last message counted, and the next most likely will.
    tally: Tally,
}

impl Recorder {
    pub fn new(app: &Application, settings: &Settings) -> Self {
        let longest = Time::from(Time::LIMIT);
        let start = longest.min(settings.warmup.into());
        let duration = Time::from(settings.duration).clamp(Time::TICK, longest);
        let bin_width = Time(duration.0.div_ceil(BINS));
        let deadline = |vertex| Some(Time::from(app.sink(vertex)?.deadline?));
        let mut gets_results = vec![false; app.vertices().len()];
        for &vertex in app.order() {
            gets_results[vertex.index()] =
                app.combines(vertex) || app.upstream(vertex).any(|v| gets_results[v.index()]);
        }
        let bins = vec![Bin::default(); duration.0.div_ceil(bin_width.0) as usize];
        let mut recorder = Self {
            measured: start..start + duration,
            counts: MessageCounts::default(),
            paths: PathNumbering::new(app),
            cohorts: Vec::new(),
            result_bins: if gets_results.contains(&true) { bins.clone() } else { Vec::new() },
            bins,
            bin_width,
            arrived: vec![Bin::default(); app.vertices().len()],
            shortfall: Shortfall::default(),
            unsent: Shortfall::default(),
            settled: Settled::default(),
            offered: Shortfall::default(),
            is_special: app
                .vertices()
                .map(|v| gets_results[v.index()] || deadline(v).is_some())
                .collect(),
            gets_results,
            deadlines: app.vertices().map(|v| deadline(v).unwrap_or(Time::NEVER)).collect(),
            sample: BinaryHeap::new(),
            sample_size: settings.sample,
            tally: Tally::default(),
        };
        recorder.open_cohort(recorder.measured.start);
        recorder
    }

    pub fn open_cohort(&mut self, start: Time) {
        let classes = vec![Histogram::default(); self.paths.class_count()];
        let (late, arrived_before) = (vec![0; self.arrived.len()], self.arrivals());
        let load = vec![1.0; self.arrived.len()];
        self.cohorts.push(Cohort {
            start,
            classes,
            late,
            arrived_before,
            load,
            dropped: 0,
            lost: 0,
        });
        self.tally = Tally::default();
    }

    /// Tells a cohort that starts `now` how things stand, again after each change at this instant.
    pub fn start_cohort(&mut self, now: Time, load: &[f64]) {
        let arrived = self.arrivals();
        if let Some(cohort) = self.cohorts.last_mut().filter(|cohort| cohort.start == now) {
            (cohort.arrived_before, cohort.load) = (arrived, load.into());
        }
    }

    /// By vertex: all that has reached each sink so far.
    pub fn arrivals(&self) -> Vec<u64> {
        self.arrived.iter().map(|sink| sink.delivered).collect()
    }

    /// Lengthens the measured span by an interval. No message may yet be born beyond its end.
    pub fn add_bin(&mut self) {
        self.measured.end = self.measured.end + self.bin_width;
        self.bins.push(Bin::default());
        if self.has_results() {
            self.result_bins.push(Bin::default());
        }
    }

    /// Whether the application has an aggregate or a join.
    pub fn has_results(&self) -> bool {
        !self.result_bins.is_empty()
    }

    /// So many messages were born at the source at this index, from `since` to the next barrier.
    pub fn note_births(&mut self, source: usize, since: Time, born: u64) {
        if let Some(whereabouts) = self.whereabouts(source, since) {
            self.offered.add(whereabouts, born as f64);
        }
    }

    /// The positions of the cohort and the bin in which a birth counts, if it is measured.
    #[inline(always)]
    fn places(&mut self, birth: Time) -> Option<(usize, usize)> {
        if !self.tally.births.contains(&birth) {
            self.tally = self.find_tally(birth)?;
        }
        Some((self.tally.cohort, self.tally.bin))
    }

    /// The position of the cohort in which a birth counts, if it is measured.
    #[inline]
    pub fn cohort_of(&mut self, birth: Time) -> Option<usize> {
        self.places(birth).map(|(cohort, _)| cohort)
    }

    fn find_tally(&self, birth: Time) -> Option<Tally> {
        if !self.measured.contains(&birth) {
            return None;
        }
        let cohort = self.cohorts.iter().rposition(|cohort| cohort.start <= birth)?;
        let next = self.cohorts.get(cohort + 1).map_or(Time::NEVER, |next| next.start);
        let bin = ((birth - self.measured.start).0 / self.bin_width.0) as usize;
        let start = self.bin_start(bin).max(self.cohorts[cohort].start);
        Some(Tally { births: start..self.bin_start(bin + 1).min(next), cohort, bin })
    }

    #[inline(always)]
    pub fn deliver_one(&mut self, sink: usize, message: Message) {
        let latency = message.time - message.birth;
        self.counts.delivered += 1;
        self.arrived[sink].add(1, latency.0.into());
        let places = self.places(message.birth);
        if self.is_special[sink] {
            self.hold_to_deadline(sink, places, &[latency.0]);
        }
        if let Some((cohort, bin)) = places {
            let class = self.paths.classes_at(sink)[message.tag.path()];
            self.bins[bin].add(1, latency.0.into());
            self.cohorts[cohort].classes[class].record(latency);
            if self.sample_size > 0 {
                self.offer(class, message);
            }
        }
    }

    pub fn deliver(&mut self, sink: usize, batch: Batch) {
        for start in (0..batch.len()).step_by(GROUP) {
            let group = batch.part(start..batch.len().min(start + GROUP));
            if group.len() < FEW || self.sample_size > 0 || !self.deliver_together(sink, group) {
                group.messages().for_each(|message| self.deliver_one(sink, message));
            }
        }
    }

    /// Records a group if all of it counts in one place, and says whether it does.
    fn deliver_together(&mut self, sink: usize, group: Batch) -> bool {
        let Some((cohort, bin)) = self.places(Time(group.births[0])) else { return false };
        let Range { start: Time(start), end: Time(end) } = self.tally.births;
        let latencies = &mut [0; GROUP][..group.len()];
        // Times are below 2⁶³, and signed numbers compare in fewer instructions.
        let (min, max, sum, outside) = vectorised(
            #[inline(always)]
            || {
                let (mut min, mut max, mut sum, mut outside) = (i64::MAX, 0, 0_u64, 0);
                let (start, last) = (start, end - 1);
                for (slot, (&time, &birth)) in
                    latencies.iter_mut().zip(group.times.iter().zip(group.births))
                {
                    let latency = time - birth;
                    *slot = latency;
                    (min, max) = (min.min(latency as i64), max.max(latency as i64));
                    sum = sum.wrapping_add(latency);
                    outside |= birth.wrapping_sub(start) | last.wrapping_sub(birth);
                }
                (min, max, sum, outside)
            },
        );
        if outside >> 63 == 1 || max as u64 > u64::MAX / GROUP as u64 {
            return false;
        }
        self.counts.delivered += group.len() as u64;
        self.arrived[sink].add(group.len(), sum.into());
        self.bins[bin].add(group.len(), sum.into());
        if self.is_special[sink] {
            self.hold_to_deadline(sink, Some((cohort, bin)), latencies);
        }
        let (classes, histograms) =
            (self.paths.classes_at(sink), &mut self.cohorts[cohort].classes);
        match group.tags {
            Values::Same(tag) => {
                let range = [min, max].map(|latency| Time(latency as u64));
                histograms[classes[tag.path()]].record_all(latencies, range, sum.into());
            }
            Values::Each(tags) => {
                for (tag, &latency) in tags.iter().zip(&*latencies) {
                    histograms[classes[tag.path()]].record(Time(latency));
                }
            }
        }
        true
    }

    /// Counts deliveries with these latencies, in picoseconds, as on time or late, and as results.
    fn hold_to_deadline(&mut self, sink: usize, places: Option<(usize, usize)>, latencies: &[u64]) {
        let Time(deadline) = self.deadlines[sink];
        let late = latencies.iter().filter(|&&latency| latency > deadline).count();
        let timed = if Time(deadline) < Time::NEVER { latencies.len() } else { 0 };
        self.arrived[sink].time(timed, late);
        if let Some((cohort, bin)) = places {
            self.bins[bin].time(timed, late);
            self.cohorts[cohort].late[sink] += late as u64;
            if self.gets_results[sink] {
                self.result_bins[bin].add(latencies.len(), 0);
                self.result_bins[bin].time(timed, late);
            }
        }
    }

    /// Offers a measured delivery to the sample.
    #[cold]
    fn offer(&mut self, class: usize, message: Message) {
        let path = self.paths.physical.of_class[class];
        let hash = Seed::new(message.birth.0).numbered("path", path as u64).value();
        self.sample.push((hash, message.birth, message.time - message.birth, path));
        if self.sample.len() > self.sample_size {
            self.sample.pop();
        }
    }

    /// A full queue has turned away messages that were bound for the vertex at this index.
    #[inline]
    pub fn drop(&mut self, vertex: usize, messages: impl IntoIterator<Item = Message>) {
        self.counts.dropped += self.miss(vertex, messages, |cohort| cohort.dropped += 1);
    }

    /// A failure has destroyed them.
    pub fn lose(&mut self, vertex: usize, messages: impl IntoIterator<Item = Message>) {
        self.counts.lost += self.miss(vertex, messages, |cohort| cohort.lost += 1);
    }

    /// A join has given up on a part whose partners came too late, or never.
    pub fn give_up(&mut self, join: usize, part: Message) {
        if let Some((cohort, bin)) = self.places(part.birth) {
            self.shortfall.add((cohort, bin, join), 1.0);
        }
    }

    /// Gives their number, measured or not.
    #[inline]
    fn miss(
        &mut self,
        vertex: usize,
        messages: impl IntoIterator<Item = Message>,
        count: fn(&mut Cohort),
    ) -> u64 {
        let mut number = 0;
        for message in messages.into_iter().filter(Message::is_real) {
            number += 1;
            if let Some((cohort, bin)) = self.places(message.birth) {
                count(&mut self.cohorts[cohort]);
                self.bins[bin].missing += 1;
                self.shortfall.add((cohort, bin, vertex), 1.0);
            }
        }
        number
    }

    /// Where a message that is bound for the vertex at this index counts, if it is measured.
    pub fn whereabouts(&self, vertex: usize, birth: Time) -> Option<Whereabouts> {
        self.find_tally(birth).map(|Tally { cohort, bin, .. }| (cohort, bin, vertex))
    }

    /// The source at this index was down while it should have sent at this rate.
    pub fn leave_unsent(&mut self, source: usize, span: Range<Time>, rate: Rate) {
        let mut from = span.start.max(self.measured.start);
        while let Some(tally) = self.find_tally(from).filter(|_| from < span.end) {
            let to = span.end.min(tally.births.end);
            self.unsent.add((tally.cohort, tally.bin, source), rate.0 * (to - from).seconds().0);
            from = to;
        }
    }

    /// The fewest measured messages that any path as written has delivered.
    pub fn least_delivered(&self) -> u64 {
        let written = self.paths.written();
        let mut delivered = vec![0; written.labels.len()];
        for cohort in &self.cohorts {
            for (class, &path) in cohort.classes.iter().zip(&written.of_class) {
                delivered[path] += class.count();
            }
        }
        let own =
            delivered.into_iter().zip(&written.labels).filter(|(_, path)| path.repeats.is_none());
        own.map(|(delivered, _)| delivered).min().unwrap_or(0)
    }

    /// A time as results give it: from the end of the warm-up, and no later than the measured end.
    pub fn clock(&self, time: Time) -> Seconds {
        (time.min(self.measured.end) - self.measured.start).seconds()
    }

    /// When the bin at this position starts.
    pub fn bin_start(&self, position: usize) -> Time {
        self.measured.end.min(self.measured.start + Time(self.bin_width.0 * position as u64))
    }

    pub fn sample(&self) -> Vec<Sample> {
        let mut sample: Vec<_> =
            self.sample.iter().map(|&(_, birth, latency, path)| (birth, path, latency)).collect();
        sample.sort_unstable();
        let record = |(birth, path, latency): (Time, usize, Time)| Sample {
            born: (birth - self.measured.start).seconds(),
            latency: latency.seconds(),
            path,
        };
        sample.into_iter().map(record).collect()
    }
}
