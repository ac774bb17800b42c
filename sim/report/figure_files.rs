//! The files that figures may take in a folder, as far as that is known before the work.

use super::draw::{FORMATS, extension};
use super::figures::{SeriesSet, pareto, placement};
use super::protections::expected_placers;
use crate::scenario::{FIGURES, FigureFormat};
use crate::study::Results;

pub fn files_of(
    stems: impl IntoIterator<Item = impl AsRef<str>>,
    formats: &[FigureFormat],
) -> Vec<String> {
    let files = stems.into_iter().flat_map(|stem| {
        formats
            .iter()
            .map(move |&format| format!("figures/{}.{}", stem.as_ref(), extension(format)))
    });
    files.collect()
}

pub fn of_any_study() -> Vec<String> {
    [files_of(FIGURES, &FORMATS), files_of(pareto::further_stems(), &FORMATS)].concat()
}

/// These are named after the placers and planners.
pub fn of_placements(outline: &Results) -> Vec<String> {
    let settings = &outline.figures;
    if settings.only.as_ref().is_some_and(|only| !only.iter().any(|name| name == "placement")) {
        return Vec::new();
    }
    let (placers, planners) = (expected_placers(outline), outline.planners.clone());
    let rivals = Results { placers, planners, ..Results::default() };
    let stems = placement::stems(&SeriesSet::new(&rivals));
    files_of(stems, settings.formats.as_deref().unwrap_or(&FORMATS))
}
