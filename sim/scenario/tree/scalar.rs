//! Checks single values: names, words, numbers and quantities.

use super::{Data, Value};
use crate::input::Diagnostic;
use crate::input::keys::{Bounds, Numeric};
use crate::input::limits::{MAX_NAME, show};
use crate::input::quantity::{self, Dimension};
pub use crate::model::wording::plain_word;

pub type Checked = Result<Value, Diagnostic>;

/// Says why `name` could not be told apart in a dotted key, a stream or a list.
pub fn valid_name(name: &str) -> Result<(), String> {
    if name.is_empty() || name.trim() != name {
        Err(format!("the name `{name}` is empty, or starts or ends with a space"))
    } else if name.chars().count() > MAX_NAME {
        Err(format!("this name is longer than the limit of {MAX_NAME} characters"))
    } else if name.contains(char::is_control) {
        Err("a name cannot hold a line break or another control character".into())
    } else if let Some(mark) = [".", "->", "→"].iter().find(|mark| name.contains(*mark)) {
        Err(format!("the name `{name}` cannot hold `{mark}`; use `-` or `_`"))
    } else {
        Ok(())
    }
}

pub fn expected(value: &Value, wanted: &str) -> Diagnostic {
    let found = match &value.data {
        Data::Text(text) => format!("the text `{text}`"),
        Data::Flag(flag) => format!("`{flag}`"),
        Data::List(items) => format!("a list of {}", items.len()),
        Data::Track(_) => "a list".into(),
        Data::Table(_) | Data::Trace(..) => "a table".into(),
        Data::Integer(_) | Data::Real(_) | Data::Quantity(..) => "a number".into(),
    };
    value.error(format!("expected {wanted}, found {found}"))
}

/// Numbers pass as text, since imported nodes are often named by one.
pub fn text(value: &Value) -> Checked {
    match &value.data {
        Data::Text(_) => Ok(value.clone()),
        Data::Integer(whole) => Ok(value.with_text(&whole.to_string())),
        Data::Real(number) => Ok(value.with_text(&number.to_string())),
        _ => Err(expected(value, "text in quotes")),
    }
}

pub fn word(value: &Value, words: &[&'static str]) -> Checked {
    let Data::Text(given) = &value.data else {
        return Err(expected(value, "a word in quotes").suggest("", words.iter().copied()));
    };
    let plain = plain_word(given);
    let known = words.iter().find(|word| plain_word(word) == plain);
    known.map(|word| value.with_text(word)).ok_or_else(|| {
        value.error(format!("`{given}` is not a choice here")).suggest(given, words.iter().copied())
    })
}

pub fn measure(value: &Value) -> Checked {
    let any = |kind| number(value, &Bounds { kind, min: f64::MIN, max: f64::MAX });
    let text = value.text();
    if !text.contains(|c: char| c.is_alphabetic() && c != 'e' && c != 'E') {
        return any(Numeric::Real);
    }
    let errors: Vec<_> = Dimension::ALL.iter().map(|&d| any(Numeric::Quantity(d))).collect();
    let telling =
        |result: &Checked| result.as_ref().err().is_none_or(|e| !e.message().contains("unit of"));
    let best = errors.iter().find(|result| result.is_ok()).or(errors.iter().find(|r| telling(r)));
    best.cloned().unwrap_or_else(|| Err(value.error(format!("`{text}` has no known unit"))))
}

pub fn number(value: &Value, bounds: &Bounds) -> Checked {
    let bare = |number: f64| if number.abs() < 1e15 { number.to_string() } else { show(number) };
    let number = match (&value.data, bounds.kind) {
        (&Data::Real(number), _) if !number.is_finite() => {
            return Err(value.error(format!("`{number}` is not a finite number")));
        }
        (Data::Text(text), Numeric::Quantity(dimension)) => {
            dimension.parse(text).map_err(|error| value.locate(error))?
        }
        (Data::Text(text), _) => quantity::number(text).map_err(|error| {
            value.locate(match Dimension::ALL.iter().any(|d| d.parse(text).is_ok()) {
                true => error.help(bare_help(value)),
                false => error,
            })
        })?,
        (_, kind) => match (value.number(), kind) {
            (Some(number), Numeric::Quantity(dimension)) => {
                return Err(value.locate(dimension.missing_unit(&bare(number))));
            }
            (Some(number), _) => number + 0.0,
            (None, Numeric::Quantity(dimension)) => {
                return Err(expected(
                    value,
                    &format!("a number with a unit of {}", dimension.name()),
                ));
            }
            (None, _) => return Err(expected(value, "a number")),
        },
    };
    let (data, shown): (Data, &dyn Fn(f64) -> String) = match (bounds.kind, &value.data) {
        (Numeric::Whole, Data::Integer(_)) => (value.data.clone(), &show),
        (Numeric::Whole, _) if number.fract() != 0.0 => {
            return Err(value.error(format!("expected a whole number, found {number}")));
        }
        (Numeric::Whole, _) => {
            (Data::Integer(value.text().trim().parse().unwrap_or(number as i128)), &show)
        }
        (Numeric::Real, _) => (Data::Real(number), &show),
        (Numeric::Quantity(dimension), _) => {
            (Data::Quantity(number, dimension), &move |number| dimension.show(number))
        }
    };
    let path = value.path.as_deref().unwrap_or("");
    let key = path.rsplit('.').find(|key| !matches!(*key, "uniform" | "choice")).unwrap_or(path);
    let (found, min, max) = (|| shown(number), || shown(bounds.min), || shown(bounds.max));
    if number < bounds.min {
        let rule = if number < 0.0 { "cannot be negative" } else { "is too small" };
        Err(value
            .error(format!("`{key}` {rule}: {}", found()))
            .help(format!("give {} or more", min())))
    } else if number > bounds.max || matches!(data, Data::Integer(whole) if whole > u64::MAX.into())
    {
        Err(value.error(format!("`{key}` is {}, above the limit of {}", found(), max())))
    } else {
        Ok(value.with(data))
    }
}

fn bare_help(value: &Value) -> &'static str {
    match value.path.as_deref().is_some_and(|path| path.ends_with(".cpu")) {
        true => "an operator's `cpu` is bare instructions per message; a time goes under `time`",
        false => "this key takes a bare number, without a unit",
    }
}
