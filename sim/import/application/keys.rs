//! The keys of each role, which are those of a scenario, and their values as TOML.

use crate::import::wording::brief;
use crate::input::Diagnostic;
use crate::input::keys::application::{OPERATOR_KEYS, SINK_KEYS, SOURCE_KEYS};
use crate::input::keys::{Key, Numeric, Shape};
use crate::input::quantity::{self, plain};
use crate::input::quote::quoted;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ImportedRole {
    Source,
    Operator,
    Sink,
}

impl ImportedRole {
    pub const ALL: [Self; 3] = [Self::Source, Self::Operator, Self::Sink];

    pub fn name(self) -> &'static str {
        ["source", "operator", "sink"][self as usize]
    }

    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        let role = Self::ALL
            .into_iter()
            .find(|role| name.trim().trim_end_matches('s').eq_ignore_ascii_case(role.name()));
        role.ok_or_else(|| {
            Diagnostic::new(format!("`{}` is not a role", brief(name)))
                .suggest(name, Self::ALL.map(Self::name))
        })
    }

    pub fn keys(self) -> &'static [Key] {
        [SOURCE_KEYS, OPERATOR_KEYS, SINK_KEYS][self as usize]
    }

    /// The keys that it cannot do without.
    pub fn needs(self) -> &'static [NeededKey] {
        match self {
            Self::Source => &[
                ("on", &[], "\"edge\""),
                ("rate", &["trace"], "\"10/s\""),
                ("size", &[], "\"1 kB\""),
            ],
            Self::Operator => &[("cpu", &["time", "wait"], "1000")],
            Self::Sink => &[("on", &[], "\"cloud\"")],
        }
    }
}

/// A key, the keys that stand in for it, and the value that is assumed otherwise.
pub type NeededKey = (&'static str, &'static [&'static str], &'static str);

/// Keys with their values as TOML.
pub type TomlKeys = Vec<(&'static str, String)>;

pub fn inline(keys: &TomlKeys) -> String {
    let keys: Vec<_> = keys.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    if keys.is_empty() { "{}".into() } else { format!("{{ {} }}", keys.join(", ")) }
}

/// Python writes `True`, and igraph `1`.
pub fn flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// `text` as TOML. Draws and other tables pass as they are written.
pub fn value(text: &str, shape: Shape) -> Result<String, Diagnostic> {
    let negative = || Diagnostic::new(format!("`{}` is negative", brief(text)));
    let numeric = match shape {
        Shape::Number(bounds) | Shape::Drawn(bounds) => Some(bounds.kind),
        _ => None,
    };
    // A name may start with a bracket too.
    let is_toml = match shape {
        Shape::Names => text.starts_with('[') && text.ends_with(']'),
        _ => text.starts_with(['{', '[']),
    };
    Ok(match numeric {
        _ if is_toml && !text.contains(char::is_control) => {
            let parsed = text.parse::<toml::Value>();
            parsed.map_err(|error| {
                Diagnostic::new(format!(
                    "`{}` is not a TOML value: {}",
                    brief(text),
                    error.message()
                ))
            })?;
            text.into()
        }
        Some(Numeric::Whole | Numeric::Real) => plain(
            Some(quantity::number(text)?)
                .filter(|&number| (0.0..1e300).contains(&number))
                .ok_or_else(negative)?,
        ),
        Some(Numeric::Quantity(dimension)) if dimension.parse(text)? < 0.0 => {
            return Err(negative());
        }
        None if matches!(shape, Shape::Flag) => {
            flag(text).map_or_else(|| quoted(text), |flag| flag.to_string())
        }
        None if matches!(shape, Shape::Names) && text.contains(',') => {
            format!(
                "[{}]",
                text.split(',').map(|name| quoted(name.trim())).collect::<Vec<_>>().join(", ")
            )
        }
        _ => quoted(text),
    })
}
