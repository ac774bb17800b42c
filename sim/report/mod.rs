//! Tables, figures and the HTML page, from records alone.
//!
//! `figures` turns records into the `chart` model, `draw` renders that, and `page` collects it.

mod chart;
mod draw;
mod figures;
mod page;
pub(crate) mod tables;
mod thinning;
pub(crate) mod training;

use rayon::prelude::*;

use crate::study::Results;

/// What a results folder holds beside its tables.
#[derive(Debug)]
pub(crate) struct Drawn {
    /// The figures and `report.html`, by their paths in the folder.
    pub files: Vec<(String, Vec<u8>)>,
    /// About what could not be drawn as it was asked for.
    pub warnings: Vec<String>,
}

/// A figure in each of its formats.
struct Rendered {
    kind: &'static figures::FigureKind,
    name: String,
    drawing: draw::Drawing,
    files: Vec<(String, Vec<u8>)>,
}

/// Draws the figures that suit the results, and the page. A figure that fails costs only itself.
pub(crate) fn draw(results: &Results) -> Drawn {
    let set = figures::SeriesSet::new(results);
    let (chosen, mut warnings) = figures::choose(&set);
    let formats = results.figures.formats.as_deref().unwrap_or(&draw::FORMATS);
    let render = |(kind, figure): (_, chart::Figure)| {
        let failed = |error| format!("The figure {} is not drawn: {error}.", figure.name);
        let drawing = figure.drawing().map_err(failed)?;
        let files = figure.export(&drawing, formats).map_err(failed)?;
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
    let page = ("report.html".into(), page::html(&set, &rendered, &warnings).into());
    let files = rendered.into_iter().flat_map(|figure| figure.files);
    let files = files.map(|(name, bytes)| (format!("figures/{name}"), bytes));
    Drawn { files: files.chain([page]).collect(), warnings }
}
