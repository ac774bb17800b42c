//! What a row of the table of keys says.

use crate::input::quantity::Dimension;

/// What a value may be.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Number(Bounds),
    /// A number, or a `uniform` or `choice` table of them.
    Drawn(Bounds),
    /// A time or a count of messages, either of which may be drawn.
    SpanOrCount,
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
    File(FileType, &'static Shape),
    /// What an index of `repeat` runs through: a count, or a list of names.
    CountOrNames,
    Streams,
    /// A `mobility`: points, a model, or a file.
    Track,
    /// The `set` of an event.
    Changes,
    /// A table with the options of the placer that it names.
    Placer,
    Figures,
    /// A text for each name or dotted key.
    Labels,
    /// Checked through the keys that it sets.
    Sweep,
}

impl Shape {
    /// The keys that a table of this shape can have, where they are fixed.
    pub fn keys(&self) -> impl Iterator<Item = &'static Key> + use<> {
        let groups = match self.form(true) {
            Self::Table(groups) => groups,
            _ => &[],
        };
        groups.iter().copied().flatten()
    }

    /// What it measures, if it is a quantity.
    pub fn dimension(self) -> Option<Dimension> {
        match self.form(false) {
            Self::Number(Bounds { kind: Numeric::Quantity(dimension), .. })
            | Self::Drawn(Bounds { kind: Numeric::Quantity(dimension), .. }) => Some(dimension),
            _ => None,
        }
    }

    /// Of a shape with several forms, that of a table or that of any other value.
    pub fn form(self, is_table: bool) -> Self {
        match self {
            Self::Either(_, table) | Self::File(_, table) if is_table => table.form(true),
            Self::Either(plain, _) => plain.form(false),
            _ => self,
        }
    }
}

/// What a file holds, and so which options may stand beside `file`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileType {
    /// An application or a topology.
    Graph,
    Trace,
    Track,
}

#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    /// In Markdown, with links as from a page of the manual.
    pub help: &'static str,
    pub fallback: Fallback,
}

/// What holds when a key is left out. The model has the values, and a test holds them to these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fallback {
    Nothing,
    /// As `--set` takes it.
    Value(&'static str),
    /// In words.
    Rule(&'static str),
}

pub const fn key(name: &'static str, shape: Shape, help: &'static str) -> Key {
    Key { name, shape, help, fallback: Fallback::Nothing }
}

impl Key {
    pub const fn default(self, value: &'static str) -> Self {
        Self { fallback: Fallback::Value(value), ..self }
    }

    pub const fn otherwise(self, rule: &'static str) -> Self {
        Self { fallback: Fallback::Rule(rule), ..self }
    }

    pub const fn required(self) -> Self {
        self.otherwise("required")
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub kind: Numeric,
    pub min: f64,
    pub max: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numeric {
    Whole,
    Real,
    Quantity(Dimension),
}

pub const fn whole(min: f64, max: f64) -> Bounds {
    Bounds { kind: Numeric::Whole, min, max }
}

pub const fn real(min: f64, max: f64) -> Bounds {
    Bounds { kind: Numeric::Real, min, max }
}

pub const fn quantity(dimension: Dimension, min: f64, max: f64) -> Bounds {
    Bounds { kind: Numeric::Quantity(dimension), min, max }
}
