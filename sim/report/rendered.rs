//! The figures of some results, drawn.

use rayon::prelude::*;

use super::chart::Figure;
use super::draw::{Drawing, FORMATS};
use super::figures::{self, FigureKind, SeriesSet};
use super::protections::side_by_side;
use crate::scenario::{Diagnostic, FIGURES, FigureSettings};
use crate::study::Results;

/// A figure in each of its formats.
pub struct Rendered {
    pub kind: &'static FigureKind,
    pub name: String,
    pub drawing: Drawing,
    pub files: Vec<(String, Vec<u8>)>,
}

/// The figures that suit the results, and warnings. A figure that fails costs only itself.
pub fn render(set: &SeriesSet<'_>) -> (Vec<Rendered>, Vec<String>) {
    let (chosen, mut warnings) = figures::choose(set);
    let formats = set.results.figures.formats.as_deref().unwrap_or(&FORMATS);
    let render = |(kind, figure): (_, Figure)| {
        let drawing = figure.drawing();
        let files = drawing.files(formats);
        let files =
            files.map_err(|error| format!("The figure {} is not drawn: {error}.", figure.name))?;
        Ok(Rendered { kind, name: figure.name, drawing, files })
    };
    let outcomes: Vec<_> = chosen.into_par_iter().map(render).collect();
    let rendered =
        outcomes.into_iter().filter_map(|outcome| outcome.map_err(|why| warnings.push(why)).ok());
    let rendered: Vec<_> = rendered.collect();
    if let Some(character) = rendered.iter().find_map(|figure| figure.drawing.lacking) {
        warnings.push(format!(
            "The figures' font lacks `{character}`, so PDF and PNG show a box for it. Use the SVG, \
             or another name; figures.names gives a placer another label."
        ));
    }
    (rendered, warnings)
}

impl Results {
    /// The figures of a results folder, in the order of its page.
    pub fn figures(&self) -> Vec<Drawing> {
        let (chosen, _) = figures::choose(&SeriesSet::new(&side_by_side(self)));
        chosen.into_par_iter().map(|(_, figure)| figure.drawing()).collect()
    }

    /// One figure, by the stem of its files: `latency-cdf`, or `placement-cloud`. It is styled by
    /// `[figures]`, and need not be one that a results folder gets.
    ///
    /// # Errors
    /// When there is no such figure, or these results have nothing to show in it.
    pub fn figure(&self, name: &str) -> Result<Drawing, Diagnostic> {
        let unknown = || Diagnostic::new(format!("no figure is called `{name}`"));
        let names = || FIGURES.iter().copied();
        // A name of `[figures]` that stands for several figures begins theirs.
        let kind = names().filter(|kind| name.starts_with(kind)).max_by_key(|kind| kind.len());
        let kind = kind.ok_or_else(|| unknown().suggest(name, names()))?;
        let only = FigureSettings { only: Some(vec![kind.into()]), ..self.figures.clone() };
        let results = Self { figures: only, ..self.clone() };
        let (chosen, warnings) = figures::choose(&SeriesSet::new(&side_by_side(&results)));
        let drawn = || chosen.iter().map(|(_, figure)| figure);
        match (drawn().find(|figure| figure.name == name), warnings.first()) {
            (Some(figure), _) => Ok(figure.drawing()),
            (None, Some(why)) if chosen.is_empty() => Err(Diagnostic::new(why)),
            (None, _) => {
                let names = Vec::from_iter(drawn().map(|figure| format!("`{}`", figure.name)));
                Err(unknown().help(format!("these results have {}", names.join(", "))))
            }
        }
    }
}
