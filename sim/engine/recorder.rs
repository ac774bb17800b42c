//! Notes what becomes of measured messages, by the time of their birth.
//!
//! It only counts and adds integers, so the order in which it hears of them changes nothing.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::message::Message;
use super::{Histogram, Interval, MessageCounts, PathLatency, Sample, Settings, Span};
use crate::model::{Application, PathList, PathNumbering, Seconds, Seed, Time};

/// The intervals of the time series, unless the run is stretched.
const BINS: u64 = 100;

/// The messages born in one phase.
#[derive(Debug)]
pub struct Cohort {
    pub start: Time,
    /// The latency of each class of deliveries.
    pub classes: Vec<Histogram>,
    pub dropped: u64,
    pub lost: u64,
}

/// What became of some messages, such as those born in one interval of the time series.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bin {
    pub delivered: u64,
    /// Their latencies, in picoseconds.
    pub latency: u128,
    pub missing: u64,
}

impl Bin {
    pub fn sum<'a>(bins: impl IntoIterator<Item = &'a Self>) -> Self {
        bins.into_iter().fold(Self::default(), |sum, bin| Self {
            delivered: sum.delivered + bin.delivered,
            latency: sum.latency + bin.latency,
            missing: sum.missing + bin.missing,
        })
    }

    /// What has been added since it was `earlier`.
    pub fn since(self, earlier: Self) -> Self {
        Self {
            delivered: self.delivered - earlier.delivered,
            latency: self.latency - earlier.latency,
            missing: self.missing - earlier.missing,
        }
    }

    pub fn mean_latency(self) -> Option<Seconds> {
        self.latency.checked_div(self.delivered.into()).map(|mean| Time(mean as u64).seconds())
    }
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
    /// The deliveries with the lowest hashes, which makes a uniform sample: hash, birth,
    /// latency and path.
    sample: BinaryHeap<(u64, Time, Time, usize)>,
    sample_size: usize,
}

impl Recorder {
    pub fn new(app: &Application, settings: &Settings) -> Self {
        let longest = Time::from(Time::LIMIT);
        let start = longest.min(settings.warmup.into());
        let duration = Time::from(settings.duration).clamp(Time::TICK, longest);
        let bin_width = Time(duration.0.div_ceil(BINS));
        let mut recorder = Self {
            measured: start..start + duration,
            counts: MessageCounts::default(),
            paths: PathNumbering::new(app),
            cohorts: Vec::new(),
            bins: vec![Bin::default(); duration.0.div_ceil(bin_width.0) as usize],
            bin_width,
            arrived: vec![Bin::default(); app.vertices().len()],
            sample: BinaryHeap::new(),
            sample_size: settings.sample,
        };
        recorder.open_cohort(recorder.measured.start);
        recorder
    }

    pub fn open_cohort(&mut self, start: Time) {
        let classes = vec![Histogram::default(); self.paths.class_count()];
        self.cohorts.push(Cohort { start, classes, dropped: 0, lost: 0 });
    }

    /// Lengthens the measured span by an interval. No message may yet be born beyond its end.
    pub fn add_bin(&mut self) {
        self.measured.end = self.measured.end + self.bin_width;
        self.bins.push(Bin::default());
    }

    /// The positions of the cohort and the bin in which a message counts, if it is measured.
    #[inline]
    fn places(&self, message: &Message) -> Option<(usize, usize)> {
        if !self.measured.contains(&message.birth) {
            return None;
        }
        let cohort = self.cohorts.iter().rposition(|cohort| cohort.start <= message.birth)?;
        Some((cohort, ((message.birth - self.measured.start).0 / self.bin_width.0) as usize))
    }

    #[inline]
    pub fn deliver(&mut self, sink: usize, batch: &[Message]) {
        let classes = self.paths.classes_at(sink);
        let mut total_latency = 0;
        for message in batch {
            let latency = message.time - message.birth;
            total_latency += u128::from(latency.0);
            let Some((cohort, bin)) = self.places(message) else { continue };
            let bin = &mut self.bins[bin];
            bin.delivered += 1;
            bin.latency += u128::from(latency.0);
            self.cohorts[cohort].classes[classes[message.path as usize]].record(latency);
        }
        self.counts.delivered += batch.len() as u64;
        self.arrived[sink].delivered += batch.len() as u64;
        self.arrived[sink].latency += total_latency;
        if self.sample_size > 0 {
            self.offer(sink, batch);
        }
    }

    /// Offers deliveries to the sample, in a loop of its own so that runs without one pay nothing.
    #[cold]
    fn offer(&mut self, sink: usize, batch: &[Message]) {
        for message in batch.iter().filter(|message| self.measured.contains(&message.birth)) {
            let class = self.paths.classes_at(sink)[message.path as usize];
            let path = self.paths.physical.of_class[class];
            let hash = Seed::new(message.birth.0).numbered("path", path as u64).value();
            self.sample.push((hash, message.birth, message.time - message.birth, path));
            if self.sample.len() > self.sample_size {
                self.sample.pop();
            }
        }
    }

    pub fn drop(&mut self, batch: &[Message]) {
        self.counts.dropped += batch.len() as u64;
        self.miss(batch, |cohort| cohort.dropped += 1);
    }

    pub fn lose(&mut self, batch: &[Message]) {
        self.counts.lost += batch.len() as u64;
        self.miss(batch, |cohort| cohort.lost += 1);
    }

    fn miss(&mut self, batch: &[Message], count: impl Fn(&mut Cohort)) {
        for message in batch {
            if let Some((cohort, bin)) = self.places(message) {
                count(&mut self.cohorts[cohort]);
                self.bins[bin].missing += 1;
            }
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
        delivered.into_iter().min().unwrap_or(0)
    }

    /// A time as results give it: from the end of the warm-up, and no later than the measured end.
    pub fn clock(&self, time: Time) -> Seconds {
        (time.min(self.measured.end) - self.measured.start).seconds()
    }

    /// When the bin at this position starts.
    pub fn bin_start(&self, position: usize) -> Time {
        self.measured.end.min(self.measured.start + Time(self.bin_width.0 * position as u64))
    }

    /// What became of the messages of some cohorts, of which there is one at least.
    pub fn span(&self, cohorts: &[Cohort], end: Time) -> Span {
        Span {
            start: self.clock(cohorts[0].start),
            end: self.clock(end),
            paths: by_path(&self.paths.physical, cohorts),
            logical_paths: self.paths.logical.as_ref().map(|list| by_path(list, cohorts)),
            dropped: cohorts.iter().map(|cohort| cohort.dropped).sum(),
            lost: cohorts.iter().map(|cohort| cohort.lost).sum(),
            ..Span::default()
        }
    }

    /// What became of the messages of the bin at this position.
    pub fn interval(&self, position: usize) -> Interval {
        let bin = self.bins[position];
        Interval {
            start: self.clock(self.bin_start(position)),
            end: self.clock(self.bin_start(position + 1)),
            delivered: bin.delivered,
            mean_latency: bin.mean_latency(),
            missing: bin.missing,
            ..Interval::default()
        }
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

fn by_path(list: &PathList, cohorts: &[Cohort]) -> Vec<PathLatency> {
    let silent = list.labels.iter().map(|label| PathLatency {
        name: label.name.clone(),
        sink: label.sink,
        count: label.count,
        latency: Histogram::default(),
    });
    let mut paths: Vec<_> = silent.collect();
    for cohort in cohorts {
        for (class, &path) in cohort.classes.iter().zip(&list.of_class) {
            paths[path].latency.merge(class);
        }
    }
    paths
}
