//! What the headings of a trace's columns say about their units.

use crate::import::decimal::is_number;
use crate::import::timestamp::DAY;
use crate::import::wording::{MOST_WORDS, is_in, words};
use crate::input::quantity::Dimension;
use crate::input::quantity::plain;
use crate::model::{Rate, Seconds};

// Lists of words, set apart by spaces.
const TIME: &str = "time timestamp datetime date t ts elapsed epoch offset start second seconds \
    sec minute minutes hour hours day week month year ms zeit datum";
/// Under these, a bare number is in seconds as a matter of course.
const ELAPSED: &str = "time timestamp t ts elapsed offset start at from since sim simulation zeit";
const RATE: &str = "rate throughput rps qps tps eps hz lambda frequency";
const COUNT: &str = "count counts requests messages msgs events arrivals tuples hits n";
/// These leave the unit as it is.
const NEUTRAL: &str = "request req reqs message msg event arrival tuple input source load value \
    number num of in mean avg average";

/// The seconds in a unit of time.
fn span(word: &str) -> Option<f64> {
    match word {
        "millis" | "milli" => Some(1e-3),
        "micros" | "micro" => Some(1e-6),
        "nanos" | "nano" => Some(1e-9),
        "ss" => Some(1.0),
        "week" | "weeks" | "wk" => Some(7.0 * DAY),
        _ => Dimension::Time.scale(word).ok(),
    }
}

pub fn names_time(heading: &str) -> bool {
    let words = words(heading);
    !words.contains(&"per".into()) && words.iter().any(|word| is_in(TIME, word))
}

/// What a heading says about the bare numbers in a column of times.
#[derive(Clone, Copy, PartialEq)]
pub enum TimeHeading {
    /// The seconds in a 1.
    Unit(f64),
    /// A word of no one length, with the reason and a `time_unit` that may be meant.
    Open(&'static str, &'static str),
    Date,
    /// It only says that they are times, or there is no heading.
    Plain,
    Unknown,
}

pub fn of_times(heading: &str) -> TimeHeading {
    let words = words(heading);
    let is_pattern = words.iter().any(|word| is_in("y yy yyyy", word));
    let named = |word: &str| match word {
        "d" | "m" if is_pattern => None,
        "m" => Some(TimeHeading::Open("`m` could be minutes, milliseconds or months", "min")),
        "month" | "months" => Some(TimeHeading::Open("months differ in length", "30 d")),
        "year" | "years" => Some(TimeHeading::Open("years differ in length", "365 d")),
        _ => span(word).map(TimeHeading::Unit),
    };
    // In `hour_of_day` and `time_of_day`, the day is what the count starts over with.
    let mut unit = None;
    for (at, word) in words.iter().enumerate() {
        let after = |list| {
            words[..at].iter().rfind(|word| *word != "the").is_some_and(|word| is_in(list, word))
        };
        let is_cycle = (after("of") && is_in("day week month year", word))
            || (unit.is_some() && after("of in since"));
        unit = named(word).filter(|_| !is_cycle).or(unit);
    }
    unit.unwrap_or(match words.iter().any(|word| is_in("date datetime datum", word)) {
        true => TimeHeading::Date,
        false if words.iter().all(|word| is_in(ELAPSED, word)) => TimeHeading::Plain,
        false => TimeHeading::Unknown,
    })
}

/// The seconds in a 1 under `hour`, `minute_of_hour` and the like, which may be part of a time.
pub fn clock_field(heading: &str) -> Option<f64> {
    let words = words(heading);
    let (first, rest) = words.split_first()?;
    let is_field = is_in("hour hr minute min second sec", first);
    span(first).filter(|_| is_field && rest.first().is_none_or(|word| word == "of"))
}

#[derive(Clone, Copy)]
pub enum ValueUnit {
    /// A count, with the messages in the row's interval that 1 stands for.
    Count(f64),
    /// A rate, with the messages per second that 1 stands for.
    Rate(f64),
}

