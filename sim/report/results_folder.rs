//! A results folder with all that belongs in it: the journal, tables, figures and the page.

use std::path::{Path, PathBuf};

use super::figures::SeriesSet;
use super::rendered::render;
use super::{page, tables};
use crate::placers::Registry;
use crate::scenario::{Diagnostic, FIGURES};
use crate::study::shell::{path_word, shell_line};
use crate::study::{
    Folder, Occupant, Results, Study, StudyError, check_writable, merge, save_journal,
};

const PAGE: &str = "report.html";

/// Where results go, as under `edgeplace run --out`. A file that edgeplace did not write is never
/// replaced, and one that was edited is kept under another name.
#[derive(Clone, Debug)]
pub struct ResultsFolder {
    root: PathBuf,
    figures: bool,
    replace: bool,
}

/// Results that are in their folder.
#[derive(Debug)]
#[non_exhaustive]
pub struct Written {
    /// They have warnings of their own.
    pub results: Results,
    /// About figures that could not be drawn as asked, and edited files that were set aside.
    pub warnings: Vec<String>,
}

impl ResultsFolder {
    /// Touches nothing: the first write makes the folder.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { root: path.into(), figures: true, replace: false }
    }

    /// Whether it gets figures and the page, as it does by default.
    #[must_use]
    pub fn figures(self, figures: bool) -> Self {
        Self { figures, ..self }
    }

    /// Lets [`Self::save`] replace other results that it saved here.
    #[must_use]
    pub fn replace(self, replace: bool) -> Self {
        Self { replace, ..self }
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.root
    }

    /// Its `report.html`; `None` without figures.
    pub fn page(&self) -> Option<PathBuf> {
        self.figures.then(|| self.root.join(PAGE))
    }

    /// The `edgeplace report` that rebuilds it, quoted for a POSIX shell.
    pub fn command(&self) -> String {
        format!("edgeplace report {}", shell_line([path_word(&self.root)]))
    }

    /// Finds out now whether the tables and figures could be written. Writes nothing.
    ///
    /// # Errors
    /// When the folder cannot be written, or a file that edgeplace did not write is in the way.
    pub fn check(&self) -> Result<(), Diagnostic> {
        self.claim().map(drop)
    }

    /// Does `edgeplace run`: computes what the journal lacks, and writes the tables, the figures
    /// and the page. A shard adds only to the journal.
    ///
    /// # Errors
    /// As [`Study::run`] and [`Self::check`]. [`StudyError::Unsaved`] still holds the results.
    pub fn run(&self, study: &Study<'_>) -> Result<Written, StudyError> {
        study.run_then(&mut self.claim()?, |results, folder| match results.description.shard {
            true => Ok(Written { results, warnings: Vec::new() }),
            false => self.finish(results, folder),
        })
    }

    /// Does `edgeplace report`: joins the runs of `folders` here, and writes the tables, the
    /// figures and the page. This folder may be one of them, or the only one.
    ///
    /// # Errors
    /// As [`Results::read`] and [`Self::run`].
    pub fn merge(
        &self,
        folders: &[impl AsRef<Path>],
        overrides: &[&str],
        registry: &Registry,
    ) -> Result<Written, StudyError> {
        let mut folder = self.claim()?;
        let results = merge(folders, Some(&mut folder), overrides, registry)?;
        self.finish(results, &mut folder)
    }

    /// Writes results from [`Results::of`], [`Study::run`] or another folder as a whole folder,
    /// which `edgeplace report` opens. Gives the warnings of [`Written`].
    ///
    /// # Errors
    /// As [`Self::check`], and when the folder holds other results. Equal ones may be saved again.
    pub fn save(&self, results: &Results) -> Result<Vec<String>, StudyError> {
        let mut folder = self.claim()?;
        save_journal(results, &mut folder, self.replace)?;
        self.write(results, &mut folder)
    }

    fn claim(&self) -> Result<Folder, Diagnostic> {
        check_writable(&self.root)?;
        let mut files: Vec<_> = tables::files().map(String::from).collect();
        if self.figures {
            files.push(PAGE.into());
            for extension in ["svg", "pdf", "png", "csv"] {
                files.extend(FIGURES.iter().map(|figure| format!("figures/{figure}.{extension}")));
            }
        }
        let folder = Folder::new(&self.root);
        if let Some(other) = folder.occupant_other_than(Some(Occupant::Study)) {
            let message = format!("{} holds {}", self.root.display(), other.words());
            return Err(Diagnostic::new(message).help("choose another folder with --out"));
        }
        folder.claim(&files).map(|()| folder)
    }

    fn finish(&self, results: Results, folder: &mut Folder) -> Result<Written, StudyError> {
        match self.write(&results, folder) {
            Ok(warnings) => Ok(Written { results, warnings }),
            Err(cause) => Err(StudyError::Unsaved { results: results.into(), cause: cause.into() }),
        }
    }

    fn write(&self, results: &Results, folder: &mut Folder) -> Result<Vec<String>, StudyError> {
        tables::write_files(results, folder)?;
        let mut warnings = Vec::new();
        if self.figures {
            let shown = super::protections::side_by_side(results);
            let (set, figures);
            set = SeriesSet::new(&shown);
            (figures, warnings) = render(&set);
            for (file, bytes) in figures.iter().flat_map(|figure| &figure.files) {
                folder.write(&format!("figures/{file}"), bytes)?;
            }
            folder.write(PAGE, page::html(results, &set, &figures, &warnings).as_bytes())?;
        }
        warnings.extend(folder.tidy()?);
        Ok(warnings)
    }
}
