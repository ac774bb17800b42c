//! Values that remember their file, place and key. Clones share their contents.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;
use xxhash_rust::xxh3::Xxh3;

use super::track_data::TrackData;
use crate::input::Diagnostic;
use crate::input::limits::show;
use crate::input::quantity::{Dimension, tidy};
use crate::model::{Bandwidth, Rate, Seconds, Trace};

/// A text that values come from.
#[derive(Clone, Debug)]
pub struct Document {
    pub name: String,
    pub text: String,
    pub home: Home,
}

/// Where the paths in a document lead.
#[derive(Clone, Debug)]
pub enum Home {
    Folder(PathBuf),
    /// To other bundled files.
    Bundled,
    /// To the scenario's folder, or else the working directory.
    CommandLine(PathBuf),
}

pub type Entries = IndexMap<Arc<str>, Value>;

#[derive(Clone, Debug)]
pub enum Data {
    Text(Arc<str>),
    Flag(bool),
    Integer(i128),
    Real(f64),
    /// In SI units. Only checking makes one.
    Quantity(f64, Dimension),
    List(Arc<Vec<Value>>),
    Table(Arc<Entries>),
    /// What a trace file held, and a hash of it.
    Trace(TraceData, u64),
    /// A device's points, from a file or from a list without draws.
    Track(Arc<TrackData>),
}

/// A source's or a link's.
#[derive(Clone, Debug)]
pub enum TraceData {
    Rates(Arc<Trace>),
    Bandwidths(Arc<Trace<Bandwidth>>),
}

impl Data {
    /// Of rates or of bandwidths. Rounds the steps as quantities are rounded, so that a trace
    /// written out reads the same.
    pub fn trace(steps: impl Iterator<Item = (f64, f64)>, dimension: Dimension) -> Self {
        let mut hash = Xxh3::new();
        let steps = steps.map(|(at, value)| {
            let step = [at, value].map(tidy);
            step.iter().for_each(|number| hash.update(&number.to_le_bytes()));
            (Seconds(step[0]), step[1])
        });
        let trace = match dimension {
            Dimension::Bandwidth => {
                let steps = steps.map(|(at, bits)| (at, Bandwidth(bits))).collect();
                TraceData::Bandwidths(Arc::new(Trace { steps }))
            }
            _ => {
                let steps = steps.map(|(at, rate)| (at, Rate(rate))).collect();
                TraceData::Rates(Arc::new(Trace { steps }))
            }
        };
        Self::Trace(trace, hash.digest())
    }
}

impl TraceData {
    pub fn step_count(&self) -> usize {
        match self {
            Self::Rates(trace) => trace.steps.len(),
            Self::Bandwidths(trace) => trace.steps.len(),
        }
    }

    pub fn last_step(&self) -> Seconds {
        match self {
            Self::Rates(trace) => trace.steps.last().map(|step| step.0),
            Self::Bandwidths(trace) => trace.steps.last().map(|step| step.0),
        }
        .unwrap_or_default()
    }
}

#[derive(Clone, Debug)]
pub struct Value {
    pub data: Data,
    pub document: Arc<Document>,
    pub span: Range<usize>,
    /// Its key in the same document, or else `span`.
    pub key_span: Range<usize>,
    /// The dotted key, once checked.
    pub path: Option<Arc<str>>,
    /// Nobody wrote it: a table that an override's key passes through, or a placer's `use`.
    pub implied: bool,
}

impl Value {
    pub fn new(data: Data, document: &Arc<Document>, span: Range<usize>) -> Self {
        let (document, key_span) = (Arc::clone(document), span.clone());
        Self { data, document, span, key_span, path: None, implied: false }
    }

    /// Other data from the same place.
    pub fn with(&self, data: Data) -> Self {
        Self { data, ..self.clone() }
    }

    pub fn with_text(&self, text: &str) -> Self {
        self.with(Data::Text(text.into()))
    }

    pub fn with_list(&self, items: Vec<Self>) -> Self {
        self.with(Data::List(items.into()))
    }

