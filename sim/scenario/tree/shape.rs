//! The types of the file format.

use serde_json::Value as Json;

use super::format;
use crate::import::ImportOptions;
use crate::import::trace::TraceOptions;
use crate::input::quantity::Dimension;
use crate::placers::{OptionKind, OptionSpec};
use crate::scenario::FIGURES;

/// What a value may be.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Number(Bounds),
    /// A number, or a `uniform` or `choice` table of them.
    Drawn(Bounds),
    /// A bare number, or a quantity of any dimension.
    Measure,
    Flag,
    Text,
    /// One of these, in any letter case.
    Word(&'static [&'static str]),
    /// A list, or one item by itself.
    List(&'static Shape),
    /// A list of names, or one text with commas between them.
    Names,
    Pair(&'static Shape, &'static Shape),
    /// A table with the keys of these groups.
    Table(&'static [&'static [Key]]),
    /// A table whose keys the user chooses.
    Named(&'static Shape),
    /// The second if the value is a table, and otherwise the first.
    Either(&'static Shape, &'static Shape),
    /// A table that may come from a file.
    File(Reader, &'static Shape),
    Streams,
    /// The `set` of an event.
    Changes,
    /// A table with the options of the placer that it names.
    Placer,
    Figures,
    /// Checked through the keys that it sets.
    Sweep,
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    pub help: &'static str,
}

pub const fn key(name: &'static str, shape: Shape, help: &'static str) -> Key {
    Key { name, shape, help }
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub kind: Kind,
    pub min: f64,
    pub max: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Whole,
    Real,
    Quantity(Dimension),
}

pub const fn whole(min: f64, max: f64) -> Bounds {
    Bounds { kind: Kind::Whole, min, max }
}

pub const fn real(min: f64, max: f64) -> Bounds {
    Bounds { kind: Kind::Real, min, max }
}

pub const fn quantity(dimension: Dimension, min: f64, max: f64) -> Bounds {
    Bounds { kind: Kind::Quantity(dimension), min, max }
}

/// What reads a file, and so which options may stand beside `file`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reader {
    Import,
    Trace,
}

impl Reader {
    /// The schema of each option, by its name.
    pub fn options(self) -> &'static serde_json::Map<String, Json> {
        use std::sync::LazyLock;
        fn of<T: schemars::JsonSchema>() -> serde_json::Map<String, Json> {
            let settings = schemars::generate::SchemaSettings::draft07();
            let generator = settings.with(|s| s.inline_subschemas = true).into_generator();
            let schema = generator.into_root_schema_for::<T>();
            schema.get("properties").and_then(Json::as_object).cloned().unwrap_or_default()
        }
        static IMPORT: LazyLock<serde_json::Map<String, Json>> = LazyLock::new(of::<ImportOptions>);
        static TRACE: LazyLock<serde_json::Map<String, Json>> = LazyLock::new(of::<TraceOptions>);
        match self {
            Self::Import => &IMPORT,
            Self::Trace => &TRACE,
        }
    }
}

pub fn placer_keys(options: &[OptionSpec]) -> Vec<Key> {
    let shape = |kind| match kind {
        OptionKind::Whole(min, max) => Shape::Number(whole(min as f64, max as f64)),
        OptionKind::Number(min, max) => Shape::Number(real(min, max)),
        OptionKind::Choice(words) => Shape::Word(words),
        OptionKind::Duration => Shape::Number(format::SPAN),
        OptionKind::File => Shape::Text,
        OptionKind::Command => Shape::List(&Shape::Text),
        OptionKind::Assignment => Shape::Named(&Shape::Text),
    };
    let options = options.iter().map(|option| key(option.name, shape(option.kind), option.help));
    [key("use", Shape::Text, "The placer that this is a variant of")]
        .into_iter()
        .chain(options)
        .collect()
}

pub fn figure_keys() -> Vec<Key> {
    let each = FIGURES.iter().map(|name| key(name, format::FIGURE, "The settings of this figure"));
    format::ALL_FIGURES.iter().copied().chain(each).collect()
}