impl ValueUnit {
    pub fn times(self, factor: f64) -> Self {
        match self {
            Self::Count(scale) => Self::Count(scale * factor),
            Self::Rate(scale) => Self::Rate(scale * factor),
        }
    }

    pub fn describe(self) -> String {
        match self {
            Self::Count(1.0) => "the count of messages in each row's interval".into(),
            Self::Count(scale) => format!("a count in units of {} messages", plain(scale)),
            Self::Rate(1.0) => "messages per second".into(),
            Self::Rate(scale) if scale < 1.0 => format!("messages per {}", Seconds(1.0 / scale)),
            Self::Rate(scale) => format!("a rate in units of {}", Rate(scale)),
        }
    }
}

/// What a heading says about a column of values.
pub struct ValueHeading {
    pub unit: Option<ValueUnit>,
    /// The multiple, as in `requests (thousands)`.
    pub factor: f64,
    /// A word that was not understood, and may change the unit.
    pub doubt: Option<String>,
    /// It measures bits or bytes, not messages.
    pub is_data: bool,
}

pub fn of_values(heading: &str) -> ValueHeading {
    // Prometheus's labels, in braces, only say which series this is.
    let heading = heading.split('{').next().unwrap_or_default();
    let bracketed = heading.find(['(', '[']).map_or(Vec::new(), |at| words(&heading[at..]));
    let inverted = ["^-1", "^−1", "^(-1)", "⁻¹", "-1"]
        .iter()
        .fold(heading.to_string(), |text, power| text.replace(power, " inverse "));
    let all = words(&inverted);
    let all: Vec<&str> = all.iter().map(String::as_str).collect();
    let (mut per, mut implied, mut factor, mut unknown) = (None, None, 1.0, Vec::new());
    let mut rest = &all[..];
    while let [word, ..] = *rest {
        if let Some((seconds, length)) = period(rest).filter(|_| per.is_none()) {
            (per, rest) = (Some(seconds), &rest[length..]);
            continue;
        }
        let unprefixed = word.strip_prefix('k').filter(|rest| is_noun(rest));
        match unprefixed.unwrap_or(word) {
            "rpm" => per = Some(60.0),
            "k" | "thousand" | "thousands" => factor *= 1e3,
            "million" | "millions" => factor *= 1e6,
            word if is_in(RATE, word) => implied = Some(ValueUnit::Rate(1.0)),
            word if is_in(COUNT, word) => implied = implied.or(Some(ValueUnit::Count(1.0))),
            word if is_in(NEUTRAL, word) => {}
            "1" if rest.get(1) == Some(&"per") => {}
            word => unknown.push(word),
        }
        factor *= if unprefixed.is_some() { 1e3 } else { 1.0 };
        rest = &rest[1..];
    }
    // Beside a period, as in `orders/min`, a plain word only says what the messages are.
    let matters = |word: &&str| {
        per.is_none()
            || word.len() == 1
            || *word == "per"
            || !word.chars().all(char::is_alphabetic)
            || word.strip_prefix(['m', 'g']).is_some_and(is_noun)
            || bracketed.iter().any(|inner| inner == word)
    };
    ValueHeading {
        unit: per.map(|seconds| ValueUnit::Rate(1.0 / seconds)).or(implied),
        factor: f64::min(factor, 1e18),
        doubt: unknown.into_iter().find(matters).map(String::from),
        is_data: names_data(heading),
    }
}

/// A word that a multiple may be joined to, as in `kmsg` and `kHz`.
fn is_noun(word: &str) -> bool {
    is_in("msg msgs req reqs requests events tuples rps qps tps eps hz", word)
}

