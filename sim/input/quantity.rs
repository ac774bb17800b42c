//! Numbers with units, as people type them. What could mean two things is refused.

use super::Diagnostic;
use crate::model::{
    Bandwidth, Bytes, CpuSpeed, EnergyPerByte, Metres, Rate, Seconds, Velocity, Watts,
};

/// What a quantity measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Time,
    Size,
    Rate,
    Bandwidth,
    Speed,
    Power,
    EnergyPerByte,
    /// On paper, held in points.
    Length,
    /// On the ground.
    Distance,
    Velocity,
}

impl Dimension {
    pub const ALL: [Self; 10] = [
        Self::Time,
        Self::Size,
        Self::Rate,
        Self::Bandwidth,
        Self::Speed,
        Self::Power,
        Self::EnergyPerByte,
        Self::Length,
        Self::Distance,
        Self::Velocity,
    ];

    /// Its name in a sentence, the unit that it is held in, and the usual units.
    fn facts(self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            Self::Time => ("time", "s", &["s", "ms", "us", "ns", "min", "h", "d"]),
            Self::Size => ("size", "B", &["B", "kB", "MB", "GB", "TB", "KiB", "MiB", "GiB"]),
            Self::Rate => ("rate", "/s", &["/s", "/min", "/h", "Hz", "kHz"]),
            Self::Bandwidth => ("bandwidth", "bit/s", &["Mbps", "Gbps", "kbps", "Mbit/s", "MB/s"]),
            Self::Speed => ("CPU speed", "IPS", &["MIPS", "GIPS", "kIPS", "IPS"]),
            Self::Power => ("power", "W", &["W", "mW", "kW"]),
            Self::EnergyPerByte => ("energy per byte", "J/B", &["nJ/B", "uJ/B", "J/B", "nJ/bit"]),
            Self::Length => ("length", "pt", &["mm", "cm", "in", "pt"]),
            Self::Distance => ("distance", "m", &["m", "km", "ft", "mi"]),
            Self::Velocity => ("speed", "m/s", &["m/s", "km/h", "mph"]),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    /// The unit that values are held in: `s`, `B`, `/s`, `bit/s`, `IPS`, `W`, `J/B`, `pt`, `m` or `m/s`.
    pub fn unit(self) -> &'static str {
        self.facts().1
    }

