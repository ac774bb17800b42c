//! Holds values to their shapes, and gives them back in one spelling with quantities in SI units.

use std::sync::Arc;

use super::scalar::{Checked, expected, measure, number, plain_word, text, valid_name, word};
use super::{Data, Entries, TrackData, Value, flatten, parse, streams};
use crate::input::keys::application::STREAM;
use crate::input::keys::common::{COUNT, SPAN};
use crate::input::keys::figures::figure_keys;
use crate::input::keys::mobility::{MODEL, POINT};
use crate::input::keys::study::placer_keys;
use crate::input::keys::{Bounds, CHANGES, FileType, Key, SCENARIO, Shape};
use crate::input::quantity::{self, Dimension};
use crate::model::wording::listed;
use crate::model::{Coordinates, LatLon, Position};
use crate::placers::{OptionSpec, Registry};

/// Checks the value at the dotted key `path`.
pub fn check(value: &Value, shape: &Shape, path: &str, registry: &Registry) -> Checked {
    Checker(registry).value(value, shape, path.into())
}

/// The registry's name for a placer, and its options.
pub fn find_placer<'a>(
    registry: &'a Registry,
    name: &str,
) -> Option<(&'a str, &'static [OptionSpec])> {
    let (all, plain) = (registry.list(), plain_word(name));
    let exact = all.iter().find(|placer| placer.0 == name);
    exact.or_else(|| all.iter().find(|p| plain_word(p.0) == plain)).map(|p| (p.0, p.2))
}

struct Checker<'a>(&'a Registry);

