//! One date, time of day, or both. No fixed pattern is assumed, since a date's fields come in
//! any order and with any punctuation.

use super::{DAY, DateOrder};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Words that add nothing.
const FILLERS: [&str; 13] =
    ["t", "at", "of", "st", "nd", "rd", "th", "h", "uhr", "年", "月", "日", "m"];
/// Hours east of Greenwich, for the abbreviations that have one meaning.
const ZONES: [(&str, f64); 17] = [
    ("z", 0.0),
    ("utc", 0.0),
    ("gmt", 0.0),
    ("wet", 0.0),
    ("west", 1.0),
    ("bst", 1.0),
    ("cet", 1.0),
    ("cest", 2.0),
    ("eet", 2.0),
    ("eest", 3.0),
    ("jst", 9.0),
    ("est", -5.0),
    ("edt", -4.0),
    ("mst", -7.0),
    ("mdt", -6.0),
    ("pst", -8.0),
    ("pdt", -7.0),
];

#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub date: Option<Date>,
    /// Seconds since midnight or, without a date, since any start.
    pub clock: Option<f64>,
    /// Seconds east of Greenwich.
    pub offset: Option<f64>,
    /// It is like `12:30`, which alone may be minutes and seconds.
    pub two_fields: bool,
}

#[derive(Clone, Copy)]
pub struct Date {
    year: i16,
    month: i8,
    day: i8,
    /// Nothing in its spelling says that day and month are not the other way round.
    open: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    Digits(&'a str),
    Word(&'a str),
    Mark(char),
}
use Token::{Digits, Mark, Word};

fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let run = |test: fn(char) -> bool| &text[..text.find(|c| !test(c)).unwrap_or(text.len())];
        let (token, length) = match (run(|c| c.is_ascii_digit()), run(char::is_alphabetic)) {
            ("", "") => (Mark(if first.is_whitespace() { ' ' } else { first }), first.len_utf8()),
            ("", word) => (Word(word), word.len()),
            (digits, _) => (Digits(digits), digits.len()),
        };
        tokens.push(token);
        text = &text[length..];
    }
    tokens
}

fn value(digits: &str) -> f64 {
    digits.parse().unwrap_or(f64::NAN)
}

fn clock(hours: &str, minutes: &str, seconds: &str) -> Option<f64> {
    let (minutes, seconds) = (value(minutes), value(seconds));
    (minutes < 60.0 && seconds <= 60.0).then(|| value(hours) * 3600.0 + minutes * 60.0 + seconds)
}

/// `0530`, `053000` and the like.
fn compact_clock(digits: &str) -> Option<f64> {
    match digits.len() {
        4 => clock(&digits[..2], &digits[2..], "0"),
        6 => clock(&digits[..2], &digits[2..4], &digits[4..]),
        _ => None,
    }
}

