//! The folder of a command whose whole answer is one JSON file, with its tables and figures.

use std::io;
use std::path::{Path, PathBuf};

use super::draw::{Drawing, FORMATS};
use crate::scenario::{Diagnostic, FigureSettings};
use crate::study::{Folder, Occupant, StudyError, cannot};

#[derive(Clone, Debug)]
pub struct AnswerFolder {
    path: PathBuf,
    /// Of the JSON file, and of the subfolder that is used beside another command's files.
    name: &'static str,
}

impl AnswerFolder {
    pub fn new(
        path: PathBuf,
        own: Option<Occupant>,
        name: &'static str,
        figures: &[&str],
    ) -> Result<Self, Diagnostic> {
        let formats = |figure| ["svg", "pdf", "png", "csv"].map(|kind| format!("{figure}.{kind}"));
        let files =
            Vec::from_iter(figures.iter().flat_map(formats).chain([format!("{name}.json")]));
        Ok(Self { path: Folder::choose(path, own, name, &files)?, name })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives a warning for each edited file that was set aside, and each figure that is not drawn.
    pub fn write(
        &self,
        write_json: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
        tables: &[(&str, String)],
        figures: &[Drawing],
        settings: &FigureSettings,
    ) -> Result<Vec<String>, StudyError> {
        let (mut folder, mut json, mut warnings) = (Folder::new(&self.path), vec![], vec![]);
        write_json(&mut json).map_err(cannot("write", &self.path))?;
        folder.add(&format!("{}.json", self.name), &json);
        tables.iter().for_each(|(file, text)| folder.add(file, text.as_bytes()));
        for figure in figures {
            match figure.files(settings.formats.as_deref().unwrap_or(&FORMATS)) {
                Ok(files) => files.iter().for_each(|(file, bytes)| folder.add(file, bytes)),
                Err(why) => warnings.push(format!("The figure is not drawn: {why}.")),
            }
        }
        warnings.extend(folder.tidy()?);
        Ok(warnings)
    }
}
