//! One date, time of day, or both.
//!
//! The calendar is jiff's. Its parsers need a known pattern, and a time of day under 24 hours, while
//! a trace has its fields in any order and with any punctuation. So this file finds the fields.

use jiff::civil::{Date, date};
use regex::{Captures, regex};

use super::decimal::is_number;
use super::wording::{is_in, rewritten};

pub const DAY: f64 = 86_400.0;

// Lists of words, set apart by spaces.
const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: &str = "t at of st nd rd th h uhr 年 月 日 m";
/// The abbreviations that have one meaning, each with its hours east of Greenwich.
const ZONES: &str = "z:0 utc:0 gmt:0 wet:0 west:1 bst:1 cet:1 cest:2 eet:2 eest:3 jst:9 \
    est:-5 edt:-4 mst:-7 mdt:-6 pst:-8 pdt:-7";

/// Whether a cell has a date and whether a time of day, if it has either.
pub fn form(cell: &str) -> Option<(bool, bool)> {
    let stamp = Timestamp::parse(cell).filter(|_| !is_number(cell))?;
    Some((stamp.dates.is_some(), stamp.clock.is_some()))
}

pub const DATE: Option<(bool, bool)> = Some((true, false));
pub const TIME_OF_DAY: Option<(bool, bool)> = Some((false, true));

#[derive(Clone, Copy, Default)]
pub struct Timestamp {
    /// Its date if the day comes first, and if the month does; `None` where there is no such day.
    pub dates: Option<[Option<Date>; 2]>,
    /// Seconds since midnight or, without a date, since any start.
    clock: Option<f64>,
    /// Seconds east of Greenwich.
    pub offset: Option<f64>,
    /// It is like `12:30`, which alone may be minutes and seconds.
    pub two_fields: bool,
}

/// In lower case, with marks between the fields of a date and colons between those of a clock.
fn respelt(text: &str) -> String {
    let spellings = [
        (regex!(r"([ap])\.m\."), "${1}m"),
        (regex!(r"^(\d{4})(\d\d)(\d\d)(\d{4}|\d{6})?(\D|$)"), "$1-$2-$3 $4$5"),
        (regex!(r"^(\d+[^\d:]+\d+[^\d:]+\d+)[ t_-]+(\d\d)(\d\d)(\d\d)?(\D|$)"), "$1 $2:$3:$4$5"),
        // As Finnish has it, and as file names do.
        (regex!(r"^(\d+[^\d:]+\d+[^\d:]+\d+)[ t_](\d+)[.-](\d+)[.-](\d+)"), "$1 $2:$3:$4"),
        // Web servers' logs put a colon between the year and the hour.
        (regex!(r"([-/. ]\d{4}):"), "$1 "),
    ];
    rewritten(text.to_lowercase(), &spellings)
}

/// The seconds in the groups `h`, `m` and `s`.
fn clock(found: &Captures) -> Option<f64> {
    let part = |name| found.name(name).map_or(Some(0.0), |own| own.as_str().parse().ok());
    let (hours, minutes, seconds): (f64, _, _) = (part("h")?, part("m")?, part("s")?);
    (minutes < 60.0 && seconds <= 60.0).then_some(hours * 3600.0 + minutes * 60.0 + seconds)
}

/// Dates with dots have the day first wherever they are used.
fn dates(fields: &[&str], month: Option<i8>, dotted: bool) -> Option<[Option<Date>; 2]> {
    let (year, month, day, open) = match (fields, month) {
        (&[year, month, day], None) if year.len() == 4 => (year, month.parse().ok()?, day, false),
        (&[day, month, year], None) => (year, month.parse().ok()?, day, !dotted),
        (&[year, day], Some(month)) if year.len() == 4 => (year, month, day, false),
        (&[day, year], Some(month)) => (year, month, day, false),
        _ => return None,
    };
    let year = match (year.len(), year.parse().ok()?) {
        (4, year) => year,
        (2, year) => year + if year < 70 { 2000 } else { 1900 },
        _ => return None,
    };
    let day = day.parse().ok()?;
    let orders = [(month, day), if open { (day, month) } else { (month, day) }];
    Some(orders.map(|(month, day)| Date::new(year, month, day).ok()))
}

