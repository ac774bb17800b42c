//! Numbers as spreadsheets write them, in any locale.

use schemars::JsonSchema;
use serde::Deserialize;

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub(crate) enum Decimal {
    #[serde(rename = ".", alias = "point")]
    Point,
    #[serde(rename = ",", alias = "comma")]
    Comma,
}

/// Marks that only ever group digits.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

impl Decimal {
    /// Reads a finite number. Digits may be grouped, but only as a locale would group them.
    pub fn parse(self, text: &str) -> Option<f64> {
        let (mark, grouping) = match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        let (sign, text) = match text.strip_prefix(['-', '−']) {
            Some(rest) => (-1.0, rest),
            None => (1.0, text.strip_prefix('+').unwrap_or(text)),
        };
        if !text.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
            return None;
        }
        let (whole, rest) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
        let groups: Vec<&str> = whole.split(|c| c == grouping || SPACERS.contains(&c)).collect();
        if let [first, middle @ .., last] = &groups[..] {
            // Indian grouping has pairs in the middle: 12,34,567.
            let fits = (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3;
            if !fits {
                return None;
            }
        }
        if rest.contains(grouping) {
            return None;
        }
        let plain = groups.concat() + &rest.replace(',', ".");
        plain.parse::<f64>().ok().filter(|x| x.is_finite()).map(|x| sign * x + 0.0)
    }

    /// Whether an item of a list has the other mark where it may group digits or, if it is a
    /// comma, part two items.
    pub fn is_open_in_list(self, item: &str) -> bool {
        match self {
            Self::Comma => item.split_once('.').is_some_and(|(_, fraction)| fraction.len() == 3),
            Self::Point => item.contains(','),
        }
    }

    /// The mark that `text` proves, by being a number with it and none with the other.
    pub fn proved_by(text: &str) -> Option<Self> {
        if !text.contains(['.', ',']) {
            return None;
        }
        match (Self::Point.parse(text), Self::Comma.parse(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }
}

/// Whether `text` is a number with either mark.
pub(super) fn is_number(text: &str) -> bool {
    Decimal::Point.parse(text).or_else(|| Decimal::Comma.parse(text)).is_some()
}

/// The middle value, or the lower of the middle two, so that it is one that occurs.
pub(super) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

#[cfg(test)]
mod tests {
    use super::Decimal::{self, Comma, Point};

    #[test]
    fn grouping_must_look_like_grouping() {
        for (text, point, comma) in [
            ("1,234.5", Some(1234.5), None),
            ("1.234,5", None, Some(1234.5)),
            ("1 234", Some(1234.0), Some(1234.0)),
            ("1'234.5", Some(1234.5), None),
            ("12,34,567", Some(1_234_567.0), None),
            ("4,744", Some(4744.0), Some(4.744)),
            ("0,744", None, Some(0.744)),
            ("−1,5E+3", None, Some(-1500.0)),
            (".5", Some(0.5), None),
            ("10.04.2014", None, None),
            ("NaN", None, None),
            ("1e999", None, None),
            ("--1", None, None),
        ] {
            assert_eq!((Point.parse(text), Comma.parse(text)), (point, comma), "{text}");
        }
        assert_eq!(Decimal::proved_by("4,744"), None);
        assert_eq!(Decimal::proved_by("4,74"), Some(Comma));
    }
}