    pub fn with_table<'a>(&self, entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let table: Entries = entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        self.with(Data::Table(table.into()))
    }

    pub fn table(&self) -> Option<&Entries> {
        match &self.data {
            Data::Table(table) => Some(table),
            _ => None,
        }
    }

    /// Its own copy of its table. Any other value gives way to an empty one.
    pub fn table_mut(&mut self) -> &mut Entries {
        match self.data {
            Data::Table(ref mut table) => Arc::make_mut(table),
            _ => {
                self.data = Data::Table(Arc::default());
                self.table_mut()
            }
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.table()?.get(key)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> + Clone {
        self.table().into_iter().flatten().map(|(key, value)| (&**key, value))
    }

    /// The entries of the table under `key`.
    pub fn entries_of<'a>(
        &'a self,
        key: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Self)> + Clone + use<'a> {
        self.get(key).into_iter().flat_map(Self::entries)
    }

    pub fn list(&self) -> Option<&[Self]> {
        match &self.data {
            Data::List(items) => Some(items),
            _ => None,
        }
    }

    /// A list's items; any other value is a list of one.
    pub fn items(&self) -> &[Self] {
        self.list().unwrap_or(std::slice::from_ref(self))
    }

    /// Empty unless it is text.
    pub fn text(&self) -> &str {
        match &self.data {
            Data::Text(text) => text,
            _ => "",
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self.data {
            Data::Integer(whole) => Some(whole as f64),
            Data::Real(number) | Data::Quantity(number, _) => Some(number),
            _ => None,
        }
    }

    pub fn number_at(&self, key: &str) -> Option<f64> {
        self.get(key)?.number()
    }

    pub fn whole_at(&self, key: &str) -> Option<u64> {
        match self.get(key)?.data {
            Data::Integer(whole) => whole.try_into().ok(),
            _ => None,
        }
    }

    pub fn flag(&self) -> bool {
        matches!(self.data, Data::Flag(true))
    }

    pub fn dimension(&self) -> Option<Dimension> {
        match self.data {
            Data::Quantity(_, dimension) => Some(dimension),
            _ => None,
        }
    }

    /// The value itself or, of a draw, its first end or choice.
    pub fn first_scalar(&self) -> &Self {
        self.entries().next().and_then(|(_, values)| values.items().first()).unwrap_or(self)
    }

    /// Whether a checked value holds a draw anywhere.
    pub fn has_draws(&self) -> bool {
        let draws = |key: &str, value: &Self| {
            matches!(key, "uniform" | "choice") && value.list().is_some() || value.has_draws()
        };
        self.list().is_some_and(|items| items.iter().any(Self::has_draws))
            || self.entries().any(|(key, value)| draws(key, value))
    }

    /// Quantities become numbers in SI units, and whole numbers have no fraction.
    pub fn json(&self) -> Json {
        match &self.data {
            Data::Text(text) => Json::from(&**text),
            Data::Flag(flag) => Json::from(*flag),
            &Data::Integer(whole) => serde_json::Number::from_i128(whole).into(),
            &Data::Real(number) | &Data::Quantity(number, _) => {
                let whole = number.fract() == 0.0 && number.abs() < 1e15;
                if whole { Json::from(number as i64) } else { Json::from(number) }
            }
            Data::List(items) => items.iter().map(Self::json).collect(),
            Data::Table(_) => self.entries().map(|(key, value)| (key, value.json())).collect(),
            Data::Trace(_, hash) => Json::from(format!("trace {hash:016x}")),
            Data::Track(track) => Json::from(format!("track {:016x}", track.hash)),
        }
    }

    /// Points `error` at this value.
    pub fn locate(&self, error: Diagnostic) -> Diagnostic {
        self.point(error, self.span.clone())
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.locate(Diagnostic::new(message))
    }

    /// An error that points at its key.
    pub fn key_error(&self, message: impl Into<String>) -> Diagnostic {
        self.point(Diagnostic::new(message), self.key_span.clone())
    }

    fn point(&self, error: Diagnostic, span: Range<usize>) -> Diagnostic {
        let Document { name, text, .. } = &*self.document;
        error.at(name, text, span).key(self.path.as_deref().unwrap_or(""))
    }

    /// The value under a key that this table must have.
    pub fn need(&self, key: &str, example: &str) -> Result<&Self, Diagnostic> {
        self.get(key).ok_or_else(|| {
            let owner = self.path.as_ref().filter(|path| !path.is_empty());
            let owner = owner.map_or("the scenario".into(), |path| format!("`{path}`"));
            self.key_error(format!("{owner} has no `{key}`"))
                .help(format!("add it, as in {key} = {example}"))
        })
    }
}

/// Refuses a `count` of `what` that is above the limit.
pub fn at_most(count: f64, limit: f64, what: &str, at: &Value) -> Result<(), Diagnostic> {
    if count <= limit {
        return Ok(());
    }
    Err(at.error(format!("{} {what} are more than the limit of {}", show(count), show(limit))))
}
