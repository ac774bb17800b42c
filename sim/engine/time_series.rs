//! Samples traffic and backlog at the end of each of the recorder's bins.

use super::Interval;
use super::meter::Meter;
use super::recorder::Recorder;
use super::system::System;
use crate::model::Time;

#[derive(Debug, Default)]
pub struct TimeSeries {
    /// At the end of each finished interval: the WAN bytes so far, and the backlog.
    samples: Vec<(f64, u64)>,
}

impl TimeSeries {
    /// When the open interval ends.
    pub fn next_time(&self, recorder: &Recorder) -> Time {
        match self.samples.len() + 1 {
            next if next <= recorder.bins.len() => recorder.bin_start(next),
            _ => Time::NEVER,
        }
    }

    pub fn close_interval(&mut self, system: &System, meter: &Meter) {
        let System { network, wiring, .. } = system;
        let waiting: usize = network.queues().map(|queue| queue.waiting()).sum();
        self.samples.push((meter.wan_bytes(system), (waiting + wiring.held(network)) as u64));
    }

    pub fn finish(self, recorder: &Recorder) -> Vec<Interval> {
        let mut sent = 0.0;
        let intervals = (0..recorder.bins.len()).zip(self.samples);
        let intervals = intervals.map(|(position, (wan_bytes, backlog))| {
            let [start, end] = [position, position + 1].map(|edge| recorder.bin_start(edge));
            let bytes = wan_bytes - std::mem::replace(&mut sent, wan_bytes);
            Interval {
                wan_bytes_per_s: bytes.max(0.0) / (end - start).seconds().0,
                backlog,
                ..recorder.interval(position)
            }
        });
        intervals.collect()
    }
}