    pub fn usual_units(self) -> &'static [&'static str] {
        self.facts().2
    }

    /// A held value for a person to read.
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Time if (2.0 * 86_400.0..1e12).contains(&value) => {
                format!("{} days", (value / 8640.0).round() / 10.0)
            }
            Self::Time => Seconds(value).to_string(),
            Self::Size => Bytes(value).to_string(),
            Self::Rate => Rate(value).to_string(),
            Self::Bandwidth => Bandwidth(value).to_string(),
            Self::Speed => CpuSpeed(value).to_string(),
            Self::Power => Watts(value).to_string(),
            Self::EnergyPerByte => EnergyPerByte(value).to_string(),
            Self::Length => format!("{value:.0} pt"),
            Self::Distance => Metres(value).to_string(),
            Self::Velocity => Velocity(value).to_string(),
        }
    }

    /// The error for a number that has no unit, with the fix.
    pub fn missing_unit(self, number: &str) -> Diagnostic {
        let with = |unit: &str| format!("\"{}\"", join(number, unit));
        let units = self.usual_units();
        Diagnostic::new(format!("`{number}` needs a unit of {}", self.name())).help(format!(
            "write it in quotes, such as {} or {}",
            with(units[0]),
            with(units[1])
        ))
    }

    /// The value of `text` in [`Self::unit`]. It is finite, and may be negative.
    pub fn parse(self, text: &str) -> Result<f64, Diagnostic> {
        let text = text.trim();
        let (digits, unit) = split(text);
        if !digits.contains(|c: char| c.is_ascii_digit()) {
            let example = join("10", self.usual_units()[0]);
            return Err(Diagnostic::new(format!("`{text}` does not start with a number"))
                .help(format!("write the {} as in \"{example}\"", self.name())));
        }
        let value = number(digits)?;
        if unit.is_empty() {
            return Err(self.missing_unit(digits));
        }
        let scale = self.scale(unit)?;
        finite(tidy(value * scale), text)
    }

    /// How many of [`Self::unit`] one `unit` is.
    pub fn scale(self, unit: &str) -> Result<f64, Diagnostic> {
        self.known_scale(unit)?.ok_or_else(|| {
            let other = Self::ALL.iter().find(|d| matches!(d.known_scale(unit), Ok(Some(_))));
            let error = Diagnostic::new(match other {
                Some(other) => {
                    format!("`{unit}` is a unit of {}, not of {}", other.name(), self.name())
                }
                None => format!("`{unit}` is not a unit of {}", self.name()),
            });
            error.help(format!("the units are {}", self.usual_units().join(", ")))
        })
    }

    fn known_scale(self, unit: &str) -> Result<Option<f64>, Diagnostic> {
        let words = unit.split_whitespace();
        let unit: String =
            words.map(|w| if w.eq_ignore_ascii_case("per") { "/" } else { w }).collect();
        let lower = unit.to_lowercase().replace(['µ', 'μ'], "u");
        let per_time = |under: &str| time(&under.to_lowercase());
        Ok(match self {
            Self::Time => time(&lower),
            Self::Size => data(&unit, None)?,
            Self::Rate => match unit.split_once('/') {
                Some((what, under)) => match time(&under.to_lowercase().replace(['µ', 'μ'], "u"))
                {
                    Some(span) => count(what, under)?.map(|count| count / span),
                    None => None,
                },
                None if unit == "MHz" => Some(1e6),
                None if unit == "mHz" => Some(1e-3),
                None => lookup(&lower, &[("hz hertz fps", 1.0), ("khz", 1e3)]),
            },
            Self::Bandwidth => match unit.split_once('/') {
                Some((amount, under)) => match per_time(under) {
                    Some(span) => data(amount, Some("/s"))?.map(|bytes| 8.0 * bytes / span),
                    None => None,
                },
                // `mbps` is how people type `Mbps`; `MBPS` could be either that or `MBps`.
                None if lower.ends_with("bps") => match unit.strip_suffix("Bps") {
                    Some(before) => prefix(before).map(|scale| 8.0 * scale),
                    None if unit.ends_with("BPS") => match prefix(&lower[..lower.len() - 3]) {
                        Some(_) => {
                            return Err(bits_or_bytes(&unit, &lower[..lower.len() - 3], "/s"));
                        }
                        None => None,
                    },
                    None => prefix(&lower[..lower.len() - 3]),
                },
                None => None,
            },
            Self::Speed => lower.strip_suffix("ips").and_then(prefix),
            Self::Power if unit == "MW" => Some(1e6),
            Self::Power => lookup(&lower, &[("w watt watts", 1.0), ("mw", 1e-3), ("kw", 1e3)]),
            Self::EnergyPerByte => match (lower.split_once('/'), unit.split_once('/')) {
                (Some((above, _)), Some((_, under))) => match lookup(above, ENERGY) {
                    Some(joules) => data(under, None)?.map(|bytes| joules / bytes),
                    None => None,
                },
                _ => None,
            },
            Self::Length => lookup(&lower, LENGTH),
            Self::Distance => lookup(&lower, DISTANCE),
            Self::Velocity => match lower.split_once('/') {
                Some((way, under)) => lookup(way, DISTANCE).zip(time(under)).map(|(m, s)| m / s),
                None => lookup(&lower, &[("kph kmh", 1.0 / 3.6), ("mph", MILE / 3600.0)]),
            },
        })
    }
}

