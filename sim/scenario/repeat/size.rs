//! Holds templates to the limits by multiplying, before any copy is made.

use super::indices::{CopyIndices, Indices, UNBOUND, braces};
use crate::input::Diagnostic;
use crate::input::limits::{
    MAX_COPIED_TEXT, MAX_LINKS, MAX_NODES, MAX_SEPARATORS, MAX_STREAMS, show,
};
use crate::model::MAX_VERTICES;
use crate::scenario::tree::{Value, at_most, stream_name};

/// What all copies so far will hold.
pub struct CopiedSize<'a> {
    indices: &'a Indices,
    longest_value: usize,
    values: f64,
    bytes: f64,
}

/// The name that leads to copies, and where it is written.
type TemplatePlace<'a> = Option<(&'a str, &'a Value)>;

impl<'a> CopiedSize<'a> {
    pub fn new(indices: &'a Indices) -> Self {
        Self { indices, longest_value: indices.longest_value(), values: 0.0, bytes: 0.0 }
    }

    /// Each template by itself. The readers add them up, since some only change another's copies.
    pub fn check_entries(&self, section: &str, table: &Value) -> Result<(), Diagnostic> {
        let (limit, what) = match section {
            "sources" | "operators" | "sinks" => (MAX_VERTICES, "vertices"),
            "nodes" | "sites" => (MAX_NODES, "nodes"),
            "links" => (MAX_LINKS, "links"),
            _ => return Ok(()),
        };
        table.entries().try_for_each(|(name, entry)| self.check(name, entry, limit, what))
    }

    pub fn add_streams(&mut self, list: &Value) -> Result<(), Diagnostic> {
        for stream in list.items() {
            for end in ["from", "to"].into_iter().filter_map(|end| stream.get(end)) {
                let place = Value { key_span: end.span.clone(), ..end.clone() };
                self.check(end.text(), &place, MAX_VERTICES, "vertices")?;
            }
            let name = stream_name(stream);
            self.check(&name, stream, MAX_STREAMS, "streams")?;
            self.add_named(&name, stream, UNBOUND, 1.0, None)?;
        }
        Ok(())
    }

    pub fn add(&mut self, value: &Value) -> Result<(), Diagnostic> {
        self.add_copies(value, UNBOUND, 1.0, None)
    }

    fn check(&self, name: &str, at: &Value, limit: usize, what: &str) -> Result<(), Diagnostic> {
        let copies = self.indices.copies(&self.indices.named_by(name));
        self.refuse_above(copies, limit, what, (name, at))
    }

    fn refuse_above(
        &self,
        count: f64,
        limit: usize,
        what: &str,
        (name, at): (&str, &Value),
    ) -> Result<(), Diagnostic> {
        if count <= limit as f64 {
            return Ok(());
        }
        let place = Value { span: at.key_span.clone(), ..at.clone() };
        let factor = |index| {
            let count = show(self.indices.count(index) as f64);
            format!("`repeat.{}` ({count})", self.indices.name(index))
        };
        let factors = Vec::from_iter(self.indices.named_by(name).into_iter().map(factor));
        at_most(count, limit as f64, what, &place)
            .map_err(|error| error.help(format!("lower {}", factors.join(" or "))))
    }

    fn add_named(
        &mut self,
        name: &str,
        value: &Value,
        mut bound: CopyIndices,
        copies: f64,
        origin: TemplatePlace<'_>,
    ) -> Result<(), Diagnostic> {
        let free = self.indices.free_in(name, &bound);
        free.iter().for_each(|&index| bound[index] = Some(0));
        let copies = copies * self.indices.copies(&free);
        let origin = if free.is_empty() { origin } else { Some((name, value)) };
        if origin.is_some() {
            self.add_text(name, copies);
        }
        self.add_copies(value, bound, copies, origin)
    }

    fn add_text(&mut self, text: &str, copies: f64) {
        self.bytes += copies * (text.len() + braces(text).count() * self.longest_value) as f64;
    }

    fn add_copies(
        &mut self,
        value: &Value,
        bound: CopyIndices,
        copies: f64,
        origin: TemplatePlace<'_>,
    ) -> Result<(), Diagnostic> {
        if let Some(origin) = origin {
            self.values += copies;
            self.add_text(value.text(), copies);
            self.refuse_above(self.values, MAX_SEPARATORS, "values in copies", origin)?;
            self.refuse_above(self.bytes, MAX_COPIED_TEXT, "bytes of text in copies", origin)?;
        }
        for item in value.list().unwrap_or_default() {
            self.add_named(item.text(), item, bound, copies, origin)?;
        }
        value
            .entries()
            .try_for_each(|(key, entry)| self.add_named(key, entry, bound, copies, origin))
    }
}