impl Timestamp {
    pub fn parse(text: &str) -> Option<Self> {
        // A zone's name after the offset adds nothing.
        let text = text.split(['[', '(']).find(|part| !part.is_empty()).filter(|t| t.len() < 80)?;
        let (text, mut stamp) = (respelt(text), Self::default());
        let (rest, days) = stamp.take_clock(&text)?;
        let mut month = None;
        for word in rest.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
            let is_it = |name: &str| word.len() >= 3 && name.starts_with(word);
            let zone = ZONES.split(' ').find_map(|zone| zone.strip_prefix(word)?.strip_prefix(':'));
            if let Some(hours) = zone {
                stamp.offset.get_or_insert(hours.parse::<f64>().ok()? * 3600.0);
            } else if let Some(index) = MONTHS.split(' ').position(is_it) {
                month = Some(index as i8 + 1);
            } else if is_in("am pm", word) {
                let clock = stamp.clock.filter(|&clock| clock < 13.0 * 3600.0)?;
                stamp.clock = Some(clock % (DAY / 2.0) + f64::from(word == "pm") * DAY / 2.0);
                stamp.two_fields = false;
            } else if !(is_in(FILLERS, word) || WEEKDAYS.split(' ').any(is_it)) {
                return None;
            }
        }
        let is_known = |c: char| c.is_alphanumeric() || c.is_whitespace() || ",./-:_]".contains(c);
        rest.chars().all(is_known).then_some(())?;
        let fields = Vec::from_iter(regex!(r"\d+").find_iter(&rest).map(|own| own.as_str()));
        if fields.is_empty() && month.is_none() {
            return Some(Self { clock: Some(stamp.clock? + days * DAY), ..stamp });
        }
        stamp.dates = Some(dates(&fields, month, regex!(r"^\d+\.").is_match(&text))?);
        stamp.clock.is_none_or(|clock| clock <= DAY).then_some(stamp)
    }

    /// Takes the clock and the offset after it. Gives the other text, and the days of a span as
    /// pandas prints one.
    fn take_clock(&mut self, text: &str) -> Option<(String, f64)> {
        let clocks = regex!(r"(?:(\d+) days?,? *)?(?<h>\d+):(?<m>\d+)(?::(?<s>\d+)?)?([.,]\d+)?");
        let Some(found) = clocks.captures(text) else { return Some((text.into(), 0.0)) };
        let number = |at| found.get(at).and_then(|own| own.as_str().replace(',', ".").parse().ok());
        let (fraction, is_short): (Option<f64>, _) = (number(5), found.name("s").is_none());
        // Only seconds have fractions, so `12:30.5` is minutes and seconds.
        let whole = clock(&found)? / if is_short && fraction.is_some() { 60.0 } else { 1.0 };
        self.clock = Some(whole + fraction.unwrap_or(0.0));
        self.two_fields = !found[0].ends_with(':') && is_short && fraction.is_none();
        let (before, after) =
            (&text[..found.get_match().start()], &text[found.get_match().end()..]);
        // Within a date that follows the time, a hyphen is no sign.
        let offsets = regex!(r"(?:\+|(^|\s|utc|gmt|[ap]m)[-−])(?<h>\d\d?):?(?<m>\d\d)?\b");
        if let Some(found) = offsets.captures(after) {
            let offset = clock(&found).filter(|&offset| offset <= DAY)?;
            self.offset = Some(if found.get(1).is_some() { -offset } else { offset });
        }
        Some((format!("{before} {}", offsets.replace(after, "$1 ")), number(1).unwrap_or(0.0)))
    }

    /// From a fixed moment, for each of [`Self::dates`].
    pub fn seconds(self) -> [Option<f64>; 2] {
        let epoch = date(1970, 1, 1);
        self.dates.unwrap_or([Some(epoch); 2]).map(|day| {
            let midnight = day?.duration_since(epoch).as_secs_f64();
            Some(midnight + self.clock.unwrap_or(0.0) - self.offset.unwrap_or(0.0))
        })
    }
}
