//! One date, time of day, or both.
//!
//! The calendar is jiff's. Its parsers need a known pattern, and a time of day under 24 hours, while
//! a trace has its fields in any order and with any punctuation. So this file finds the fields.

use jiff::civil::{Date, date};

use super::decimal::is_number;
use super::wording::is_in;

pub const DAY: f64 = 86_400.0;

// Lists of words, set apart by spaces.
const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const FILLERS: &str = "t at of st nd rd th h uhr 年 月 日 m";
/// The abbreviations that have one meaning, each with its hours east of Greenwich.
const ZONES: &str = "z:0 utc:0 gmt:0 wet:0 west:1 bst:1 cet:1 cest:2 eet:2 eest:3 jst:9 \
    est:-5 edt:-4 mst:-7 mdt:-6 pst:-8 pdt:-7";

#[derive(Clone, Copy, PartialEq)]
pub enum TimeForm {
    Date,
    TimeOfDay,
    Both,
}

/// What a cell holds, if it is a date or a time of day.
pub fn form(cell: &str) -> Option<TimeForm> {
    let stamp = Timestamp::parse(cell).filter(|_| !is_number(cell))?;
    Some(match (stamp.dates, stamp.clock) {
        (Some(_), Some(_)) => TimeForm::Both,
        (Some(_), None) => TimeForm::Date,
        (None, _) => TimeForm::TimeOfDay,
    })
}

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

#[derive(Clone, Copy)]
enum TimeToken<'a> {
    Digits(&'a str),
    Word(&'a str),
    Mark(char),
}
use TimeToken::{Digits, Mark, Word};

fn tokens(mut text: &str) -> impl Iterator<Item = TimeToken<'_>> {
    std::iter::from_fn(move || {
        let (all, first) = (text, text.chars().next()?);
        let run = |test: fn(char) -> bool| &all[..all.find(|c| !test(c)).unwrap_or(all.len())];
        let (token, length) = match (run(|c| c.is_ascii_digit()), run(char::is_alphabetic)) {
            ("", "") => (Mark(if first.is_whitespace() { ' ' } else { first }), first.len_utf8()),
            ("", word) => (Word(word), word.len()),
            (digits, _) => (Digits(digits), digits.len()),
        };
        text = &all[length..];
        Some(token)
    })
}

fn clock(hours: &str, minutes: &str, seconds: &str) -> Option<f64> {
    let [hours, minutes, seconds] = [hours, minutes, seconds].map(|part| part.parse::<f64>().ok());
    (minutes? < 60.0 && seconds? <= 60.0).then_some(hours? * 3600.0 + minutes? * 60.0 + seconds?)
}

