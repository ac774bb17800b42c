//! Applies the scenario's `[figures]` table to a figure.

use indexmap::IndexMap;

use crate::model::wording::listed;
use crate::report::chart::{Axis, COLUMN, Figure, PAGE, Panel, Plot, Scale, Series, Unit};
use crate::scenario::{AxisRange, AxisScale, FigureSettings, FigureSize, FigureStyle};

/// What the table says of the x or the y axis.
struct AxisSettings<'a> {
    letter: char,
    label: &'a Option<String>,
    range: &'a Option<AxisRange>,
    scale: Option<AxisScale>,
}

impl AxisSettings<'_> {
    fn any(&self) -> bool {
        self.label.is_some() || self.range.is_some() || self.scale.is_some()
    }

    /// Gives what had to be ignored, and why.
    fn apply(&self, axis: &mut Axis) -> Option<String> {
        let letter = self.letter;
        axis.label = self.label.clone().unwrap_or(axis.label.clone());
        match self.scale {
            Some(AxisScale::Log) => {
                (axis.scale, axis.range) = (Scale::Log, axis.range.filter(|r| r[0] > 0.0))
            }
            Some(AxisScale::Linear) if axis.scale != Scale::Fitted => axis.scale = Scale::Linear,
            _ => {}
        }
        let range = self.range.as_ref()?;
        let factor = match (range.unit.as_deref().map(Unit::of_symbol), axis.unit) {
            (Some(Some(Unit::BitsPerSecond)), Unit::BytesPerSecond) => 0.125,
            (Some(Some(Unit::Seconds)), Unit::Hours) => 1.0,
            (Some(Some(given)), unit) if given == unit => 1.0,
            (None, Unit::Plain | Unit::Count | Unit::Share | Unit::DollarsPerMonth) => 1.0,
            (_, unit) => {
                let example = crate::report::draw::quantity(100.0, unit);
                let fix = match unit {
                    Unit::Plain | Unit::Count | Unit::Share | Unit::DollarsPerMonth => {
                        "bare numbers".into()
                    }
                    _ => format!("quantities such as \"{example}\""),
                };
                return Some(format!("{letter}_range is ignored: this axis takes {fix}"));
            }
        };
        if self.scale == Some(AxisScale::Log) && range.from <= 0.0 {
            return Some(format!("{letter}_range is ignored: a log scale has to start above zero"));
        }
        axis.range = Some([range.from * factor, range.to * factor]);
        None
    }
}

/// Hides the series that no panel can show within these ranges of x and y, and names them.
fn hide_outside(panels: &mut [Panel<Series>], ranges: [Option<[f64; 2]>; 2]) -> Option<String> {
    let mut outside = IndexMap::<String, bool>::new();
    for series in panels.iter().flat_map(|panel| &panel.items) {
        let points = series.points.iter().filter_map(|point| Some([point.x, point.y?]));
        let is_beyond = |axis: usize| {
            let mut values = points.clone().map(|point| point[axis]);
            ranges[axis].is_some_and(|[low, high]| {
                values.clone().all(|value| value < low) || values.all(|value| value > high)
            })
        };
        if points.clone().next().is_some() && !series.label.is_empty() {
            *outside.entry(series.label.clone()).or_insert(true) &= is_beyond(0) || is_beyond(1);
        }
    }
    outside.retain(|_, is_outside| *is_outside);
    for series in panels.iter_mut().flat_map(|panel| &mut panel.items) {
        series.hidden = outside.contains_key(&series.label);
    }
    let labels = Vec::from_iter(outside.keys());
    (!labels.is_empty()).then(|| format!("Outside the range shown: {}.", listed(&labels, 6)))
}

/// Gives a warning for each setting that does not suit the figure.
pub fn apply(figure: &mut Figure, settings: &FigureSettings, kind: &str) -> Vec<String> {
    let unset = FigureStyle::default();
    let style = settings.each.get(kind).unwrap_or(&unset);
    (figure.width, figure.height) = match style.size.or(settings.size) {
        Some(FigureSize::Column) => (Some(COLUMN), None),
        Some(FigureSize::Page) => (Some(PAGE), None),
        Some(FigureSize::Exact { width, height }) => (Some(width), height),
        None => (None, None),
    };
    figure.title.clone_from(&style.title);
    let x = AxisSettings {
        letter: 'x',
        label: &style.x_label,
        range: &style.x_range,
        scale: style.x_scale,
    };
    let y = AxisSettings {
        letter: 'y',
        label: &style.y_label,
        range: &style.y_range,
        scale: style.y_scale,
    };
    let ignored = match &mut figure.plot {
        Plot::Lines { panels, .. } => {
            let ignored = vec![x.apply(&mut figure.x), y.apply(&mut figure.y)];
            let ranges = [(x, &figure.x), (y, &figure.y)]
                .map(|(given, axis)| given.range.as_ref().and(axis.range));
            figure.notes.extend(hide_outside(panels, ranges));
            ignored
        }
        // Bars have one axis, which is y in the same figure of a sweep. Either letter sets it.
        Plot::Bars(panels) => {
            let mut given = if y.any() { y } else { x };
            let stacked =
                panels.iter().flat_map(|panel| &panel.items).any(|bar| bar.parts.len() > 1);
            let refused = given.scale.take_if(|scale| stacked && *scale == AxisScale::Log);
            let why = "a log scale would distort the parts of a stacked bar";
            let refused = refused.map(|_| format!("{}_scale is ignored: {why}", given.letter));
            vec![refused, given.apply(&mut figure.x)]
        }
        // A map's sides are cells, so the y range and scale are those of its colours.
        Plot::Heat { value, .. } => {
            AxisSettings { range: &None, scale: None, ..x }.apply(&mut figure.x);
            AxisSettings { range: &None, scale: None, ..y }.apply(&mut figure.y);
            vec![AxisSettings { label: &None, ..y }.apply(value)]
        }
        Plot::Map(_) => {
            let is_log = [x.scale, y.scale].contains(&Some(AxisScale::Log));
            vec![
                is_log.then(|| "x_scale and y_scale are ignored: a map is to scale".into()),
                AxisSettings { scale: None, ..x }.apply(&mut figure.x),
                AxisSettings { scale: None, ..y }.apply(&mut figure.y),
            ]
        }
        Plot::Radar { .. } | Plot::Scores { .. } | Plot::Graph(_) => {
            vec![
                (x.any() || y.any())
                    .then(|| "x_* and y_* are ignored: this figure has no such axes".into()),
            ]
        }
    };
    ignored.into_iter().flatten().map(|reason| format!("figures.{kind}.{reason}.")).collect()
}
