//! The comparison of placers as tables: for the terminal, the HTML page, LaTeX and CSV.

mod comparison;
pub(crate) mod csv;
mod gap;
mod latex;
mod numbers;
mod placements;
mod records;
mod rows;
mod statuses;
mod sweep;
mod table;
pub(crate) mod terminal;

pub(crate) use comparison::comparison;
pub(crate) use numbers::{CellValue, Measure};
pub(crate) use placements::{explanations, first_instance, placements};
pub(crate) use records::{MESSAGE_COLUMNS, write_messages};
pub(crate) use sweep::{param_label, param_value};
pub(crate) use table::{Column, MISSING, Sheet, Table};

use crate::study::Results;

type Render = fn(&Results) -> Option<String>;

/// The tables of a results folder. One that has nothing to hold is not written.
pub(crate) const FILES: [(&str, Render); 4] = [
    ("runs.csv", |results| Some(records::runs_csv(results))),
    ("summary.csv", |results| Some(records::summary_csv(results))),
    ("summary.tex", |results| Some(comparison::summary_tex(results))),
    ("phases.csv", records::phases_csv),
];
