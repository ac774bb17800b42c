//! One value in a table of results.

use std::fmt;

use serde_json::Value;

use crate::metrics::Metric;

/// A number, some text or nothing: one field of a [`DataTable`](crate::DataTable). It displays
/// with every digit, and as the empty text when it is nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Datum(DatumValue);

#[derive(Clone, Debug, Default, PartialEq)]
enum DatumValue {
    #[default]
    Empty,
    Real(f64),
    /// An integer, or a swept number, which keeps the form that `--json` gives it.
    Exact(serde_json::Number),
    Text(String),
}

impl Datum {
    /// Its value, in SI units, if it is any number.
    pub fn as_f64(&self) -> Option<f64> {
        match &self.0 {
            DatumValue::Real(number) => Some(*number),
            DatumValue::Exact(number) => number.as_f64(),
            _ => None,
        }
    }

    /// Its value if it is an integer, such as a count or the number of an instance. A mean never is.
    pub fn as_i64(&self) -> Option<i64> {
        match &self.0 {
            DatumValue::Exact(number) => number.as_i64(),
            _ => None,
        }
    }

    /// Its value if it is text. A swept list, table or truth value is text in JSON.
    pub fn as_str(&self) -> Option<&str> {
        match &self.0 {
            DatumValue::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn real(number: impl Into<Option<f64>>) -> Self {
        Self(number.into().map_or(DatumValue::Empty, DatumValue::Real))
    }

    pub(crate) fn integer(number: impl Into<serde_json::Number>) -> Self {
        Self(DatumValue::Exact(number.into()))
    }

    pub(crate) fn text(text: impl ToString) -> Self {
        Self(DatumValue::Text(text.to_string()))
    }

    pub(crate) fn of_metric(metric: Metric, value: Option<f64>) -> Self {
        value.and_then(|value| metric.whole(value)).map_or(Self::real(value), Self::integer)
    }

    pub(crate) fn swept(value: &Value) -> Self {
        match value {
            Value::Number(number) => Self(DatumValue::Exact(number.clone())),
            Value::String(text) => Self::text(text),
            other => Self::text(other),
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            DatumValue::Empty => f.pad(""),
            DatumValue::Real(number) => number.fmt(f),
            DatumValue::Exact(number) => f.pad(&number.to_string()),
            DatumValue::Text(text) => f.pad(text),
        }
    }
}
