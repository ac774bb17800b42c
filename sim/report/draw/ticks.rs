//! Fits an axis to its data and its length: the range, round ticks and the unit's multiple.

use super::font::{Font, LEADING};
use crate::report::chart::{Axis, Scale, Unit};

/// An axis's direction and length in points.
#[derive(Clone, Copy, Debug)]
pub enum AxisLength {
    Across(f64),
    Up(f64),
}

impl AxisLength {
    /// The space between labels that looks calm.
    fn gap(self) -> f64 {
        if matches!(self, Self::Across(_)) { 11.0 } else { 6.0 }
    }

    /// Whether ticks lie at least `gap` apart, beyond what their labels take up.
    fn holds(self, ticks: &[Tick], gap: f64) -> bool {
        ticks.windows(2).all(|pair| {
            let (length, labels) = match self {
                Self::Across(length) => {
                    (length, pair.iter().map(|tick| Font::Regular.width(&tick.label) / 2.0).sum())
                }
                Self::Up(length) => (length, LEADING),
            };
            (pair[1].share - pair[0].share) * length >= labels + gap
        })
    }

    /// Every nth tick, for the least n at which no labels touch.
    pub fn thin(self, ticks: &[Tick]) -> Vec<Tick> {
        let mut thinned =
            (1..=ticks.len()).map(|n| ticks.iter().step_by(n).cloned().collect::<Vec<_>>());
        let gap = if matches!(self, Self::Across(_)) { 3.0 } else { 0.0 };
        thinned.find(|ticks| self.holds(ticks, gap)).unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Tick {
    /// Its place along the axis, from 0 to 1.
    pub share: f64,
    pub label: String,
}

#[derive(Clone, Debug, Default)]
pub struct FittedAxis {
    low: f64,
    high: f64,
    pub log: bool,
    /// The multiple of the unit that the label names, if it names one.
    multiple: Option<f64>,
    /// With the unit.
    pub label: String,
    pub ticks: Vec<Tick>,
    /// The places of ticks without a label.
    pub minor: Vec<f64>,
}

/// The values that an axis has to show.
#[derive(Clone, Debug, Default)]
pub struct Extent {
    pub values: Vec<f64>,
    /// The ends of intervals, which may widen it only so far.
    pub ends: Vec<f64>,
}

impl Extent {
    pub fn is_log(&self, axis: &Axis) -> bool {
        let mut values: Vec<_> = self.values.iter().copied().filter(|v| v.is_finite()).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let (Some(&least), Some(&most)) = (values.first(), values.last()) else { return false };
        let positive = axis.range.is_none_or(|[low, _]| low > 0.0);
        let crowded =
            least > 0.0 && most >= 25.0 * least && values[(values.len() - 1) / 2] < 0.2 * most;
        positive && most > 0.0 && (axis.scale == Scale::Log || axis.scale == Scale::Auto && crowded)
    }

    fn bounds(&self, log: bool) -> [f64; 2] {
        let usable = |value: &&f64| value.abs() < 1e100 && (!log || **value > 1e-100);
        let widen = |[low, high]: [f64; 2], &value: &f64| [low.min(value), high.max(value)];
        let [low, high] = self.values.iter().filter(usable).fold([f64::MAX, f64::MIN], widen);
        if low > high {
            return if log { [1.0, 10.0] } else { [0.0, 1.0] };
        }
        let [lower, higher] = self.ends.iter().filter(usable).fold([low, high], widen);
        [lower.max(low - low.abs() / 2.0), higher.min(high + high.abs())]
    }
}

/// 1, 2, 5, 10, 20 … for steps 0, 1, 2, 3, 4 …
fn round_number(step: i32) -> f64 {
    [1.0, 2.0, 5.0][step.rem_euclid(3) as usize] * libm::exp10(step.div_euclid(3).into())
}

/// The step of the largest round number that does not exceed `value`.
fn round_step(value: f64) -> i32 {
    let first = 3 * libm::log10(value).floor() as i32;
    (first..=first + 3).rfind(|&step| round_number(step) <= value * (1.0 + SLACK)).unwrap_or(first)
}

/// Absorbs rounding errors at the ends of a range.
const SLACK: f64 = 1e-9;

fn power(exponent: i32) -> String {
    let raise =
        |c: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(c.to_digit(10).unwrap_or(10) as usize).unwrap_or('⁻');
    format!("10{}", exponent.to_string().chars().map(raise).collect::<String>())
}

/// A number to so many significant digits, without trailing zeros.
pub fn digits(value: f64, significant: usize) -> String {
    let rounded = format!("{value:.*e}", significant - 1);
    let parts =
        rounded.split_once('e').and_then(|(m, e)| Some((m.parse::<f64>().ok()?, e.parse().ok()?)));
    let text = match parts {
        _ if value == 0.0 => "0".into(),
        Some((1.0, exponent @ (..-4 | 6..))) => power(exponent),
        Some((mantissa, exponent @ (..-4 | 6..))) => format!("{mantissa}×{}", power(exponent)),
        _ => rounded.parse().unwrap_or(value).to_string(),
    };
    text.replace('-', "−")
}

/// A value to three digits, with the multiple of its unit that suits it.
pub fn quantity(value: f64, unit: Unit) -> String {
    let (size, symbol) = unit.multiple(value);
    let number = digits(value / size, if unit == Unit::Count { 9 } else { 3 });
    match unit {
        Unit::Plain | Unit::Count => number,
        Unit::Share => number + "%",
        Unit::PerSecond => number + "/s",
        Unit::DollarsPerMonth => format!("${number}/month"),
        _ => format!("{number} {symbol}"),
    }
}

/// The multiple that the label names, if a user wrote one there.
fn named_multiple(axis: &Axis) -> Option<f64> {
    let label = axis.label.trim_end().replace("(us)", "(µs)");
    let named =
        |symbol| label.ends_with(&format!("({symbol})")) || label.ends_with(&format!("[{symbol}]"));
    axis.unit.multiples().iter().find(|(_, symbol)| named(symbol)).map(|&(size, _)| size)
}

/// The multiple for numbers up to `largest`, and the label that names it.
fn labelled(axis: &Axis, largest: f64) -> (f64, String) {
    match (named_multiple(axis), axis.unit.multiple(largest)) {
        (Some(size), _) | (None, (size, "")) => (size, axis.label.clone()),
        (None, (size, symbol)) => (size, format!("{} ({symbol})", axis.label)),
    }
}

impl FittedAxis {
    pub fn new(axis: &Axis, extent: &Extent, room: AxisLength) -> Self {
        let log = extent.is_log(axis);
        let wide = |[low, high]: &[f64; 2]| {
            high - low > (high.abs() * 1e-9).max(1e-100) && high - low < 1e100
        };
        let given = axis.range.filter(wide);
        let [mut low, mut high] = given.unwrap_or_else(|| extent.bounds(log));
        if given.is_none() && !log && axis.scale != Scale::Fitted {
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        if !wide(&[low, high]) {
            let margin = high.abs() * 0.1;
            (low, high) = if margin > 1e-99 { (low - margin, high + margin) } else { (0.0, 1.0) };
        }
        let fitted = Self { low, high, log, ..Self::default() };
        if log && high / low >= 4.0 {
            fitted.with_decades(axis, given.is_some(), room)
        } else {
            fitted.with_steps(axis, given.is_some() || log, room)
        }
    }

    /// One cell for each of the sorted `values`.
    pub fn cells(axis: &Axis, values: &[f64]) -> Self {
        let (size, label) = labelled(axis, values.get(values.len() / 2).copied().unwrap_or(1.0));
        let ticks = values.iter().enumerate().map(|(index, value)| Tick {
            share: (index as f64 + 0.5) / values.len() as f64,
            label: digits(value / size, 4),
        });
        Self { high: 1.0, label, ticks: ticks.collect(), ..Self::default() }
    }

    pub fn range(&self) -> [f64; 2] {
        [self.low, self.high]
    }

    /// A short form of a value, in the unit that the label names.
    pub fn number(&self, value: f64) -> Option<String> {
        let number = value / self.multiple?;
        Some(digits(number, if number.abs() < 100.0 { 2 } else { 3 }))
    }

    /// Where a value lies, from 0 to 1 inside the range. Zero lies far off a logarithmic axis.
    pub fn share(&self, value: f64) -> f64 {
        let spread = |value: f64| if self.log { libm::log(value.max(1e-300)) } else { value };
        ((spread(value) - spread(self.low)) / (spread(self.high) - spread(self.low)))
            .clamp(-1e6, 1e6)
    }

    /// Evenly spaced ticks, as close as still looks calm.
    fn with_steps(self, axis: &Axis, fixed: bool, room: AxisLength) -> Self {
        let (size, label) = labelled(axis, self.high.abs().max(self.low.abs()));
        // Other multiples are powers of ten, in which a round step stays round.
        let base = if axis.unit == Unit::Hours { size } else { 1.0 };
        let with_step = |step: f64| {
            let step = step * base;
            let (first, last) = (self.low / step, self.high / step);
            let (first, last) = match fixed {
                true => ((first - SLACK).ceil(), (last + SLACK).floor()),
                // A range that barely passes a tick does not earn a whole step more.
                false if axis.scale == Scale::Fitted => {
                    ((first - 0.3).ceil(), (last + 0.3).floor())
                }
                false => ((first + SLACK).floor(), (last + 0.55).floor()),
            };
            let mut fitted = Self { label: label.clone(), multiple: Some(size), ..self.clone() };
            if !fixed {
                (fitted.low, fitted.high) =
                    ((first * step).min(self.low), (last * step).max(self.high));
            }
            let values = (first as i64..=last as i64).map(|index| index as f64 * step);
            let ticks =
                values.map(|v| Tick { share: fitted.share(v), label: digits(v / size, 12) });
            fitted.ticks = ticks.collect();
            fitted
        };
        let least = if axis.unit == Unit::Count { 0 } else { i32::MIN };
        let first = (round_step((self.high - self.low) / base / 8.0 * (1.0 - 1e-6)) + 1).max(least);

        let mut best = with_step(round_number(first));
        for step in first + 1..first + 4 {
            let next = with_step(round_number(step));
            if room.holds(&best.ticks, room.gap()) || next.ticks.len() < 2 {
                break;
            }
            best = next;
        }
        best
    }

    fn with_decades(mut self, axis: &Axis, fixed: bool, room: AxisLength) -> Self {
        let up = |value: f64| round_step(value * (1.0 - 1e-6)) + 1;
        if !fixed {
            (self.low, self.high) =
                (round_number(round_step(self.low)), round_number(up(self.high)));
        }
        let steps = up(self.low)..=round_step(self.high);
        let (size, label) = labelled(axis, (self.low * 100.0).min(self.high / 2.0));
        let short = self.low / size >= 0.0099 && self.high / size <= 5001.0;
        // Over many decades each tick has a unit of its own: 100 µs, 10 ms, 1 s.
        let own_units = !short && axis.unit.multiples().len() > 1 && named_multiple(axis).is_none();
        let tick = |step: i32, decades_only: bool| {
            let value = round_number(step);
            let label = match decades_only && !short {
                _ if own_units => quantity(value, axis.unit),
                true => power(libm::log10(value / size).round() as i32),
                false => digits(value / size, 3),
            };
            Tick { share: self.share(value), label }
        };
        let every = |n: i32| {
            let steps = steps.clone().filter(|step| step % n == 0);
            steps.map(|step| tick(step, n > 1)).collect::<Vec<_>>()
        };
        let mut choices = [1, 3, 6, 9, 18]
            .into_iter()
            .filter(|&n| n > 1 || steps.clone().count() <= 8)
            .map(every);
        let ticks = choices.find(|ticks| ticks.len() > 1 && room.holds(ticks, room.gap() * 0.8));
        let ticks = ticks.unwrap_or_else(|| room.thin(&every(1)));
        let decades = steps.start().div_euclid(3) - 1..=steps.end().div_euclid(3);
        let multiples = if decades.clone().count() <= 8 { 1..10 } else { 1..2 };
        let minor = decades
            .flat_map(|d| multiples.clone().map(move |m| f64::from(m) * round_number(3 * d)));
        let minor =
            minor.map(|value| self.share(value)).filter(|share| (0.0..=1.0).contains(share));
        let label = if own_units { axis.label.clone() } else { label };
        Self {
            label,
            ticks,
            minor: minor.collect(),
            multiple: (!own_units).then_some(size),
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis, values: &[f64]) -> (String, String) {
        let extent = Extent { values: values.into(), ends: Vec::new() };
        let fitted = FittedAxis::new(axis, &extent, AxisLength::Across(200.0));
        let labels: Vec<_> = fitted.ticks.iter().map(|tick| tick.label.as_str()).collect();
        (fitted.label.clone(), labels.join(", "))
    }

    #[test]
    fn ticks_are_round_and_carry_their_unit() {
        let latency = Axis::new("Latency", Unit::Seconds);
        let is = |label: &str, ticks: &str| (label.to_string(), ticks.to_string());
        assert_eq!(labels(&latency, &[0.03, 0.093]), is("Latency (ms)", "0, 20, 40, 60, 80, 100"));
        assert_eq!(labels(&latency, &[1e-3, 0.01, 0.9]), is("Latency (ms)", "1, 10, 100, 1000"));
        assert_eq!(
            labels(&latency, &[1e-6, 1e-3, 1.0]),
            is("Latency", "1 µs, 10 µs, 100 µs, 1 ms, 10 ms, 100 ms, 1 s")
        );
        let in_seconds = Axis::new("Delay (s)", Unit::Seconds);
        assert_eq!(labels(&in_seconds, &[0.3]).1, "0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3");
        assert_eq!(labels(&Axis::new("Nodes", Unit::Count), &[1.0, 2.0]), is("Nodes", "0, 1, 2"));
    }

    #[test]
    fn powers_appear_only_where_every_label_is_one() {
        let rate = Axis::new("Rate", Unit::PerSecond).scaled(Scale::Log);
        assert_eq!(labels(&rate, &[500.0, 8000.0]).1, "500, 1000, 2000, 5000, 10000");
        assert_eq!(labels(&rate, &[10.0, 8000.0]).1, "10¹, 10², 10³, 10⁴");
    }
}
