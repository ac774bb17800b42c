//! The least that streams take between a part's near hosts and hosts that are not known.

use crate::estimate::Estimator;
use crate::estimate::bound::queues::own_mix;
use crate::estimate::delay::Delay;
use crate::estimate::queueing::Mix;
use crate::model::{Hop, Objective, StreamId};

#[derive(Default)]
pub struct FarStreams {
    /// Each with the least latency of its route, in seconds.
    latencies: Vec<(StreamId, f64)>,
    /// The hops that they cannot avoid, and what they all bring to each.
    crossings: Vec<(StreamId, Hop)>,
    mixes: Vec<(Hop, Mix)>,
}

impl FarStreams {
    pub fn add(
        &mut self,
        placed: &Estimator<'_>,
        stream: StreamId,
        latency: f64,
        hops: impl Iterator<Item = Hop>,
    ) {
        self.latencies.push((stream, latency));
        for hop in hops {
            self.crossings.push((stream, hop));
            let own = own_mix(placed, stream, hop);
            match self.mixes.iter_mut().find(|(known, _)| *known == hop) {
                Some((_, mix)) => *mix = mix.with(own, 1.0),
                None => self.mixes.push((hop, own)),
            }
        }
    }

    /// What they add to `placed` at these prices; `None` if they have no route, or do not fit.
    pub fn cost(&self, placed: &Estimator<'_>, unit: Objective) -> Option<f64> {
        let (app, topology) = (&placed.instance().application, &placed.instance().topology);
        let (mut latency, mut wan) = (0.0, 0.0);
        for &(stream, own) in &self.latencies {
            latency += placed.stream_weight(stream) * own.is_finite().then_some(own)?;
        }
        for &(stream, hop) in &self.crossings {
            let (link, flow) = (topology.link(hop.link()), app.stream_flow(stream));
            latency +=
                placed.stream_weight(stream) * placed.offered(stream, link, hop).own_time(0.0);
            wan += if link.wan { flow.rate.0 * flow.size.0 } else { 0.0 };
        }
        for &(hop, mix) in &self.mixes {
            latency += placed.hop_mix(hop).added_wait(mix)?;
        }
        Some(unit.latency * latency + unit.wan * wan)
    }

    /// The time of one as a distribution, if they fit; none for any other stream.
    pub fn delay(&self, placed: &Estimator<'_>, stream: StreamId) -> Delay {
        let latency = self.latencies.iter().find(|own| own.0 == stream).map_or(0.0, |own| own.1);
        let crossed = self.mixes.iter().filter(|(hop, _)| self.crossings.contains(&(stream, *hop)));
        crossed.fold(Delay::fixed(latency), |sum, &(hop, far)| {
            let link = placed.instance().topology.link(hop.link());
            let (own, mix) =
                (placed.offered(stream, link, hop), placed.hop_mix(hop).with(far, 1.0));
            sum + Delay::queue(own.service, link.service, mix.wait_of(&own), mix.longest())
        })
    }
}