impl Checker<'_> {
    fn value(&self, value: &Value, shape: &Shape, path: Arc<str>) -> Checked {
        self.shaped(&Value { path: Some(path), ..value.clone() }, shape)
    }

    fn shaped(&self, value: &Value, shape: &Shape) -> Checked {
        match shape {
            Shape::Number(bounds) => number(value, bounds),
            Shape::Drawn(bounds) if value.table().is_some() => self.draw(value, bounds),
            Shape::Drawn(_) if value.list().is_some() => Err(expected(value, "one value")
                .help("draw one with { choice = [..] } or { uniform = [.., ..] }, or try each under [sweep]")),
            Shape::Drawn(bounds) => number(value, bounds),
            Shape::SpanOrCount => {
                let text = value.first_scalar().text();
                let is_count = text.is_empty() || quantity::number(text).is_ok();
                self.shaped(value, &Shape::Drawn(if is_count { COUNT } else { SPAN }))
            }
            Shape::Measure => measure(value),
            Shape::Flag => match (&value.data, plain_word(value.text()).as_str()) {
                (Data::Flag(_), _) => Ok(value.clone()),
                (_, word @ ("true" | "false")) => Ok(value.with(Data::Flag(word == "true"))),
                _ => Err(expected(value, "true or false")),
            },
            Shape::Text => text(value),
            Shape::Word(words) => word(value, words),
            Shape::List(item @ Shape::Word(_)) => self.list(&commas(value), item),
            Shape::List(item) => self.list(value, item),
            Shape::Names => self.list(&commas(value), &Shape::Text),
            Shape::Pair(first, second) => match value.list() {
                Some([a, b]) => {
                    Ok(value.with_list(vec![self.item(value, a, first)?, self.item(value, b, second)?]))
                }
                _ => Err(expected(value, "a list of two values")),
            },
            Shape::Table(groups) => self.table(value, groups),
            Shape::Named(entry) => self.entries(value, |name, value| {
                valid_name(name).map_err(|error| value.key_error(error))?;
                self.shaped(value, entry)
            }),
            Shape::Either(_, table) if value.table().is_some() => self.shaped(value, table),
            Shape::Either(plain @ Shape::Word(_), table) => {
                self.shaped(value, plain).map_err(|error| match table.keys().next() {
                    Some(key) => error.note(format!("it can also be a table with `{}`", key.name)),
                    None => error,
                })
            }
            Shape::Either(plain, _) => self.shaped(value, plain),
            Shape::File(..) if matches!(value.data, Data::Trace(..)) => Ok(value.clone()),
            Shape::File(FileType::Trace, table) => trace(&self.shaped(value, table)?),
            Shape::File(_, table) => self.shaped(value, table),
            Shape::CountOrNames => index_values(value),
            Shape::Streams => self.list(&streams::one_by_one(value)?, &STREAM),
            Shape::Track if matches!(value.data, Data::Track(_)) => Ok(value.clone()),
            Shape::Track if value.list().is_some() => self.list(value, &POINT).map(track),
            Shape::Track if value.entries().any(|(key, _)| POINT.keys().any(|own| own.name == key)) => {
                self.list(&value.with_list(vec![value.clone()]), &POINT).map(track)
            }
            Shape::Track => self.shaped(value, &MODEL),
            Shape::Changes => self.changes(value),
            Shape::Placer => self.placer(value),
            Shape::Figures => self.table(value, &[&figure_keys()]),
            Shape::Labels => self.labels(value),
            Shape::Sweep => Ok(value.clone()),
        }
    }

    fn item(&self, list: &Value, item: &Value, shape: &Shape) -> Checked {
        self.shaped(&Value { path: list.path.clone(), ..item.clone() }, shape)
    }

    fn list(&self, value: &Value, shape: &Shape) -> Checked {
        let Some(items) = value.list() else { return self.shaped(value, shape) };
        let items = items.iter().map(|item| self.item(value, item, shape));
        Ok(value.with_list(items.collect::<Result<_, _>>()?))
    }

    fn entries(&self, value: &Value, each: impl Fn(&str, &Value) -> Checked) -> Checked {
        let Some(entries) = value.table() else { return Err(expected(value, "a table")) };
        let mut table = Entries::with_capacity(entries.len());
        for (key, entry) in entries {
            let path = match value.path.as_deref() {
                None | Some("") => Arc::clone(key),
                Some(parent) => format!("{parent}.{key}").into(),
            };
            table.insert(Arc::clone(key), each(key, &Value { path: Some(path), ..entry.clone() })?);
        }
        Ok(value.with(Data::Table(table.into())))
    }

    fn table(&self, value: &Value, groups: &[&[Key]]) -> Checked {
        let keys = || groups.iter().copied().flatten();
        if value.table().is_none() {
            let some = listed(&Vec::from_iter(keys().map(|key| format!("`{}`", key.name))), 4);
            return Err(
                expected(value, "a table").help(format!("write it as {{ … }}, with {some}"))
            );
        }
        if keys().any(|key| key.name == "format") {
            parse::refuse_newer(value)?;
        }
        self.entries(value, |name, entry| match keys().find(|key| key.name == name) {
            Some(key) => self.shaped(entry, &key.shape),
            None => {
                let error = entry.key_error(format!("unknown key `{name}`"));
                let mut top = SCENARIO.keys();
                let nested = value.path.as_deref().is_some_and(|path| !path.is_empty());
                Err(match nested && top.any(|key| key.name == name) {
                    true => error.help(format!(
                        "`{name}` belongs at the top of the scenario, above the first [table]"
                    )),
                    false => error.suggest(name, keys().map(|key| key.name)),
                })
            }
        })
    }

    fn draw(&self, value: &Value, bounds: &Bounds) -> Checked {
        let draw = self.entries(value, |kind, values| {
            if !matches!(kind, "uniform" | "choice") {
                let error = values.key_error(format!("unknown kind of draw `{kind}`"));
                return Err(error.suggest(kind, ["uniform", "choice"]));
            }
            let list = values.with_list(values.items().to_vec());
            let list = self.list(&list, &Shape::Number(*bounds))?;
            match (kind, list.items()) {
                ("choice", []) => Err(list.error("there is nothing to choose from")),
                ("choice", _) => Ok(list),
                (_, [low, high]) if low.number() <= high.number() => Ok(list),
                (_, [_, _]) => Err(list.error("the ends are reversed").help("put the lower first")),
                _ => Err(expected(values, "a list of the two ends")),
            }
        })?;
        match draw.entries().count() {
            1 => Ok(draw),
            _ => Err(value.error("a draw has either `uniform` or `choice`")),
        }
    }

    fn changes(&self, value: &Value) -> Checked {
        if value.table().is_none() {
            return Err(expected(value, "a table of dotted keys and their new values"));
        }
        let flat = flatten(value, &|table| table.has("uniform") || table.has("choice"));
        let flat = value.with_table(flat.iter().map(|(key, value)| (key.as_str(), value.clone())));
        self.entries(&flat, |path, entry| {
            let last = path.rsplit('.').next().unwrap_or(path);
            match CHANGES.iter().find(|key| key.name == last) {
                Some(key) => self.shaped(entry, &key.shape),
                None => Err(entry
                    .key_error(format!("an event cannot set `{last}`"))
                    .suggest(last, CHANGES.iter().map(|key| key.name))),
            }
        })
    }

    fn labels(&self, value: &Value) -> Checked {
        if value.table().is_none() {
            return Err(expected(value, "a table"));
        }
        let flat = flatten(value, &|_| false);
        let flat = value.with_table(flat.iter().map(|(key, value)| (key.as_str(), value.clone())));
        self.entries(&flat, |_, label| self.shaped(label, &Shape::Text))
    }

    fn placer(&self, value: &Value) -> Checked {
        if value.table().is_none() {
            return Err(expected(value, "a table").help("write it as { use = \"rtr\" }"));
        }
        let own = value.path.as_deref().and_then(|path| path.rsplit('.').next()).unwrap_or("");
        let given =
            value.get("use").map(|kind| self.item(value, kind, &Shape::Text)).transpose()?;
        let name = given.as_ref().map_or(own, Value::text);
        let Some((kind, options)) = find_placer(self.0, name) else {
            let message = format!("no placer is called `{name}`");
            let error = given.as_ref().map_or_else(
                || value.key_error(&message).note("a variant says which placer it is with `use`"),
                |given| given.error(&message),
            );
            return Err(error.suggest(name, self.0.list().iter().map(|placer| placer.0)));
        };
        let mut table = self.table(value, &[&placer_keys(options)])?;
        let kind = Value { implied: given.is_none(), ..value.with_text(kind) };
        table.table_mut().insert("use".into(), kind);
        Ok(table)
    }
}

