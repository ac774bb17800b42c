//! The files that a training leaves.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::draw::FORMATS;
use super::figure_files::files_of;
use super::training;
use crate::input::{text, whole_file};
use crate::placers::lpp::Predictor;
use crate::scenario::Diagnostic;
use crate::study::{Folder, Occupant, StudyError, Trained, cannot};

const PREDICTOR: &str = Occupant::Predictor.files()[0];
const ACCURACY: &str = "accuracy.csv";
const GRAPH_ACCURACY: &str = "accuracy-graphs.csv";

/// Where a predictor goes, as under `edgeplace train --out`: `FILE.json` for it alone, or else a
/// folder for it, its accuracy and figures.
#[derive(Clone, Debug)]
pub struct TrainingOutput(PathBuf);

impl TrainingOutput {
    /// Checks the path before the long work, and writes nothing.
    ///
    /// # Errors
    /// When anything but an earlier training's files is in the way.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self, Diagnostic> {
        let output = Self(path.into());
        output.claim()?;
        output.claim_files(&[PREDICTOR, ACCURACY, GRAPH_ACCURACY]).map(|()| output)
    }

    /// Checks the places of the figures too, before a training with learning curves.
    ///
    /// # Errors
    /// When a file that edgeplace did not write is in the way.
    #[doc(hidden)]
    pub fn check_figures(&self) -> Result<(), Diagnostic> {
        self.claim_files(&files_of(training::NAMES, &FORMATS))
    }

    /// Whether it has a place for the accuracy and the figures.
    #[doc(hidden)]
    pub fn is_folder(&self) -> bool {
        self.0.extension().is_none_or(|extension| extension != "json")
    }

    /// The file that the option `predictor` of `lpp` then names.
    pub fn predictor(&self) -> PathBuf {
        if self.is_folder() { self.0.join(PREDICTOR) } else { self.0.clone() }
    }

    /// Writes the files, and figures if the training has learning curves. Gives a warning for each
    /// edited file that was set aside, and for figures that could not be drawn.
    ///
    /// # Errors
    /// As [`Self::new`], and when a file cannot be written.
    pub fn write(&self, trained: &Trained) -> Result<Vec<String>, StudyError> {
        self.claim()?;
        if !self.is_folder() {
            let parent = self.0.parent().map_or(Ok(()), fs::create_dir_all);
            let written = parent.and_then(|()| {
                whole_file::write(&self.0, |out| out.write_all(trained.predictor().as_bytes()))
            });
            return written.map(|()| Vec::new()).map_err(cannot("write", &self.0));
        }
        let (mut folder, mut warnings) = (Folder::new(&self.0), Vec::new());
        folder.add(PREDICTOR, trained.predictor().as_bytes());
        folder.add(ACCURACY, training::csv(&trained.accuracies, false).as_bytes());
        if trained.accuracies.iter().any(|accuracy| accuracy.of_graphs) {
            folder.add(GRAPH_ACCURACY, training::csv(&trained.accuracies, true).as_bytes());
        }
        match trained.learning_curves.then(|| training::figures(&trained.accuracies)) {
            Some(Ok(files)) => files.iter().for_each(|(file, bytes)| folder.add(file, bytes)),
            Some(Err(why)) => warnings.push(format!("The figures are not drawn: {why}.")),
            None => {}
        }
        warnings.extend(folder.tidy()?);
        Ok(warnings)
    }

    fn claim_files(&self, files: &[impl AsRef<str>]) -> Result<(), Diagnostic> {
        if self.is_folder() { Folder::new(&self.0).claim(files) } else { Ok(()) }
    }

    fn claim(&self) -> Result<(), Diagnostic> {
        let (out, alone) = (&self.0, !self.is_folder());
        let in_the_way = |path: &Path, what| {
            Diagnostic::new(format!("{} is in the way, and is {what}", path.display()))
                .help("move it, or choose another place with --out")
        };
        let mut folders = out.ancestors().skip(usize::from(alone));
        if let Some(file) = folders.find(|folder| folder.exists() && !folder.is_dir()) {
            return Err(in_the_way(file, "no folder"));
        }
        let is_predictor = || text::read(out).is_ok_and(|text| Predictor::parse(&text).is_ok());
        match alone {
            true if out.exists() && !is_predictor() => {
                Err(in_the_way(out, "no readable predictor"))
            }
            true => Ok(()),
            false => match Folder::new(out).occupant_other_than(Some(Occupant::Predictor)) {
                Some(other) => Err(in_the_way(out, &format!("{} folder", other.words()))),
                None => Ok(()),
            },
        }
    }
}
