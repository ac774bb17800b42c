//! The keys of each kind of vertex, and their values as TOML.

use super::super::wording::brief;
use crate::input::Diagnostic;
use crate::input::quantity::plain;
use crate::input::quantity::{self, Dimension};
use crate::input::quote::quoted;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Source,
    Operator,
    Sink,
}

#[derive(Clone, Copy)]
pub enum Type {
    Number,
    Quantity(Dimension),
    Text,
    /// Names set apart by commas.
    List,
}

impl Role {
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

    pub fn keys(self) -> &'static [(&'static str, Type)] {
        use Type::{List, Number, Quantity, Text};
        match self {
            Self::Source => &[
                ("on", List),
                ("rate", Quantity(Dimension::Rate)),
                ("size", Quantity(Dimension::Size)),
                ("arrivals", Text),
                ("jitter", Number),
                ("trace", Text),
                ("routing", Text),
            ],
            Self::Operator => &[
                ("cpu", Number),
                ("time", Quantity(Dimension::Time)),
                ("selectivity", Number),
                ("size_ratio", Number),
                ("window", Number),
                ("memory", Quantity(Dimension::Size)),
                ("state", Quantity(Dimension::Size)),
                ("service", Text),
                ("routing", Text),
                ("replicas", Number),
                ("on", List),
            ],
            Self::Sink => &[("on", List)],
        }
    }

    /// The keys that it cannot do without, each with a key that stands in for it and the value
    /// that is assumed otherwise.
    pub fn needs(self) -> &'static [(&'static str, &'static str, &'static str)] {
        match self {
            Self::Source => &[
                ("on", "on", "\"edge\""),
                ("rate", "trace", "\"10/s\""),
                ("size", "size", "\"1 kB\""),
            ],
            Self::Operator => &[("cpu", "time", "1000")],
            Self::Sink => &[("on", "on", "\"cloud\"")],
        }
    }
}

/// Keys with their values as TOML.
pub type Keys = Vec<(&'static str, String)>;

pub fn inline(keys: &Keys) -> String {
    let keys: Vec<_> = keys.iter().map(|(key, value)| format!("{key} = {value}")).collect();
    if keys.is_empty() { "{}".into() } else { format!("{{ {} }}", keys.join(", ")) }
}

/// `text` as TOML. Draws and other tables pass as they are written.
pub fn value(text: &str, kind: Type) -> Result<String, Diagnostic> {
    let negative = || Diagnostic::new(format!("`{}` is negative", brief(text)));
    Ok(match kind {
        _ if text.starts_with(['{', '[']) && !text.contains(char::is_control) => {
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
        Type::Number => plain(
            Some(quantity::number(text)?)
                .filter(|&number| (0.0..1e300).contains(&number))
                .ok_or_else(negative)?,
        ),
        Type::Quantity(dimension) if dimension.parse(text)? < 0.0 => return Err(negative()),
        Type::List if text.contains(',') => {
            format!(
                "[{}]",
                text.split(',').map(|name| quoted(name.trim())).collect::<Vec<_>>().join(", ")
            )
        }
        _ => quoted(text),
    })
}
