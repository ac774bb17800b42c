//! A key with a range of values, as `capacity --vary KEY=LOW..HIGH` gives it.

use std::sync::Arc;

use super::counts::is_count;
use super::precedence::compete;
use super::tree::{Data, Document, Edit, Home, Value, parse_typed, split_path};
use super::{Point, Scenario};
use crate::input::Diagnostic;
use crate::input::quantity::{self, Dimension, join};

const EXAMPLE: &str = "write it as in --vary 'topology.links.up.bandwidth=1 Mbps..100 Mbps'";

#[derive(Clone, Debug)]
pub struct VariedKey {
    pub key: String,
    pub dimension: Option<Dimension>,
    /// It is a count.
    pub whole: bool,
    /// In SI units; the lower first.
    pub range: [f64; 2],
    /// The key's parts, and the place that errors point to.
    edit: Edit,
}

impl VariedKey {
    /// Reads `KEY=LOW..HIGH`, and holds both ends to the scenario's checks.
    pub fn read(scenario: &Scenario, text: &str) -> Result<Self, Diagnostic> {
        let home = Home::CommandLine(scenario.folder.clone());
        let document = Arc::new(Document { name: "--vary".into(), text: text.into(), home });
        let all = Value::new(Data::Text(text.into()), &document, 0..text.len());
        let parts =
            text.split_once('=').and_then(|(key, ends)| Some((key, ends.split_once("..")?)));
        let filled =
            |end: &str| !end.trim().is_empty() && !end.starts_with('.') && !end.contains("..");
        let Some((key, (low, _))) =
            parts.filter(|(_, (low, high))| !low.trim().is_empty() && filled(high))
        else {
            return Err(all.error("a range is KEY=LOW..HIGH").help(EXAMPLE));
        };
        let all = Value { key_span: 0..key.len(), ..all };
        let (path, dots) = (split_path(key, &all)?, key.len() + 1 + low.len());
        refuse_unsuited(scenario, &path, &all)?;

        let end = |span| Ok(Value { key_span: 0..key.len(), ..parse_typed(&document, span, 0)? });
        let [low, high]: [Result<_, Diagnostic>; 2] =
            [key.len() + 1..dots, dots + 2..text.len()].map(end);
        let (low, high) = (low?, high?);
        let (mut read, is_count) = (Vec::new(), is_count(&path, &scenario.registry));
        for value in [with_unit_of(low, &high), high] {
            let value = match value.data {
                Data::Real(end) if is_count && end.is_finite() => {
                    value.with(Data::Integer(end.round() as i128))
                }
                _ => value,
            };
            let edit = Edit { path: path.clone(), value };
            let (point, checked) = scenario.point_with(0, &edit)?;
            point.instance(0, 0)?;
            let number = checked.number().ok_or_else(|| {
                let error = edit.value.error(format!("`{}` takes no number here", path.join(".")));
                error.help("vary a number or a quantity; try other values under [sweep]")
            })?;
            read.push((number, checked));
        }
        let (ends, checked) = ([read[0].0, read[1].0], &read[1].1);
        if ends[0] == ends[1] {
            return Err(all.error("the two ends of the range are equal").help(EXAMPLE));
        }
        Ok(Self {
            key: path.join("."),
            dimension: checked.dimension(),
            whole: is_count && checked.dimension().is_none(),
            range: [ends[0].min(ends[1]), ends[0].max(ends[1])],
            edit: Edit { path, value: all },
        })
    }

    /// A point of the scenario's sweep, with the key at this value.
    pub fn point(
        &self,
        scenario: &Scenario,
        index: usize,
        value: f64,
    ) -> Result<Point, Diagnostic> {
        let data = match self.dimension {
            Some(dimension) => Data::Text(join(&quantity::plain(value), dimension.unit()).into()),
            None if self.whole => Data::Integer(value as i128),
            None => Data::Real(value),
        };
        let edit = Edit { path: self.edit.path.clone(), value: self.edit.value.with(data) };
        Ok(scenario.point_with(index, &edit)?.0)
    }
}

/// In `1..100 Mbps`, the unit is that of both ends.
fn with_unit_of(low: Value, high: &Value) -> Value {
    let ends = high.text().char_indices().skip(1).map(|(at, _)| high.text()[at..].trim());
    let mut units = ends.filter(|end| !end.contains(|c: char| c.is_ascii_digit()));
    let unit =
        units.find(|end| Dimension::ALL.iter().any(|dimension| dimension.scale(end).is_ok()));
    match low.number().zip(unit) {
        Some((number, unit)) => low.with_text(&join(&quantity::plain(number), unit)),
        None => low,
    }
}

fn refuse_unsuited(scenario: &Scenario, path: &[String], place: &Value) -> Result<(), Diagnostic> {
    let key = path.join(".");
    if scenario.params.iter().any(|param| param.key == key) {
        let error = place.key_error(format!("`{key}` is both swept and varied"));
        return Err(error.help(format!("take it out of [sweep], as --set '{key}=VALUE' does")));
    }
    let parts = |key: &str| Vec::from_iter(key.split('.').map(String::from));
    if let Some(rival) = scenario.params.iter().find(|param| compete(&parts(&param.key), path)) {
        let error =
            place.key_error(format!("`{key}` would replace `{}`, which is swept", rival.key));
        return Err(error.help(format!("take that out of [sweep], as --set '{key}=VALUE' does")));
    }
    let of_study = matches!(&*path[0], "run" | "sweep" | "figures" | "compare" | "format");
    if of_study && key != "run.max_backlog" {
        let error =
            place.key_error(format!("`{key}` is no part of the system, so it has no capacity"));
        return Err(error.help("vary a key of the application, the topology or the events"));
    }
    Ok(())
}