impl Stamp {
    pub fn parse(text: &str) -> Option<Self> {
        // A zone's name after the offset adds nothing.
        let text =
            text.split(['[', '(']).find(|part| !part.is_empty()).filter(|text| text.len() < 80)?;
        let text = text.to_lowercase().replace("a.m.", "am").replace("p.m.", "pm");
        let tokens = tokens(&text);
        let (mut stamp, mut fields, mut month, mut days, mut afternoon) =
            (Self::default(), Vec::new(), None, 0.0, None);
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            let timed = stamp.clock.is_some();
            let taken = match *rest {
                // As pandas and Python print a span.
                [Digits(whole), Mark(' '), Word("day" | "days"), ..] => {
                    days = value(whole);
                    3
                }
                // Web servers' logs put a colon between the year and the hour.
                [Digits(hours), Mark(':'), Digits(minutes), ..]
                    if !timed && (hours.len() <= 2 || fields.is_empty()) =>
                {
                    let seconds = if let [_, _, _, Mark(':'), Digits(seconds), ..] = *rest {
                        Some(seconds)
                    } else {
                        None
                    };
                    stamp.clock = Some(clock(hours, minutes, seconds.unwrap_or("0"))?);
                    stamp.two_fields = seconds.is_none();
                    stamp.fraction(&rest[if seconds.is_some() { 5 } else { 3 }..])
                        + if seconds.is_some() { 5 } else { 3 }
                }
                [Word("t") | Mark(' ' | '_' | '-'), Digits(digits), ..]
                    if !timed && fields.len() == 3 && digits.len() >= 4 =>
                {
                    stamp.clock = Some(compact_clock(digits)?);
                    stamp.fraction(&rest[2..]) + 2
                }
                // As Finnish has it, and as file names do.
                [
                    Mark(' ' | '_') | Word("t"),
                    Digits(hours),
                    Mark('.' | '-'),
                    Digits(minutes),
                    Mark('.' | '-'),
                    Digits(seconds),
                    ..,
                ] if !timed && fields.len() == 3 => {
                    stamp.clock = Some(clock(hours, minutes, seconds)?);
                    6
                }
                [Mark(sign @ ('+' | '-' | '−')), Digits(digits), ..]
                    if timed
                        && (stamp.offset.is_some()
                            || fields.len() + usize::from(month.is_some()) != 1)
                        && (sign == '+' || fields.len() + usize::from(month.is_some()) != 2) =>
                {
                    let (offset, taken) = match *rest {
                        [_, _, Mark(':'), Digits(minutes), ..] => (clock(digits, minutes, "0")?, 4),
                        _ if digits.len() <= 2 => (clock(digits, "0", "0")?, 2),
                        _ => (compact_clock(digits)?, 2),
                    };
                    stamp.offset = Some(if sign == '+' { offset } else { -offset })
                        .filter(|offset| offset.abs() <= DAY);
                    stamp.offset?;
                    taken
                }
                [Digits(digits), ..]
                    if fields.is_empty() && matches!(digits.len(), 8 | 12 | 14) =>
                {
                    fields.extend([&digits[..4], &digits[4..6], &digits[6..8]]);
                    if digits.len() > 8 {
                        stamp.clock = Some(compact_clock(&digits[8..])?);
                    }
                    1
                }
                [Digits(digits), ..] => {
                    fields.push(digits);
                    1
                }
                [Word(word), ..] => {
                    let abbreviates = |name: &&str| word.len() >= 3 && name.starts_with(word);
                    if let Some((_, hours)) = ZONES.iter().find(|(zone, _)| *zone == word) {
                        stamp.offset = stamp.offset.or(Some(hours * 3600.0));
                    } else if let Some(index) = MONTHS.iter().position(abbreviates) {
                        month = Some(index as i8 + 1);
                    } else if word == "am" || word == "pm" {
                        afternoon = Some(word == "pm");
                    } else if !FILLERS.contains(&word) && !WEEKDAYS.iter().any(abbreviates) {
                        return None;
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
            stamp.clock = Some(stamp.clock? + days * DAY);
        } else {
            let dotted = matches!(tokens[..], [Digits(_), Mark('.'), ..]);
            stamp.date = Some(
                Date::new(&fields, month, dotted)
                    .filter(|_| stamp.clock.is_none_or(|clock| clock <= DAY))?,
            );
        }
        Some(stamp)
    }

    /// Adds the fraction that opens `rest` to the clock's last field, and says how many tokens it is.
    fn fraction(&mut self, rest: &[Token]) -> usize {
        let [Mark('.' | ','), Digits(digits), ..] = *rest else { return 0 };
        let fraction = value(&format!("0.{digits}"));
        // Only seconds have fractions, so `12:30.5` is minutes and seconds.
        self.clock =
            self.clock.map(|clock| if self.two_fields { clock / 60.0 } else { clock } + fraction);
        self.two_fields = false;
        2
    }

    /// From a fixed moment; `None` if there is no such date.
    pub fn seconds(self, order: DateOrder) -> Option<f64> {
        let days = match self.date {
            Some(Date { year, month, day, open }) => {
                let (month, day) = if open && order == DateOrder::MonthFirst {
                    (day, month)
                } else {
                    (month, day)
                };
                let date = jiff::civil::Date::new(year, month, day).ok()?;
                date.duration_since(jiff::civil::date(1970, 1, 1)).as_secs_f64()
            }
            None => 0.0,
        };
        Some(days + self.clock.unwrap_or(0.0) - self.offset.unwrap_or(0.0))
    }
}

impl Date {
    /// Dates with dots have the day first wherever they are used.
    fn new(fields: &[&str], named_month: Option<i8>, dotted: bool) -> Option<Self> {
        let (year, month, day, open) = match (fields, named_month) {
            (&[year, month, day], None) if year.len() == 4 => {
                (year, month.parse().ok()?, day, false)
            }
            (&[day, month, year], None) => (year, month.parse().ok()?, day, !dotted),
            (&[year, day], Some(month)) if year.len() == 4 => (year, month, day, false),
            (&[day, year], Some(month)) => (year, month, day, false),
            _ => return None,
        };
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (4, year) => year,
            (2, year @ 70..) => 1900 + year,
            (2, year) => 2000 + year,
            _ => return None,
        };
        Some(Self { year, month, day: day.parse().ok()?, open })
    }
}
