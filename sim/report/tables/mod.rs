//! The comparison of placers as tables: for the terminal, the HTML page and LaTeX.

mod comparison;
mod gap;
pub(super) mod latex;
mod numbers;
mod paper;
mod placements;
mod ranking;
mod rows;
mod statuses;
mod sweep;
mod table;
pub(crate) mod terminal;
mod worst_copies;

pub(crate) use comparison::comparison;
pub(crate) use numbers::CellValue;
pub(crate) use placements::{explanations, first_instance, placements};
pub(crate) use ranking::ranking;
pub(crate) use rows::subject;
pub(crate) use sweep::{describe, param_label, param_value, param_words};
pub(crate) use table::{Column, MISSING, Sheet, Table};

use crate::metrics::Level;
use crate::study::{Folder, Results};

const CSV_FILES: [(&str, Level); 8] = [
    ("runs.csv", Level::Run),
    ("summary.csv", Level::Summary),
    ("phases.csv", Level::Phase),
    ("sources.csv", Level::Source),
    ("sinks.csv", Level::Sink),
    ("resources.csv", Level::Resource),
    ("resources-over-time.csv", Level::ResourceSeries),
    ("pairs.csv", Level::Pair),
];
pub(super) const LATEX_FILE: &str = "summary.tex";

/// The tables of a results folder.
pub(crate) fn files() -> impl Iterator<Item = &'static str> {
    CSV_FILES.into_iter().map(|(file, _)| file).chain([LATEX_FILE])
}

/// Without phases there is no file of them, and without backpressure none of sources.
pub(crate) fn write_files(results: &Results, folder: &mut Folder) {
    for (file, level) in CSV_FILES {
        let table = results.table(level);
        if !matches!(level, Level::Phase | Level::Source) || table.rows().len() > 0 {
            folder.add_with(file, |out| table.write_csv(out));
        }
    }
    folder.add(LATEX_FILE, paper::summary_tex(results).as_bytes());
}
