//! The `[sweep]` table: a grid whose points are computed on demand.

use super::counts::is_count;
use super::tree::{Data, Edit, Value, check, flatten, split_path};
use crate::input::Diagnostic;
use crate::input::keys::SECTIONS;
use crate::input::keys::common::ABOUT;
use crate::input::keys::study::RANGE;
use crate::input::limits::MAX_POINTS;
use crate::input::quantity::{join, tidy};
use crate::placers::Registry;
use crate::scenario::tree::at_most;

#[derive(Clone, Debug, Default)]
pub struct Sweep {
    /// The keys of one axis move together. The last axis changes fastest.
    pub axes: Vec<Vec<Swept>>,
}

#[derive(Clone, Debug)]
pub struct Swept {
    pub path: Vec<String>,
    /// A list, or a checked range.
    pub values: Value,
    /// It is a count, so that a range is rounded.
    whole: bool,
    /// Its values are tables that differ only in their `use`.
    differs_in_use: bool,
}

impl Swept {
    fn read(key: &str, values: &Value, registry: &Registry) -> Result<Self, Diagnostic> {
        let path = split_path(key, values)?;
        if matches!(path[0].as_str(), "sweep" | "figures")
            || ABOUT.iter().any(|k| k.name == path[0])
        {
            return Err(
                values.key_error(format!("`{}` changes no run, so it cannot be swept", path[0]))
            );
        }
        let whole = is_count(&path, registry);
        if values.table().is_none() {
            return match values.list() {
                Some([_, ..]) => {
                    let differs_in_use = differ_in_use(values.items());
                    Ok(Self { path, values: values.clone(), whole, differs_in_use })
                }
                _ => Err(values
                    .error(format!("the sweep of `{key}` has no list of values"))
                    .help("give a list such as [1, 2], or a range such as { from = 1, to = 9, steps = 5 }")),
            };
        }
        let range = check(values, &RANGE, &format!("sweep.{key}"), registry)?;
        let (from, to) = (range.need("from", "1")?, range.need("to", "9")?);
        let steps = range.need("steps", "5")?;
        let whole = whole && from.dimension().is_none();
        let swept = Self { path, values: range.clone(), whole, differs_in_use: false };
        if from.dimension() != to.dimension() {
            Err(range.error("`from` and `to` have different kinds of unit"))
        } else if swept.is_log() && [from, to].iter().any(|end| end.number() <= Some(0.0)) {
            Err(range.error("a logarithmic range lies above zero"))
        } else if (swept.len() == 1) != (from.number() == to.number()) {
            Err(steps
                .error("`steps` counts both ends: it is 1 if they are equal, and otherwise more"))
        } else {
            Ok(swept)
        }
    }

    pub fn key(&self) -> String {
        self.path.join(".")
    }

    pub fn len(&self) -> usize {
        self.values.whole_at("steps").map_or(self.values.items().len(), |steps| steps as usize)
    }

    pub fn is_log(&self) -> bool {
        self.values.get("scale").is_some_and(|scale| scale.text() == "log")
    }

    /// Whether results show this value by the name of a runtime.
    pub fn is_by_name(&self, value: &Value) -> bool {
        self.path == ["runtime"] && (value.table().is_none() || self.differs_in_use)
    }

    pub fn edit(&self, index: usize) -> Edit {
        let value =
            self.values.list().map_or_else(|| self.step(index), |items| items[index].clone());
        let value = Value { key_span: self.values.key_span.clone(), path: None, ..value };
        Edit { path: self.path.clone(), value }
    }

    fn step(&self, index: usize) -> Value {
        let [from, to] = ["from", "to"].map(|end| self.values.number_at(end).unwrap_or(0.0));
        let share = index as f64 / (self.len() - 1).max(1) as f64;
        let number = match self.is_log() {
            _ if share == 1.0 => to,
            true => from * libm::pow(to / from, share),
            false => from + (to - from) * share,
        };
        // Twelve digits keep a value the same when the range around it is extended. A seed has more.
        let is_long = self.whole && number >= 1e11;
        let short = format!("{number:.11e}").parse().unwrap_or(tidy(number));
        let number = if is_long { number } else { short };
        match self.values.get("from").and_then(Value::dimension) {
            Some(dimension) => self.values.with_text(&join(&number.to_string(), dimension.unit())),
            None if self.whole => self.values.with(Data::Real(number.round())),
            None => self.values.with(Data::Real(number)),
        }
    }
}

