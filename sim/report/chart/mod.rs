//! What a figure shows, apart from how it is drawn. The drawing and the CSV are both made from
//! this model, so they hold the same numbers. Values are in SI units.

mod axis;
mod numbers;
mod style;

use std::sync::Arc;

use crate::study::StoredMap;

pub(crate) use axis::{Axis, Scale, Unit};
pub(crate) use style::{Colour, Marker, Style};

/// The width of one column of an ACM or IEEE paper, in points.
pub(crate) const COLUMN: f64 = 240.0;
/// The width of both columns.
pub(crate) const PAGE: f64 = 504.0;

#[derive(Clone, Debug)]
pub(crate) struct Figure {
    /// The stem of its files.
    pub name: String,
    /// Drawn above it. A paper has captions instead, so there is none by default.
    pub title: Option<String>,
    /// In points. Without one, it is a column if the content fits and a page if not.
    pub width: Option<f64>,
    /// In points. It is exceeded when the text would not fit.
    pub height: Option<f64>,
    /// Shared by all panels.
    pub x: Axis,
    pub y: Axis,
    pub plot: Plot,
    /// How many successive panels differ in just one thing. Rows are cut to match.
    pub row: Option<usize>,
    /// Printed below it, to say why something is missing.
    pub notes: Vec<String>,
}

impl Figure {
    pub fn new(name: impl Into<String>, x: Axis, y: Axis, plot: Plot) -> Self {
        let (name, notes) = (name.into(), Vec::new());
        Self { name, title: None, width: None, height: None, x, y, plot, row: None, notes }
    }

    /// A figure whose plot needs no axes, or only the given x axis.
    pub fn along(name: impl Into<String>, x: Axis, plot: Plot) -> Self {
        Self::new(name, x, Axis::default(), plot)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Plot {
    /// Lines, steps and scattered points. Several panels make small multiples.
    Lines {
        panels: Vec<Panel<Series>>,
        guides: Vec<Guide>,
    },
    /// Horizontal bars along the x axis. Each panel is a group of rows under a heading.
    Bars(Vec<Panel<Bar>>),
    /// A grid of cells at the values of x and y, coloured by `value`.
    Heat {
        value: Axis,
        panels: Vec<Panel<HeatCell>>,
    },
    /// A polygon per profile, each spoke scaled to its largest value.
    Radar {
        spokes: Vec<Axis>,
        profiles: Vec<Profile>,
    },
    /// A bar along the x axis for each row, and beside it a grid of the shares that it sums up. The
    /// y axis only names that grid.
    Scores {
        columns: Vec<String>,
        rows: Vec<ScoreRow>,
    },
    Graph(Diagram),
    /// East along x and north along y, at one scale.
    Map(Arc<StoredMap>),
}

#[derive(Clone, Debug)]
pub(crate) struct Panel<T> {
    /// Empty for a figure's only panel.
    pub title: String,
    pub items: Vec<T>,
    /// Swept numbers that hold in the whole panel, as further columns of the CSV.
    pub keys: Vec<(String, f64)>,
}

impl<T> Panel<T> {
    pub fn new(title: impl Into<String>, items: Vec<T>) -> Self {
        Self { title: title.into(), items, keys: Vec::new() }
    }

    /// The panels of a figure that has just one.
    pub fn only(items: Vec<T>) -> Vec<Self> {
        vec![Self::new("", items)]
    }
}

/// Series of equal label share one entry of the legend.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    pub label: String,
    pub style: Style,
    pub shape: SeriesShape,
    pub points: Vec<DataPoint>,
    /// It lies outside the ranges that the user gave, so only the CSV has it.
    pub hidden: bool,
}

impl Series {
    pub fn new(
        label: impl Into<String>,
        style: Style,
        shape: SeriesShape,
        points: Vec<DataPoint>,
    ) -> Self {
        Self { label: label.into(), style, shape, points, hidden: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SeriesShape {
    /// Straight from point to point, with intervals as a band.
    Line,
    /// Level until the next point's x, as a distribution function is.
    Steps,
    /// Markers alone, with intervals as whiskers.
    Scatter,
    /// Thin grey steps without markers, which join points of other series.
    Front,
    /// Steps with a small marker at each point, which lie beneath the scattered ones.
    DottedFront,
    /// A line of reference for one panel, drawn as a guide is.
    Reference,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DataPoint {
    pub x: f64,
    /// Without one, the line has a gap here.
    pub y: Option<f64>,
    /// The 95% interval of y.
    pub interval: Option<[f64; 2]>,
}

impl DataPoint {
    pub fn new(x: f64, y: f64) -> Self {
        Self { x, y: Some(y), interval: None }
    }
}

/// A line of reference, drawn in every panel.
#[derive(Clone, Debug)]
pub(crate) enum Guide {
    /// Where y equals x. Both axes then get the same range.
    Diagonal,
    /// A vertical line, named above the plot.
    Event { x: f64, label: String },
    /// A horizontal line, named just above it. The y axis makes room for it.
    Level { y: f64, label: String },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Bar {
    pub label: String,
    /// Stacked from zero. Without any, the row shows its note alone.
    pub parts: Vec<BarPart>,
    /// The 95% interval of the total.
    pub interval: Option<[f64; 2]>,
    pub note: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct BarPart {
    /// Its entry in the legend; none when empty.
    pub label: String,
    pub colour: Colour,
    pub value: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct HeatCell {
    pub x: f64,
    pub y: f64,
    /// Without one, the cell is crossed out.
    pub value: Option<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct ScoreRow {
    pub bar: Bar,
    /// One per column. Without a value, the cell says that none applies.
    pub cells: Vec<Option<f64>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    pub label: String,
    pub style: Style,
    /// One per spoke, or none at all.
    pub values: Vec<f64>,
}

/// An application on its nodes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Diagram {
    pub vertices: Vec<DiagramVertex>,
    /// Positions in `vertices`. They form no cycle.
    pub edges: Vec<(usize, usize)>,
    /// What is drawn in place of `vertices`, where they are copies. The CSV has every vertex.
    pub grouping: Option<DiagramGrouping>,
}

/// Boxes that each stand for vertices of one depth, so that they form no cycle either.
#[derive(Clone, Debug)]
pub(crate) struct DiagramGrouping {
    pub boxes: Vec<DiagramVertex>,
    /// For each vertex, its position in `boxes`.
    pub box_of: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct DiagramVertex {
    pub name: String,
    /// Rather than a source or a sink.
    pub is_operator: bool,
    pub node: String,
    pub site: String,
    /// The site's colour.
    pub colour: Colour,
}