/// What an index of `repeat` runs through: a count, or a list of names.
pub fn index_values(value: &Value) -> Checked {
    let is_number = value.number().is_some() || quantity::number(value.text()).is_ok();
    let names = commas(value);
    match names.list() {
        _ if is_number => number(value, &COUNT),
        Some([]) => Err(value.error("this list has no names").help("give one at least")),
        Some(items) => {
            let name = |item| text(item).map(|name| name.with_text(name.text().trim()));
            Ok(names.with_list(items.iter().map(name).collect::<Result<_, _>>()?))
        }
        None => Err(expected(value, "a count or a list of names")
            .help("write it as 40, or as [\"north\", \"south\"]")),
    }
}

/// On the command line, `a,b` is a list.
fn commas(value: &Value) -> Value {
    if !value.text().contains(',') || !matches!(value.document.home, super::Home::CommandLine(_)) {
        return value.clone();
    }
    let parts = value.text().split(',').filter(|part| !part.trim().is_empty());
    value.with_list(parts.map(|part| value.with_text(part)).collect())
}

/// Checked points as a file would give them, so that both have one fingerprint. A list with draws
/// or faults is left for the reader.
fn track(list: Value) -> Value {
    let point = |(index, point): (usize, &Value)| {
        let at = point.number_at("at").or((index == 0).then_some(0.0))?;
        let place = match ["x", "y", "lat", "lon"].map(|key| point.number_at(key)) {
            [Some(x), Some(y), None, None] => Coordinates::Plane(Position { x, y }),
            [None, None, Some(lat), Some(lon)] => Coordinates::Globe(LatLon { lat, lon }),
            _ => return None,
        };
        Some((at, place))
    };
    let points: Option<Vec<_>> = list.items().iter().enumerate().map(point).collect();
    match points.filter(|_| !list.has_draws()).and_then(|points| TrackData::new(&points, 1.0)) {
        Some(track) => list.with(Data::Track(track.into())),
        None => list,
    }
}

/// A checked table of steps, as a trace file would give it.
fn trace(table: &Value) -> Checked {
    let of_link = table.path.as_deref().is_some_and(|path| path.starts_with("topology."));
    let (dimension, example) = match of_link {
        true => (Dimension::Bandwidth, r#"[["0 s", "10 Mbps"], ["60 s", "2 Mbps"]]"#),
        false => (Dimension::Rate, r#"[["0 s", "10/s"], ["60 s", "40/s"]]"#),
    };
    let list = table.need("steps", example)?;
    let mut steps: Vec<(f64, f64)> = Vec::new();
    for step in list.items() {
        let number = |at: usize| step.items().get(at).and_then(Value::number).unwrap_or(0.0);
        if steps.last().map_or(number(0) > 0.0, |last| number(0) <= last.0) {
            return Err(step.error("the times of a trace start at \"0 s\" and rise"));
        }
        steps.push((number(0), number(1)));
    }
    if steps.is_empty() {
        return Err(list.error("a trace needs one step at least"));
    }
    Ok(table.with(Data::trace(steps.into_iter(), dimension)))
}