impl Sweep {
    pub fn read(table: &Value, registry: &Registry) -> Result<Self, Diagnostic> {
        if table.table().is_none() {
            return Err(table.error("`sweep` is a table of dotted keys and their values"));
        }
        let is_range = |table: &Value| ["from", "to", "steps"].iter().any(|key| table.has(key));
        let starts_path =
            |key: &str| SECTIONS.iter().any(|section| key.split('.').next() == Some(section.name));
        let read = |table: &Value| -> Result<Vec<_>, _> {
            flatten(table, &is_range)
                .iter()
                .map(|(key, values)| Swept::read(key, values, registry))
                .collect()
        };
        let mut sweep = Self::default();
        for (name, value) in table.entries() {
            // A table of whole keys is a group; any other table is the start of a dotted key.
            let whole_keys = value.entries().next().is_some()
                && value.entries().all(|(key, _)| starts_path(key));
            if whole_keys {
                let group = read(value)?;
                if let Some(odd) = group.iter().find(|swept| swept.len() != group[0].len()) {
                    let (first, count) = (group[0].key(), group[0].len());
                    let message = format!(
                        "`{}` has {} values, but `{first}` has {count}",
                        odd.key(),
                        odd.len()
                    );
                    return Err(odd
                        .values
                        .error(message)
                        .help("keys that move together need as many values each"));
                }
                sweep.axes.push(group);
            } else {
                let keys = read(&table.with_table([(name, value.clone())]))?;
                sweep.axes.extend(keys.into_iter().map(|swept| vec![swept]));
            }
        }
        let points = sweep.axes.iter().map(|axis| axis[0].len() as f64).product();
        at_most(points, MAX_POINTS as f64, "points in the sweep", table)?;
        let mut seen = std::collections::BTreeSet::new();
        if let Some(twice) = sweep.keys().find(|swept| !seen.insert(&swept.path)) {
            return Err(twice.values.key_error(format!("`{}` is swept twice", twice.key())));
        }
        sweep.axes.iter().try_for_each(|axis| refuse_repeats(axis))?;
        Ok(sweep)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Swept> {
        self.axes.iter().flatten()
    }

    pub fn points(&self) -> usize {
        self.axes.iter().map(|axis| axis[0].len()).product()
    }

    /// For each axis, how far apart the points are that differ by one step along it.
    pub fn strides(&self) -> impl Iterator<Item = (&[Swept], usize)> {
        self.axes.iter().scan(self.points(), |stride, axis| {
            *stride /= axis[0].len();
            Some((&axis[..], *stride))
        })
    }

    /// The value of each key at one point.
    pub fn edits(&self, point: usize) -> Vec<Edit> {
        let of_axis = |(axis, stride): (&[Swept], usize)| -> Vec<_> {
            axis.iter().map(|swept| swept.edit(point / stride % swept.len())).collect()
        };
        self.strides().flat_map(of_axis).collect()
    }
}

/// A resolved scenario has such tables where an override reached into swept names.
fn differ_in_use(values: &[Value]) -> bool {
    let rest = |value: &Value| {
        let mut rest = value.clone();
        rest.table_mut().shift_remove("use").map(|_| rest.json())
    };
    values.len() > 1 && values.iter().all(|own| own.has("use") && rest(own) == rest(&values[0]))
}

/// Two equal points would be counted as independent runs of one.
fn refuse_repeats(axis: &[Swept]) -> Result<(), Diagnostic> {
    if axis.iter().any(|swept| swept.values.list().is_none() && !swept.whole) {
        return Ok(());
    }
    let mut seen = std::collections::BTreeSet::new();
    for index in 0..axis[0].len() {
        let values: Vec<_> =
            axis.iter().map(|swept| swept.edit(index).value.json().to_string()).collect();
        if let Some(twice) = seen.replace(values) {
            let error = axis[0]
                .edit(index)
                .value
                .error(format!("the sweep has {} twice", twice.join(" with ")));
            return Err(match axis {
                [range] if range.values.list().is_none() => error
                    .note(format!("`{}` is a count, so its range is rounded", range.key()))
                    .help(format!("take fewer `steps`, or list the values{}", distinct(range))),
                _ => error.help("remove one, or take fewer steps"),
            });
        }
    }
    Ok(())
}

/// `, as in [1, 2, 4]`: each value of a rounded range once, if they are few.
fn distinct(range: &Swept) -> String {
    const MOST: usize = 30;
    let mut values = indexmap::IndexSet::new();
    for index in 0..range.len() {
        values.insert(range.edit(index).value.json().to_string());
        if values.len() > MOST {
            return String::new();
        }
    }
    format!(", as in [{}]", Vec::from_iter(values).join(", "))
}
