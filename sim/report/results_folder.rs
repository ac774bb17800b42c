//! A results folder with all that belongs in it: the journal, tables, figures and the page.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::figure_files;
use super::figures::SeriesSet;
use super::rendered::render;
use super::{page, tables};
use crate::placers::Registry;
use crate::scenario::Diagnostic;
use crate::study::shell::{option, path_word, shell_line, time_word};
use crate::study::{
    Folder, Occupant, Results, SlurmStudy, Study, StudyError, check_writable, merge, save_journal,
};

const PAGE: &str = "report.html";

/// Where results go, as under `edgeplace run --out`. A file that edgeplace did not write is never
/// replaced, and one that was edited is kept under another name.
#[derive(Clone, Debug)]
pub struct ResultsFolder {
    root: PathBuf,
    figures: bool,
    replace: bool,
    since: Option<SystemTime>,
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

impl SlurmStudy {
    /// The folder as the jobs will write it, once it is checked that they can. Under
    /// [`fresh`](crate::Submission::fresh) it ignores the records that they ignore. Writes nothing.
    ///
    /// # Errors
    /// As [`ResultsFolder::check`].
    #[doc(hidden)]
    pub fn results_folder(&self) -> Result<ResultsFolder, Diagnostic> {
        let folder = ResultsFolder::new(self.folder()).figures(self.figures).since(self.since);
        folder.claim_for(&self.overview().outline, &folder.claim()?)?;
        Ok(folder)
    }
}

impl ResultsFolder {
    /// Touches nothing: the first write makes the folder.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { root: path.into(), figures: true, replace: false, since: None }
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

    /// Has [`Self::run`] and [`Self::merge`] ignore the records of every process that started
    /// before this time, as under `--since`.
    #[must_use]
    pub fn since(self, since: impl Into<Option<SystemTime>>) -> Self {
        Self { since: since.into(), ..self }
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
    #[doc(hidden)]
    pub fn command(&self) -> String {
        let since = option("--since", self.since.and_then(time_word));
        format!("edgeplace report {}", shell_line([vec![path_word(&self.root)], since].concat()))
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
        let mut study = study.clone();
        study.since = self.since;
        study.run_then(
            &mut self.claim()?,
            |outline, folder| self.claim_for(outline, folder),
            |results, folder| self.finish(results, folder),
        )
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
        let results = merge(folders, Some(&mut folder), overrides, registry, self.since)?;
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
            files.extend(figure_files::of_any_study());
        }
        let folder = Folder::new(&self.root);
        if let Some(other) = folder.occupant_other_than(Some(Occupant::Study)) {
            let message = format!("{} holds {}", self.root.display(), other.words());
            return Err(Diagnostic::new(message).help("choose another folder with --out"));
        }
        folder.claim(&files).map(|()| folder)
    }

    fn claim_for(&self, outline: &Results, folder: &Folder) -> Result<(), Diagnostic> {
        if self.figures { folder.claim(&figure_files::of_placements(outline)) } else { Ok(()) }
    }

    fn finish(&self, results: Results, folder: &mut Folder) -> Result<Written, StudyError> {
        let written = match results.description.shard {
            true => folder.finish(),
            false => self.write(&results, folder),
        };
        match written {
            Ok(warnings) => Ok(Written { results, warnings }),
            Err(cause) => Err(StudyError::Unsaved { results: results.into(), cause: cause.into() }),
        }
    }

    fn write(&self, results: &Results, folder: &mut Folder) -> Result<Vec<String>, StudyError> {
        tables::write_files(results, folder);
        let mut warnings = Vec::new();
        if self.figures {
            let shown = super::protections::side_by_side(results);
            let (set, figures);
            set = SeriesSet::new(&shown);
            (figures, warnings) = render(&set);
            for (file, bytes) in figures.iter().flat_map(|figure| &figure.files) {
                folder.add(&format!("figures/{file}"), bytes);
            }
            folder.add(PAGE, page::html(results, &set, &figures, &warnings).as_bytes());
        }
        warnings.extend(folder.tidy()?);
        Ok(warnings)
    }
}
