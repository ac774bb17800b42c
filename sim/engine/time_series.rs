//! Samples traffic, backlog and the use of resources at the end of each of the recorder's bins.

use super::Interval;
use super::accounts::Accounts;
use super::meter::Meter;
use super::recorder::Recorder;
use super::resources::UseOverTime;
use super::system::System;
use crate::model::{Seconds, Time};

/// How things stand at the end of an interval.
#[derive(Clone, Copy, Debug, Default)]
struct Reading {
    wan_bytes: f64,
    delivered: u64,
    backlog: u64,
    lag: Option<Seconds>,
    blocked_share: Option<f64>,
    replica_time: u128,
}

#[derive(Debug, Default)]
pub struct TimeSeries {
    readings: Vec<Reading>,
    pub resources: UseOverTime,
}

impl TimeSeries {
    /// When the open interval ends.
    pub fn next_time(&self, recorder: &Recorder) -> Time {
        match self.readings.len() + 1 {
            next if next <= recorder.bins.len() => recorder.bin_start(next),
            _ => Time::NEVER,
        }
    }

    pub fn close_interval(&mut self, system: &System, meter: &Meter) {
        let System { instance, network, wiring, now, .. } = system;
        let (app, tasks, totals) =
            (&instance.application, &network.tasks, meter.occupancies(system));
        let span = *now - network.recorder.bin_start(self.readings.len());
        let lags = || app.sources().map(|source| tasks.vertices[source.index()].lag(*now));
        let blocked =
            app.operators().iter().map(|own| self.resources.blocked(&totals, own.index()));
        let blocked_share =
            tasks.has_backpressure.then(|| blocked.max().unwrap_or(0) as f64 / span.0 as f64);
        self.resources.close_interval(totals, span);
        self.readings.push(Reading {
            wan_bytes: meter.wan_bytes(system),
            delivered: network.recorder.counts.delivered,
            backlog: wiring.backlog(network) as u64,
            lag: tasks.has_backpressure.then(|| lags().max().unwrap_or_default().seconds()),
            blocked_share,
            replica_time: system.replica_time(),
        });
    }

    pub fn finish(&self, accounts: &Accounts<'_>) -> Vec<Interval> {
        let recorder = accounts.recorder;
        let warmup = recorder.cohorts.first().map_or(0, |first| first.arrived_before.iter().sum());
        let mut last = Reading { delivered: warmup, ..Reading::default() };
        let has_scaled = accounts.app.is_elastic() || accounts.has_rescaled;
        let intervals = (0..recorder.bins.len()).zip(&self.readings);
        let intervals = intervals.map(|(position, &reading)| {
            let [start, end] = [position, position + 1].map(|edge| recorder.bin_start(edge));
            let before = std::mem::replace(&mut last, reading);
            let bytes = reading.wan_bytes - before.wan_bytes;
            Interval {
                wan_bytes_per_s: bytes.max(0.0) / (end - start).seconds().0,
                backlog: reading.backlog,
                lag: reading.lag,
                blocked_share: reading.blocked_share,
                replicas: has_scaled.then(|| {
                    (reading.replica_time - before.replica_time) as f64 / (end - start).0 as f64
                }),
                ..accounts.interval(position, reading.delivered - before.delivered)
            }
        });
        intervals.collect()
    }
}