/// The seconds in the period that `words` open with, and how many words name it.
fn period(words: &[&str]) -> Option<(f64, usize)> {
    let parsed = |text: &str| Dimension::Time.parse(text).ok();
    let found = match *words {
        ["per", number, unit, ..] if is_number(number) => (parsed(&format!("{number} {unit}"))?, 3),
        ["per", unit, ..] => (span(unit).or_else(|| parsed(unit))?, 2),
        [unit, "inverse", ..] => (span(unit)?, 2),
        ["minutely", ..] => (60.0, 1),
        ["hourly", ..] => (3600.0, 1),
        ["daily", ..] => (DAY, 1),
        ["weekly", ..] => (7.0 * DAY, 1),
        _ => return None,
    };
    (found.0 >= 1e-9).then_some(found)
}

fn names_data(heading: &str) -> bool {
    let is_unit = |word: &str| {
        // A lone `B` is as often the name of a site.
        let upper = word.to_uppercase();
        (word.len() > 1 && Dimension::Size.scale(&upper).is_ok())
            || Dimension::Bandwidth.scale(&word.to_lowercase()).is_ok()
    };
    let mut whole = heading.split(|c: char| !c.is_alphanumeric());
    heading.contains("(B/") || whole.any(is_unit) || words(heading).iter().any(|word| is_unit(word))
}

/// The bits per second in a 1 under a heading such as `uplink (Mbit/s)`, `rx_kbps` or `bytesPerSec`.
pub fn of_bandwidths(heading: &str) -> Option<f64> {
    let spaced = heading.split('{').next().unwrap_or_default().replace('/', " per ");
    // The case of letters tells bits from bytes, so it stays.
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<&str> = words.flat_map(humps).take(MOST_WORDS).collect();
    let scale = |unit: &str| Dimension::Bandwidth.scale(unit).ok();
    let (at, scale) = (0..words.len()).rev().find_map(|at| {
        let over_time = match words[at..] {
            [data, per, time, ..] if per.eq_ignore_ascii_case("per") => format!("{data}/{time}"),
            [data, time, ..] if span(time) == Some(1.0) => format!("{data}/s"),
            _ => String::new(),
        };
        Some((at, scale(&over_time).or_else(|| scale(words[at]))?))
    })?;
    // As in `100 kbps` and `kilo bits/s`.
    let is_factor = |word: &str| {
        is_number(word.trim_start_matches('x'))
            || is_in(
                "k m g kilo mega giga thousand thousands million millions",
                &word.to_lowercase(),
            )
    };
    (!words[..at].last().is_some_and(|word| is_factor(word))).then_some(scale)
}

/// The prefix of a unit such as `KBPS` or `mb/s`, whose case does not tell bits from bytes.
pub fn bits_or_bytes(heading: &str) -> Option<&'static str> {
    let spelt = heading.replace("b/s", "BPS");
    spelt.split(|c: char| !c.is_alphanumeric()).find_map(|word| match word.strip_suffix("BPS")? {
        "" => Some(""),
        "k" | "K" => Some("k"),
        "m" | "M" => Some("M"),
        "g" | "G" => Some("G"),
        _ => None,
    })
}

/// The words of `bytesPerSec`. A `B` stays with the letter before it where that may be a prefix.
fn humps(word: &str) -> Vec<&str> {
    let starts = word.char_indices().filter(|&(at, c)| {
        let is_prefixed = c == 'B' && word[..at].ends_with(['k', 'm', 'g', 'i', 'o', 'a']);
        c.is_uppercase() && word[..at].ends_with(char::is_lowercase) && !is_prefixed
    });
    let cuts = Vec::from_iter([0].into_iter().chain(starts.map(|(at, _)| at)).chain([word.len()]));
    cuts.windows(2).map(|ends| &word[ends[0]..ends[1]]).collect()
}

pub fn names_bandwidth(heading: &str) -> bool {
    of_bandwidths(heading).is_some()
        || bits_or_bytes(heading).is_some()
        || words(heading).iter().any(|word| is_in("bandwidth bw bitrate throughput", word))
}
