//! The keys of `[figures]`, which `docs/figures.md` describes.

use super::figure_names::FIGURES;
use super::shape::Shape::{
    self, Either, Labels, List, Measure, Names, Number, Pair, Table, Text, Word,
};
use super::shape::{Key, key, quantity};
use super::study::SCALE;
use crate::input::quantity::Dimension;

const LENGTH: Shape = Number(quantity(Dimension::Length, 72.0, 1440.0));

const FIGURE_SIZE: Key = key(
    "size",
    Either(
        &Word(&["column", "page"]),
        &Table(&[&[key("width", LENGTH, "On paper"), key("height", LENGTH, "On paper")]]),
    ),
    "The size in print",
);

const ALL_FIGURES: &[Key] = &[
    key("only", List(&Word(FIGURES)), "The figures to draw"),
    FIGURE_SIZE,
    key("formats", List(&Word(&["svg", "pdf", "png", "csv"])), "The files of each figure"),
    key("names", Labels, "The label of each placer, planner or swept key"),
    key("summary_columns", Names, "The columns of `summary.tex`, as `summary.csv` names them"),
    key("cdf", Word(&["messages", "sinks", "paths"]), "What one sample of the latency CDF is"),
];

const FIGURE: Shape = Table(&[&[
    key("title", Text, "Shown above the figure"),
    key("x_label", Text, "The label of the horizontal axis"),
    key("y_label", Text, "The label of the vertical axis"),
    key("x_range", Pair(&Measure, &Measure), "The ends of the horizontal axis"),
    key("y_range", Pair(&Measure, &Measure), "The ends of the vertical axis"),
    key("x_scale", SCALE, "The scale of the horizontal axis"),
    key("y_scale", SCALE, "The scale of the vertical axis"),
    FIGURE_SIZE,
]]);

/// The keys for all figures, and then a table for each.
pub fn figure_keys() -> Vec<Key> {
    let each = FIGURES.iter().map(|name| key(name, FIGURE, "The settings of this figure"));
    ALL_FIGURES.iter().copied().chain(each).collect()
}
