//! The sweep points that a table shows, and the columns that name them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::table::{Column, GUTTER, Table};
use crate::model::{Bandwidth, Bytes, CpuSpeed, EnergyPerByte, Rate, Seconds, Watts};
use crate::report::thinning::subgrid;
use crate::study::{Datum, Params, SweptKey};

/// Swept keys that need more space than this get a table of their own.
const MAX_WIDTH: usize = 40;

/// Some of a sweep's points.
pub struct ShownPoints<'a> {
    keys: &'a [SweptKey],
    /// Each with its position in the sweep.
    points: Vec<(usize, &'a Params)>,
    of: usize,
    heading: fn(&SweptKey, &[SweptKey]) -> String,
}

impl<'a> ShownPoints<'a> {
    /// At most `most` of the points.
    pub fn new(keys: &'a [SweptKey], all: &[(usize, &'a Params)], most: usize) -> Self {
        let params: Vec<_> = all.iter().map(|&(_, params)| params).collect();
        let points = subgrid(keys, &params, most).into_iter().map(|at| all[at]).collect();
        Self { keys, points, of: all.len(), heading: param_label }
    }

    /// For readers who have not seen the scenario, keys are headed as the figures' axes are.
    pub fn in_words(self) -> Self {
        Self { heading: param_words, ..self }
    }

    pub fn has(&self, point: usize) -> bool {
        self.points.iter().any(|(shown, _)| *shown == point)
    }

    /// Says what is left out, and that `whole` has it.
    pub fn note(&self, whole: &str) -> Option<String> {
        let (shown, of) = (self.points.len(), self.of);
        (shown < of)
            .then(|| format!("Shown are {shown} of {of} sweep points; {whole} has them all."))
    }

    /// A row for each point, and a column for each key.
    fn columns(&self) -> Vec<Column> {
        let column = |key: &SweptKey| {
            let values: Vec<_> =
                self.points.iter().map(|(_, params)| params.get(&key.key)).collect();
            let cells = |text: fn(&SweptKey, &Value) -> String| {
                values
                    .iter()
                    .map(|v| v.map(|v| text(key, v)).unwrap_or_default())
                    .collect::<Vec<_>>()
            };
            let distinct = |cells: &[String]| cells.iter().collect::<BTreeSet<_>>().len();
            let (short, exact) = (cells(param_value), cells(exact));
            let cells = if distinct(&short) < distinct(&exact) { exact } else { short };
            let numeric = values.iter().flatten().all(|value| value.is_number());
            Column { numeric, ..Column::text(&(self.heading)(key, self.keys), cells) }
        };
        self.keys.iter().map(column).collect()
    }

    fn numbers(&self) -> Column {
        Column::numeric("point", self.points.iter().map(|(point, _)| (point + 1).to_string()))
    }

    /// The keys' values by the number of the point, when they are too wide to label rows.
    pub fn legend(&self) -> Option<Table> {
        let values = self.columns();
        (values.iter().map(|column| column.width() + GUTTER).sum::<usize>() > MAX_WIDTH)
            .then(|| Table { title: "Sweep points".into(), labels: vec![self.numbers()], values })
    }

    /// The label columns of rows at these points. Only the first row of a point is labelled.
    pub fn labels(&self, rows: &[usize]) -> Vec<Column> {
        let columns = self.legend().map_or_else(|| self.columns(), |legend| legend.labels);
        let spread = |column: Column| {
            let cells = rows.iter().enumerate().map(|(row, point)| {
                let position = self.points.iter().position(|(shown, _)| shown == point);
                let first = row == 0 || rows[row - 1] != *point;
                position.filter(|_| first).map(|at| column.cells[at].clone()).unwrap_or_default()
            });
            Column { cells: cells.collect(), ..column }
        };
        columns.into_iter().map(spread).collect()
    }
}

/// Its label, or else its end, with as many parts as tell it from the others, and at least two.
pub fn param_label(SweptKey { key, label, .. }: &SweptKey, all: &[SweptKey]) -> String {
    let ends = key.rmatch_indices('.').skip(1).map(|(dot, _)| &key[dot..]);
    let mut unique =
        ends.filter(|end| all.iter().filter(|other| other.key.ends_with(end)).count() == 1);
    label.as_deref().or_else(|| Some(&unique.next()?[1..])).unwrap_or(key).into()
}

/// Its label, or else words such as `rate of camera`.
pub fn param_words(key: &SweptKey, all: &[SweptKey]) -> String {
    if let Some(label) = &key.label {
        return label.clone();
    }
    let short = param_label(key, all);
    match short.rsplit_once('.') {
        Some(("objective", "wan")) => "weight of WAN traffic".into(),
        Some(("objective", metric)) => format!("weight of {metric}"),
        Some(("repeat", index)) => format!("{index} count"),
        Some(("recovery", "checkpoint_every")) => "checkpoint interval".into(),
        Some(("recovery", "detect_after")) => "time to detect a failure".into(),
        Some(("runtime" | "recovery", what)) => what.replace('_', " "),
        Some((owner, "cpu")) => format!("CPU of {owner}"),
        Some((owner, "for")) => format!("length of {owner}"),
        Some((owner, "at")) => format!("time of {owner}"),
        Some((owner, what @ ("nodes" | "cores" | "replicas"))) => {
            format!("number of {what} of {owner}")
        }
        Some((owner, what)) => format!("{} of {owner}", what.replace('_', " ")),
        None => short,
    }
}

/// `camera.rate = 50/s, uplink.latency = 10 ms`.
pub fn describe(keys: &[SweptKey], params: &Params) -> String {
    let setting = |key: &SweptKey| {
        Some(format!("{} = {}", param_label(key, keys), param_value(key, params.get(&key.key)?)))
    };
    keys.iter().filter_map(setting).collect::<Vec<_>>().join(", ")
}

fn exact(key: &SweptKey, value: &Value) -> String {
    match &key.unit {
        Some(unit) if value.is_number() => format!("{value} {unit}").replace(" /", "/"),
        _ => Datum::swept(value).to_string(),
    }
}

/// A value as readers see it: rounded, with its unit.
pub fn param_value(key: &SweptKey, value: &Value) -> String {
    let Some(number) = value.as_f64() else { return Datum::swept(value).to_string() };
    match key.unit.as_deref() {
        Some("s") => Seconds(number).to_string(),
        Some("B") => Bytes(number).to_string(),
        Some("/s") => Rate(number).to_string(),
        Some("bit/s") => Bandwidth(number).to_string(),
        Some("IPS") => CpuSpeed(number).to_string(),
        Some("W") => Watts(number).to_string(),
        Some("J/B") => EnergyPerByte(number).to_string(),
        None if value.is_f64() => format!("{number:.3e}").parse().unwrap_or(number).to_string(),
        _ => exact(key, value),
    }
}
