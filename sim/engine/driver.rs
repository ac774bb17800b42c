//! Takes the network from one barrier to the next with the chosen scheduler.

use super::Scheduler;
use super::calendar::{Calendar, Watched};
use super::fast::Fast;
use super::network::Network;
use super::wiring::Wiring;
use crate::model::{Seconds, Time};

/// Messages per stride at the mean station, at the busiest, and at all together: enough to make
/// long loops, and few enough to stay in the cache.
const MEAN_BATCH: f64 = 2048.0;
pub const LARGEST_BATCH: f64 = 8192.0;
pub const ALL_BATCHES: f64 = 262_144.0;

#[derive(Debug)]
enum Method {
    Fast(Fast),
    Calendar(Calendar, Watched),
}

#[derive(Debug)]
pub struct Driver {
    method: Method,
    stride: Time,
    /// The links that migrating operators are crossing.
    transfers: Vec<usize>,
}

impl Driver {
    /// A driver for the present wiring and load.
    pub fn new(scheduler: Scheduler, network: &Network, wiring: &Wiring, now: Time) -> Self {
        let rates = wiring.rates(network);
        let method = if scheduler == Scheduler::Fast {
            Method::Fast(Fast::new(network, &rates, now))
        } else {
            let (stations, mut watched) =
                (Vec::from_iter(0..network.stations.len()), Watched::default());
            Method::Calendar(Calendar::new(0, network, &stations, &mut watched), watched)
        };
        Self { method, stride: stride(&rates), transfers: wiring.transfer_stations() }
    }

    /// Whether the load has changed so much that a new driver would do better.
    pub fn is_stale(&self, network: &Network, wiring: &Wiring) -> bool {
        let wanted = stride(&wiring.rates(network));
        wanted.0 / 2 > self.stride.0 || self.stride.0 / 2 > wanted.0
    }

    /// Lets everything before `until` happen, or before a migrating operator arrives if that is
    /// sooner. Gives the time reached.
    pub fn run(
        &mut self,
        network: &mut Network,
        wiring: &Wiring,
        mut now: Time,
        until: Time,
    ) -> Time {
        while now < until {
            let target = wiring.lookahead(network, &self.transfers, until.min(now + self.stride));
            if target <= now {
                break;
            }
            match &mut self.method {
                Method::Calendar(calendar, watched) => calendar.run(0, network, watched, target),
                Method::Fast(fast) => fast.run(network, target),
            }
            now = target;
            wiring.sweep(network);
        }
        now
    }
}

fn stride(rates: &[f64]) -> Time {
    let (busiest, total) = (rates.iter().copied().fold(0.0, f64::max), rates.iter().sum::<f64>());
    let in_use = rates.iter().filter(|&&rate| rate > 0.0).count();
    let all = ALL_BATCHES.min(MEAN_BATCH * in_use.max(1) as f64);
    Time::from(Seconds((LARGEST_BATCH / busiest).min(all / total.abs()))).max(Time::TICK)
}