/// `0530` or `053000`.
fn compact_clock(digits: &str) -> Option<f64> {
    let seconds = if digits.len() == 4 { "0" } else { digits.get(4..).filter(|s| s.len() == 2)? };
    clock(&digits[..2], &digits[2..4], seconds)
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
        let text = text.to_lowercase().replace("a.m.", "am").replace("p.m.", "pm");
        let (tokens, mut stamp) = (Vec::from_iter(tokens(&text)), Self::default());
        let (mut fields, mut month, mut days, mut afternoon) = (Vec::new(), None, 0.0, None);
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            let (timed, known) =
                (stamp.clock.is_some(), fields.len() + usize::from(month.is_some()));
            let dated = !timed && fields.len() == 3;
            let taken = match *rest {
                // As pandas and Python print a span.
                [Digits(whole), Mark(' '), Word("day" | "days"), ..] => {
                    days = whole.parse().ok()?;
                    3
                }
                // Web servers' logs put a colon between the year and the hour.
                [Digits(h), Mark(':'), Digits(m), ..]
                    if !timed && (h.len() <= 2 || fields.is_empty()) =>
                {
                    let (s, taken) = match rest[3..] {
                        [Mark(':'), Digits(s), ..] => (s, 5),
                        _ => ("0", 3),
                    };
                    stamp.two_fields = taken == 3;
                    taken + stamp.set_clock(clock(h, m, s)?, &rest[taken..])?
                }
                [Word("t") | Mark(' ' | '_' | '-'), Digits(all), ..] if dated && all.len() >= 4 => {
                    2 + stamp.set_clock(compact_clock(all)?, &rest[2..])?
                }
                // As Finnish has it, and as file names do.
                [
                    Word("t") | Mark(' ' | '_'),
                    Digits(h),
                    Mark('.' | '-'),
                    Digits(m),
                    Mark('.' | '-'),
                    Digits(s),
                    ..,
                ] if dated => 6 + stamp.set_clock(clock(h, m, s)?, &[])?,
                // Within a date that follows the time, a hyphen is no sign.
                [Mark(sign @ ('+' | '-' | '−')), Digits(h), ..]
                    if timed
                        && (stamp.offset.is_some() || known != 1)
                        && (sign == '+' || known != 2) =>
                {
                    let (offset, taken) = match rest[2..] {
                        [Mark(':'), Digits(m), ..] => (clock(h, m, "0"), 4),
                        _ => (if h.len() <= 2 { clock(h, "0", "0") } else { compact_clock(h) }, 2),
                    };
                    let offset = offset.filter(|&offset| offset <= DAY)?;
                    stamp.offset = Some(if sign == '+' { offset } else { -offset });
                    taken
                }
                [Digits(all), ..] if fields.is_empty() && matches!(all.len(), 8 | 12 | 14) => {
                    fields.extend([&all[..4], &all[4..6], &all[6..8]]);
                    if all.len() > 8 {
                        stamp.clock = Some(compact_clock(&all[8..])?);
                    }
                    1
                }
                [Digits(field), ..] => {
                    fields.push(field);
                    1
                }
                [Word(word), ..] => {
                    let among = |names: &str| {
                        names.split(' ').position(|name| word.len() >= 3 && name.starts_with(word))
                    };
                    let zone =
                        ZONES.split(' ').find_map(|z| z.strip_prefix(word)?.strip_prefix(':'));
                    match (zone, among(MONTHS)) {
                        (Some(hours), _) => {
                            _ = stamp.offset.get_or_insert(hours.parse::<f64>().ok()? * 3600.0)
                        }
                        (_, Some(index)) => month = Some(index as i8 + 1),
                        _ if word == "am" || word == "pm" => afternoon = Some(word == "pm"),
                        _ if is_in(FILLERS, word) || among(WEEKDAYS).is_some() => {}
                        _ => return None,
                    }
                    1
                }
                [Mark(mark), ..] if " ,./-:_]".contains(mark) => 1,
                _ => return None,
            };
            rest = &rest[taken..];
        }
        if let Some(afternoon) = afternoon {
            let clock = stamp.clock.filter(|&clock| clock < 13.0 * 3600.0)?;
            stamp.clock = Some(clock % (DAY / 2.0) + if afternoon { DAY / 2.0 } else { 0.0 });
            stamp.two_fields = false;
        }
        if fields.is_empty() && month.is_none() {
            return Some(Self { clock: Some(stamp.clock? + days * DAY), ..stamp });
        }
        stamp.dates =
            Some(dates(&fields, month, matches!(tokens[..], [Digits(_), Mark('.'), ..]))?);
        stamp.clock.is_none_or(|clock| clock <= DAY).then_some(stamp)
    }

    /// Sets the clock, with the fraction that may open `rest`, and says how many tokens that is.
    fn set_clock(&mut self, clock: f64, rest: &[TimeToken]) -> Option<usize> {
        self.clock = Some(clock);
        let [Mark('.' | ','), Digits(digits), ..] = *rest else { return Some(0) };
        // Only seconds have fractions, so `12:30.5` is minutes and seconds.
        let whole = if std::mem::take(&mut self.two_fields) { clock / 60.0 } else { clock };
        self.clock = Some(whole + format!("0.{digits}").parse::<f64>().ok()?);
        Some(2)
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
