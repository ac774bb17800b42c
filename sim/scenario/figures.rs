//! The `[figures]` table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::read::settings::Placers;
use super::tree::Value;
use super::{FIGURES, NO_PLANNER};
use crate::input::Diagnostic;
use crate::metrics::{Level, Metric};

/// Which figures to draw, and how. What is `None` is left to the report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FigureSettings {
    /// Names from [`FIGURES`].
    pub only: Option<Vec<String>>,
    pub size: Option<FigureSize>,
    pub formats: Option<Vec<FigureFormat>>,
    /// The label of a placer, a planner or a swept key.
    pub names: BTreeMap<String, String>,
    /// Names that [`summary_column`] knows.
    pub summary_columns: Option<Vec<String>>,
    pub cdf: CdfView,
    /// By the figure's name.
    pub each: BTreeMap<String, FigureStyle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FigureSize {
    Column,
    Page,
    /// In points of 1/72 inch.
    #[serde(untagged)]
    Exact {
        width: f64,
        height: Option<f64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FigureFormat {
    Svg,
    Pdf,
    Png,
    Csv,
}

/// What one sample of the latency CDF is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CdfView {
    #[default]
    Messages,
    Sinks,
    Paths,
}

/// The settings of one figure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FigureStyle {
    pub title: Option<String>,
    pub x_label: Option<String>,
    pub y_label: Option<String>,
    pub x_range: Option<AxisRange>,
    pub y_range: Option<AxisRange>,
    pub x_scale: Option<AxisScale>,
    pub y_scale: Option<AxisScale>,
    pub size: Option<FigureSize>,
}

/// The ends of an axis; `from` is below `to`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AxisRange {
    pub from: f64,
    pub to: f64,
    /// The SI unit that both are in, such as `s` or `bit/s`; `None` for bare numbers.
    pub unit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AxisScale {
    Linear,
    Log,
}

impl FigureSettings {
    /// A placer's or planner's name for readers.
    pub(crate) fn shown<'a>(&'a self, name: &'a str) -> &'a str {
        self.names.get(name).map_or(name, String::as_str)
    }

    /// Reads the `[figures]` of a checked tree.
    pub(super) fn read(placers: &Placers<'_>, swept: &[String]) -> Result<Self, Diagnostic> {
        let Some(table) = placers.root.get("figures") else { return Ok(Self::default()) };
        let list = |key| table.get(key).map(|list| list.with_list(list.items().to_vec()));
        let mut settings = Self {
            only: typed(list("only").as_ref())?,
            size: size(table)?,
            formats: typed(list("formats").as_ref())?,
            summary_columns: table.get("summary_columns").map(columns).transpose()?,
            cdf: typed(table.get("cdf"))?.unwrap_or_default(),
            ..Self::default()
        };
        for (name, label) in table.entries_of("names") {
            // A label may stay while its key is not swept.
            let is_set = || name.split('.').try_fold(placers.root, |at, key| at.get(key)).is_some();
            let is_key = swept.iter().any(|key| key == name) || name.contains('.') && is_set();
            let known = placers.canonical(name).or((is_key || name == NO_PLANNER).then_some(name));
            let unknown = || {
                let error = label.key_error(format!("no placer or swept key is called `{name}`"));
                // Tables show only the end of a key.
                match swept.iter().find(|key| key.ends_with(&format!(".{name}"))) {
                    Some(key) => error.help(format!("write the whole key, \"{key}\"")),
                    None => {
                        error.suggest(name, swept.iter().map(String::as_str).chain(placers.names()))
                    }
                }
            };
            settings.names.insert(known.ok_or_else(unknown)?.into(), label.text().into());
        }
        for (name, figure) in table.entries().filter(|(name, _)| FIGURES.contains(name)) {
            let (x_scale, y_scale) = (typed(figure.get("x_scale"))?, typed(figure.get("y_scale"))?);
            let style = FigureStyle {
                title: typed(figure.get("title"))?,
                x_label: typed(figure.get("x_label"))?,
                y_label: typed(figure.get("y_label"))?,
                x_range: range(figure.get("x_range"), x_scale)?,
                y_range: range(figure.get("y_range"), y_scale)?,
                x_scale,
                y_scale,
                size: size(figure)?,
            };
            settings.each.insert(name.into(), style);
        }
        Ok(settings)
    }
}

/// The metric of a column of `summary.csv`, and whether the column is its change.
pub fn summary_column(name: &str) -> Option<(Metric, bool)> {
    let of_change = name.strip_suffix("_change");
    let metric = Metric::at(Level::Summary).find(|own| own.name() == of_change.unwrap_or(name))?;
    Some((metric, of_change.is_some()))
}

fn columns(list: &Value) -> Result<Vec<String>, Diagnostic> {
    if list.items().is_empty() {
        return Err(list
            .error("this list of columns is empty")
            .help("leave it out for the usual ones"));
    }
    let known = |item: &Value| {
        let name = item.text();
        summary_column(name).map(|_| name.to_string()).ok_or_else(|| {
            item.error(format!("`{name}` is no metric of summary.csv"))
                .suggest(name, Metric::at(Level::Summary).map(Metric::name))
        })
    };
    list.items().iter().map(known).collect()
}

fn typed<T: serde::de::DeserializeOwned>(value: Option<&Value>) -> Result<Option<T>, Diagnostic> {
    let read = |value: &Value| {
        serde_json::from_value(value.json()).map_err(|e| value.error(e.to_string()))
    };
    value.map(read).transpose()
}

fn size(table: &Value) -> Result<Option<FigureSize>, Diagnostic> {
    if let Some(exact) = table.get("size").filter(|size| size.table().is_some()) {
        exact.need("width", "\"85 mm\"")?;
    }
    typed(table.get("size"))
}

fn range(value: Option<&Value>, scale: Option<AxisScale>) -> Result<Option<AxisRange>, Diagnostic> {
    let Some((value, [low, high])) = value.map(|value| (value, value.items())) else {
        return Ok(None);
    };
    let (from, to) = (low.number().unwrap_or(0.0), high.number().unwrap_or(0.0));
    // Zero is zero in any unit.
    if low.dimension() != high.dimension() && (from != 0.0 || low.dimension().is_some()) {
        Err(value.error("the two ends have different kinds of unit"))
    } else if from >= to {
        Err(value.error("this range is empty").help("put the lower end first"))
    } else if from <= 0.0 && scale == Some(AxisScale::Log) {
        Err(low.error("a logarithmic axis starts above zero"))
    } else {
        Ok(Some(AxisRange { from, to, unit: high.dimension().map(|d| d.unit().into()) }))
    }
}
