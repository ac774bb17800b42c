//! A fixed sample of service times, over which a replay is averaged.

use std::sync::LazyLock;

use rand::seq::SliceRandom;

use crate::model::{Seed, Service};

/// So many replays stand for a random service.
pub const ROUNDS: usize = 32;

/// In which round a service gets which quantile. A prime number of orders, so that few coincide.
static ORDERS: LazyLock<[[u8; ROUNDS]; 127]> = LazyLock::new(|| {
    let random = &mut Seed::new(1).named("replay").random();
    std::array::from_fn(|_| {
        let mut order = std::array::from_fn(|round| round as u8);
        order.shuffle(random);
        order
    })
});

/// Evenly spaced quantiles of a service time over its mean. Each service of a replay gets every
/// one of them once, so its mean is exact and only the waits have a sampling error.
#[derive(Clone, Copy)]
pub struct ServiceSample([f64; ROUNDS]);

impl ServiceSample {
    /// `None` for a service that does not vary.
    pub fn of(service: Service) -> Option<Self> {
        let levels: [f64; ROUNDS] = std::array::from_fn(|at| (at as f64 + 0.5) / ROUNDS as f64);
        let quantiles = match service {
            Service::Constant => return None,
            Service::Exponential => levels.map(|level| -libm::log(1.0 - level)),
            Service::Lognormal { cv } => {
                let sigma = libm::log1p(cv * cv).sqrt();
                levels.map(|level| libm::exp(sigma * normal_quantile(level)))
            }
        };
        let mean = quantiles.iter().sum::<f64>() / ROUNDS as f64;
        Some(Self(quantiles.map(|quantile| quantile / mean)))
    }

    /// For the `nth` message at a step.
    pub fn get(&self, round: usize, step: usize, nth: usize) -> f64 {
        self.0[usize::from(ORDERS[(step + 16 * nth) % ORDERS.len()][round])]
    }
}

/// By Tukey's lambda distribution, which is within 1% at the levels used. The exact quantile of
/// `statrs` takes the system's logarithm, whose last bits differ between platforms.
fn normal_quantile(level: f64) -> f64 {
    4.91 * (libm::pow(level, 0.14) - libm::pow(1.0 - level, 0.14))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_service_has_its_exact_mean_and_nearly_its_variance() {
        for service in [Service::Exponential, Service::Lognormal { cv: 0.5 }] {
            let sample = ServiceSample::of(service).unwrap();
            let moment = |power| {
                let rounds = (0..ROUNDS).map(|round| sample.get(round, 5, 2).powi(power));
                rounds.sum::<f64>() / ROUNDS as f64
            };
            assert!((moment(1) - 1.0).abs() < 1e-12);
            assert!((moment(2) / service.second_moment() - 1.0).abs() < 0.06, "{}", moment(2));
        }
    }
}