/// Spellings, set apart by spaces, and what each is worth.
type Units = [(&'static str, f64)];

const ENERGY: &Units = &[
    ("pj", 1e-12),
    ("nj", 1e-9),
    ("uj", 1e-6),
    ("mj", 1e-3),
    ("j", 1.0),
    ("kj", 1e3),
    ("wh", 3.6e3),
    ("kwh", 3.6e6),
];
const LENGTH: &Units =
    &[("pt", 1.0), ("in inch inches", 72.0), ("mm", 72.0 / 25.4), ("cm", 72.0 / 2.54)];
const MILE: f64 = 1609.344;
const DISTANCE: &Units = &[
    ("m metre metres meter meters", 1.0),
    ("km kilometre kilometres kilometer kilometers", 1e3),
    ("ft foot feet", 0.3048),
    ("mi mile miles", MILE),
];

fn lookup(unit: &str, units: &Units) -> Option<f64> {
    units.iter().find(|(names, _)| names.split(' ').any(|name| name == unit)).map(|unit| unit.1)
}

fn time(unit: &str) -> Option<f64> {
    const TIME: &Units = &[
        ("s sec secs second seconds", 1.0),
        ("ms msec msecs millisecond milliseconds", 1e-3),
        ("us usec usecs microsecond microseconds", 1e-6),
        ("ns nsec nanosecond nanoseconds", 1e-9),
        ("min mins minute minutes", 60.0),
        ("h hr hrs hour hours", 3600.0),
        ("d day days", 86_400.0),
    ];
    lookup(unit, TIME)
}

/// What stands above the stroke of a rate: a prefix, a noun, both or neither.
fn count(what: &str, under: &str) -> Result<Option<f64>, Diagnostic> {
    const NOUNS: [&str; 6] = ["msg", "message", "event", "tuple", "req", "request"];
    const MULTIPLES: &Units = &[("", 1.0), ("k thousand", 1e3), ("million", 1e6)];
    let lower = what.to_ascii_lowercase();
    let singular = lower.strip_suffix('s').unwrap_or(&lower);
    let before = NOUNS.iter().find_map(|noun| singular.strip_suffix(noun)).unwrap_or(&lower);
    Ok(match what.split_at(before.len()) {
        ("M", _) => Some(1e6),
        ("G", _) => Some(1e9),
        // Without a noun it is a metre.
        ("m", noun) if !noun.is_empty() => {
            let message =
                format!("`m {noun}/{under}` is ambiguous: `m` could mean milli or million");
            return Err(Diagnostic::new(message).help(format!(
                "write `M {noun}/{under}` for millions, or the number without a prefix"
            )));
        }
        _ => lookup(before, MULTIPLES),
    })
}

fn prefix(prefix: &str) -> Option<f64> {
    const PREFIXES: &Units = &[
        ("", 1.0),
        ("k kilo", 1e3),
        ("m mega", 1e6),
        ("g giga", 1e9),
        ("t tera", 1e12),
        ("ki kibi", 1024.0),
        ("mi mebi", 1_048_576.0),
        ("gi gibi", 1_073_741_824.0),
        ("ti tebi", 1_099_511_627_776.0),
    ];
    lookup(&prefix.to_lowercase(), PREFIXES)
}

/// The bytes in one `unit`. Before `per`, a stroke and a time, `Mb` is the usual megabit; alone it
/// is as often a slip for `MB`.
fn data(unit: &str, per: Option<&str>) -> Result<Option<f64>, Diagnostic> {
    let lower = unit.to_lowercase();
    for (word, bytes) in [("byte", 1.0), ("bytes", 1.0), ("bit", 0.125), ("bits", 0.125)] {
        if let Some(before) = lower.strip_suffix(word) {
            return Ok(prefix(before).map(|scale| scale * bytes));
        }
    }
    let Some(before) = unit.strip_suffix(['b', 'B']) else { return Ok(None) };
    let Some(scale) = prefix(before) else { return Ok(None) };
    if unit.ends_with('B') || (unit == lower && before.ends_with('i')) {
        Ok(Some(scale))
    } else if per.is_some() && unit != lower {
        Ok(Some(scale / 8.0))
    } else {
        let per = per.unwrap_or("");
        Err(bits_or_bytes(&format!("{unit}{per}"), before, per))
    }
}

fn bits_or_bytes(unit: &str, prefix: &str, per: &str) -> Diagnostic {
    let prefix = match prefix.to_uppercase().as_str() {
        "K" => "k".into(),
        upper => upper.replace('I', "i"),
    };
    Diagnostic::new(format!("`{unit}` is ambiguous: it could mean bits or bytes"))
        .help(format!("write `{prefix}B{per}` for bytes, or `{prefix}bit{per}` for bits"))
}

/// `10 ms`, but `10/s`.
pub fn join(number: &str, unit: &str) -> String {
    let gap = if unit.starts_with('/') { "" } else { " " };
    format!("{number}{gap}{unit}")
}

/// The number that opens `text`, and the rest.
fn split(text: &str) -> (&str, &str) {
    let exponent = |rest: &str| {
        rest.strip_prefix(['-', '+']).unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit())
    };
    let in_number = |at: usize, c: char| match c {
        'e' | 'E' => exponent(&text[at + 1..]),
        _ => c.is_ascii_digit() || c.is_whitespace() || "+-−.,_'’".contains(c),
    };
    let end = text.char_indices().find(|&(at, c)| !in_number(at, c)).map_or(text.len(), |c| c.0);
    (text[..end].trim(), text[end..].trim())
}

/// Reads a finite number with a decimal point or comma, and with thousands set apart or not.
pub fn number(text: &str) -> Result<f64, Diagnostic> {
    let text = text.trim();
    if let Ok(value) = text.parse() {
        return finite(value, text);
    }
    let unreadable = || Diagnostic::new(format!("`{text}` is not a number"));
    let plain = text.replace('−', "-");
    let (sign, unsigned) = plain.split_at(usize::from(plain.starts_with(['-', '+'])));
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let point = match mantissa.rfind([',', '.']) {
        // A mark that comes twice sets thousands apart.
        Some(at) if mantissa[..at].contains(&mantissa[at..=at]) => None,
        Some(at) if mantissa[at..].starts_with(',') => {
            let (before, after) = (&mantissa[..at], &mantissa[at + 1..]);
            let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
            let leads = (1..=3).contains(&before.len()) && !before.starts_with('0');
            match leads && after.len() == 3 && digits(before) && digits(after) {
                true if after == "000" => None,
                true => {
                    return Err(Diagnostic::new(format!(
                        "`{text}` is ambiguous: the comma could set thousands apart or start decimals"
                    ))
                    .help(format!("write {sign}{before}{after} or {sign}{before}.{after}")));
                }
                false => Some(at),
            }
        }
        other => other,
    };
    let (whole, decimals) =
        point.map_or((mantissa, ""), |at| (&mantissa[..at], &mantissa[at + 1..]));
    let groups: Vec<_> = whole.split(|c: char| c.is_whitespace() || ",._'’".contains(c)).collect();
    let grouped = (1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|g| g.len() == 3);
    if groups.len() > 1 && !grouped {
        return Err(unreadable());
    }
    let clean = format!("{sign}{}.{decimals}{exponent}", groups.concat());
    finite(clean.parse().map_err(|_| unreadable())?, text)
}

fn finite(value: f64, text: &str) -> Result<f64, Diagnostic> {
    match value.is_finite() {
        true => Ok(value + 0.0), // The sum turns -0 into 0.
        false => Err(Diagnostic::new(format!("`{text}` is not a finite number"))),
    }
}

/// Rounds to 15 digits, so that `0.07 s` and `70 ms` are the same number.
pub fn tidy(value: f64) -> f64 {
    format!("{value:.14e}").parse().unwrap_or(value)
}

/// A number as TOML has it, without the noise of a conversion between units.
pub fn plain(value: f64) -> String {
    let value = tidy(value);
    if value == 0.0 || (1e-6..1e15).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// A quantity with all its digits, in the unit that a person would write it in.
pub fn exact(dimension: Dimension, value: f64) -> String {
    let units: &[(f64, &str)] = match dimension {
        Dimension::Time => &[(1e-3, "ms")],
        Dimension::Speed => &[(1e6, "MIPS")],
        Dimension::Size => &[(1.0, "B"), (1e3, "kB"), (1e6, "MB"), (1e9, "GB"), (1e12, "TB")],
        Dimension::Bandwidth => {
            &[(1.0, "bps"), (1e3, "kbps"), (1e6, "Mbps"), (1e9, "Gbps"), (1e12, "Tbps")]
        }
        _ => &[(1.0, dimension.unit())],
    };
    let (scale, unit) = units.iter().rfind(|(scale, _)| value >= *scale).unwrap_or(&units[0]);
    join(&plain(value / scale), unit)
}

#[cfg(test)]
mod tests {
    use super::Dimension::*;

    #[test]
    fn spellings_give_the_same_value() {
        for (dimension, value, spellings) in [
            (Time, 0.07, "70 ms|70ms| 70  MS |0.07 s|0,07 sec|7e4 µs|70 000 us|70\u{a0}ms"),
            (Time, 5400.0, "1.5 h|90 min|5,400.0 s|5.400,0 s|5_400 Seconds"),
            (Rate, 1000.0, "1,000/s|1000 / s|1 kHz|1000 HZ|60,000/min|1k/s|1000 msg per second"),
            (Rate, 5e3, "5k msg/s|5 k msgs/s|5K req/s|5 KREQ/S|5k requests per sec|5 thousand/s"),
            (Rate, 2e4, "1.2M events/min|1.2 M/min|1.2 million Messages per minute|0.02 msg/µs"),
            (Rate, 1e3, "3.6M MSG/H|0.0036G tuples/h|1000 MSGS/S"),
            (Size, 2e6, "2 MB|2mB|2000 KB|2,000,000 B|16 Mbit|2 megabytes"),
            (Size, 2048.0, "2 KiB|2 kib|2 KIB"),
            (Bandwidth, 8e6, "8 Mbps|8 mbps|8 Mb/s|8 Mbit/s|1 MB/s|1 MBps|8000 kbps|8 MBIT/S"),
            (Speed, 4.744e6, "4.744 MIPS|4744 kips|4,7440 mips"),
            (Power, 0.5, "0.5 W|500 mW"),
            (EnergyPerByte, 8e-9, "8 nJ/B|1 nJ/bit|8 J/GB"),
            (Length, 72.0, "1 in|25.4 mm"),
        ] {
            for text in spellings.split('|') {
                assert_eq!(dimension.parse(text), Ok(value), "{text}");
            }
            assert_eq!(dimension.scale(dimension.unit()), Ok(1.0));
        }
    }

    #[test]
    fn a_prefix_scales_a_unit_that_has_a_noun() {
        assert_eq!(Rate.scale("K req/s"), Ok(1e3));
        assert_eq!(Rate.parse("1.20K req/s"), Ok(1200.0));
    }

    #[test]
    fn what_is_open_or_wrong_is_refused_with_the_fix() {
        for (dimension, text, words) in [
            (Size, "50 mb", "`MB` for bytes, or `Mbit` for bits"),
            (Size, "50 Mb", "ambiguous"),
            (Bandwidth, "50 mb/s", "`MB/s` for bytes"),
            (Bandwidth, "50 MBPS", "ambiguous"),
            (Speed, "4,744 MIPS", "write 4744 or 4.744"),
            (Rate, "200", "\"200/s\""),
            (Rate, "5m msg/s", "write `M msg/s` for millions"),
            (Rate, "5 m/s", "a unit of speed, not of rate"),
            (Rate, "5 MB/s", "a unit of bandwidth, not of rate"),
            (Rate, "5 kk msg/s", "not a unit of rate"),
            (Rate, "5 ks/s", "not a unit of rate"),
            (Rate, "5 é msg/s", "not a unit of rate"),
            (Time, "5 MB", "a unit of size, not of time"),
            (Time, "1 2 s", "not a number"),
            (Time, "1,2,3 s", "not a number"),
            (Time, "NaN s", "does not start with a number"),
            (Time, "1e999 s", "not a finite number"),
        ] {
            let error = dimension.parse(text).unwrap_err().to_string();
            assert!(error.contains(words), "{text}: {error}");
        }
    }
}
