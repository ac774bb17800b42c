//! Numbers as spreadsheets write them, in any locale.

use regex::regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::wording::is_in;

/// The mark before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub(crate) enum Decimal {
    #[serde(rename = ".", alias = "point")]
    Point,
    #[serde(rename = ",", alias = "comma")]
    Comma,
}

impl Decimal {
    /// Reads a finite number. Digits may be grouped, but only as a locale would group them.
    pub fn parse(self, text: &str) -> Option<f64> {
        let text =
            if self == Self::Comma { &text.replace('.', "'").replace(',', ".") } else { text };
        // Indian grouping has pairs in the middle: 12,34,567.
        let form = regex!(
            r"^[-−+]?([1-9]\d?\d?([,'’\s]\d\d\d?)*[,'’\s]\d{3}|\d*)(\.\d*)?([eE][-+]?\d+)?$"
        );
        let plain = form.find(text)?.as_str().replace('−', "-");
        let plain = plain.replace(|c: char| ",'’".contains(c) || c.is_whitespace(), "");
        plain.parse::<f64>().ok().filter(|x| x.is_finite()).map(|x| x + 0.0)
    }

    /// The mark that `text` proves, by being a number with it and none with the other.
    pub fn proved_by(text: &str) -> Option<Self> {
        let marked = Some(text).filter(|text| text.contains(['.', ',']))?;
        let [point, comma] =
            [Self::Point, Self::Comma].map(|mark| mark.parse(marked).map(|_| mark));
        point.xor(comma)
    }
}

/// Whether `text` is a number with either mark.
pub(super) fn is_number(text: &str) -> bool {
    Decimal::Point.parse(text).or_else(|| Decimal::Comma.parse(text)).is_some()
}

/// The number, the multiple and the unit of a cell such as `200/s` or, from a dashboard, `1.2K req/s`.
pub(super) fn split_unit(cell: &str) -> (&str, f64, &str) {
    let number = cell.trim_end_matches(|c: char| !c.is_ascii_digit() && c != '.');
    let number = if number.len() < cell.len() && is_number(number) { number } else { cell };
    let unit = cell[number.len()..].trim();
    let (word, rest) = unit.split_at(unit.find([' ', '/']).unwrap_or(unit.len()));
    let multiple =
        [("k K", 1e3), ("M Mil", 1e6), ("G Bil", 1e9)].into_iter().find(|own| is_in(own.0, word));
    multiple.map_or((number, 1.0, unit), |own| (number, own.1, rest.trim()))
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
