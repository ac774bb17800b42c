//! The comparison of placers as tables: for the terminal, the HTML page and LaTeX.

mod comparison;
mod gap;
mod latex;
mod numbers;
mod placements;
mod rows;
mod statuses;
mod sweep;
mod table;
pub(crate) mod terminal;

pub(crate) use comparison::comparison;
pub(crate) use numbers::CellValue;
pub(crate) use placements::{explanations, first_instance, placements};
pub(crate) use sweep::{param_label, param_value};
pub(crate) use table::{Column, MISSING, Sheet, Table};

use crate::metrics::Level;
use crate::study::Results;

type TableFile = fn(&Results) -> Option<String>;

/// The tables of a results folder. One that has nothing to hold is not written.
pub(crate) const FILES: [(&str, TableFile); 4] = [
    ("runs.csv", |results| Some(results.table(Level::Run).csv())),
    ("summary.csv", |results| Some(results.table(Level::Summary).csv())),
    ("summary.tex", |results| Some(comparison::summary_tex(results))),
    ("phases.csv", |results| {
        let table = results.table(Level::Phase);
        (table.rows().len() > 0).then(|| table.csv())
    }),
];
