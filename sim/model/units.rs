//! Typed quantities. Each wraps a number in its SI unit and prints with a fitting prefix.

use std::fmt;
use std::ops::{Add, Mul, Sub};

macro_rules! quantity {
    ($(#[$doc:meta])* $name:ident, $scales:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
        pub struct $name(pub f64);

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }

        impl Mul<f64> for $name {
            type Output = Self;
            fn mul(self, factor: f64) -> Self {
                Self(self.0 * factor)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&with_prefix(self.0, $scales))
            }
        }
    };
}

quantity!(
    /// A span of time in seconds.
    Seconds,
    &[(1e-9, " ns"), (1e-6, " µs"), (1e-3, " ms"), (1.0, " s")]
);
quantity!(
    /// A size in bytes.
    Bytes,
    &[(1.0, " B"), (1e3, " kB"), (1e6, " MB"), (1e9, " GB"), (1e12, " TB")]
);
quantity!(
    /// Messages per second.
    Rate,
    &[(1.0, "/s")]
);
quantity!(
    /// Bits per second.
    Bandwidth,
    &[(1.0, " bps"), (1e3, " kbps"), (1e6, " Mbps"), (1e9, " Gbps"), (1e12, " Tbps")]
);
quantity!(
    /// Instructions per second on one core.
    CpuSpeed,
    &[(1e6, " MIPS")]
);
quantity!(
    /// Power in watts.
    Watts,
    &[(1e-3, " mW"), (1.0, " W"), (1e3, " kW")]
);
quantity!(
    /// Joules per byte carried.
    EnergyPerByte,
    &[(1e-9, " nJ/B"), (1e-6, " µJ/B"), (1.0, " J/B")]
);
quantity!(
    /// A distance on the ground.
    Metres,
    &[(1.0, " m"), (1e3, " km")]
);
quantity!(
    /// Metres per second.
    Velocity,
    &[(1.0, " m/s")]
);

/// Three significant digits under the largest prefix that leaves a whole part.
fn with_prefix(value: f64, scales: &[(f64, &str)]) -> String {
    let fits = |scale: f64| value.abs() >= scale * 0.9995 || (value == 0.0 && scale <= 1.0);
    let (scale, unit) = *scales.iter().rfind(|(s, _)| fits(*s)).unwrap_or(&scales[0]);
    let scaled = value / scale;
    if scaled != 0.0 && !(1e-3..1e9).contains(&scaled.abs()) {
        return format!("{scaled:.2e}{unit}");
    }
    let limits = [100.0, 10.0, 1.0, 0.1, 0.01];
    let decimals = limits.iter().filter(|&&l| scaled.abs() < l).count();
    let digits = format!("{scaled:.decimals$}");
    match decimals {
        0 => format!("{digits}{unit}"),
        _ => format!("{}{unit}", digits.trim_end_matches('0').trim_end_matches('.')),
    }
}

impl Rate {
    /// The highest that a scenario may name: a message at every tick of the clock.
    pub(crate) const LIMIT: Self = Self(Time::PER_SECOND);
}

impl Bandwidth {
    /// The highest that a scenario may name.
    pub(crate) const LIMIT: Self = Self(1e21);

    /// The time that `size` takes to get onto the wire.
    pub(crate) fn transfer(self, size: Bytes) -> Seconds {
        Seconds(8.0 * size.0 / self.0)
    }
}

/// Simulated time in whole picoseconds, so that order and sums are exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub u64);

impl Time {
    pub const ZERO: Self = Self(0);
    /// The shortest span: no service takes less, which keeps causes before effects.
    pub const TICK: Self = Self(1);
    pub const NEVER: Self = Self(u64::MAX);
    pub const PER_SECOND: f64 = 1e12;
    /// The longest span that a scenario may name. Four of them still fit the clock.
    pub const LIMIT: Seconds = Seconds(50.0 * 86_400.0);

    pub fn seconds(self) -> Seconds {
        Seconds(self.0 as f64 / Self::PER_SECOND)
    }
}

impl From<Seconds> for Time {
    /// Rounds to the nearest picosecond; what the clock cannot hold is `NEVER`.
    fn from(span: Seconds) -> Self {
        Self((span.0 * Self::PER_SECOND).round() as u64)
    }
}

impl Add for Time {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Time {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_print_three_digits_under_a_fitting_prefix() {
        assert_eq!(Seconds(0.045).to_string(), "45 ms");
        assert_eq!(Seconds(0.99999).to_string(), "1 s");
        assert_eq!(Seconds(0.0).to_string(), "0 s");
        assert_eq!(Seconds(1200.0).to_string(), "1200 s");
        assert_eq!(Bandwidth(142.26e6).to_string(), "142 Mbps");
        assert_eq!(Bytes(20_000.0).to_string(), "20 kB");
        assert_eq!(Rate(0.01234).to_string(), "0.0123/s");
        assert_eq!(CpuSpeed(4.744e6).to_string(), "4.74 MIPS");
    }

    #[test]
    fn time_rounds_and_saturates() {
        assert_eq!(Time::from(Seconds(0.001)), Time(1_000_000_000));
        assert_eq!(Time::from(Seconds(f64::INFINITY)), Time::NEVER);
        assert_eq!(Time::NEVER + Time::TICK, Time::NEVER);
    }
}
