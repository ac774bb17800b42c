//! A figure that has been drawn, in each format.

use std::cell::LazyCell;
use std::io::{self, Write};
use std::path::Path;

use super::canvas::{Canvas, Primitive};
use super::{export, svg};
use crate::input::whole_file;
use crate::scenario::{Diagnostic, FigureFormat};
use crate::study::{StudyError, cannot};

pub const FORMATS: [FigureFormat; 4] =
    [FigureFormat::Svg, FigureFormat::Pdf, FigureFormat::Png, FigureFormat::Csv];

/// A figure at print size.
#[derive(Clone, Debug)]
pub struct Drawing {
    name: String,
    pub(super) svg: String,
    csv: String,
    /// In points.
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// A character of its text that PDF and PNG cannot show.
    pub(crate) lacking: Option<char>,
}

pub fn extension(format: FigureFormat) -> &'static str {
    match format {
        FigureFormat::Svg => "svg",
        FigureFormat::Pdf => "pdf",
        FigureFormat::Png => "png",
        FigureFormat::Csv => "csv",
    }
}

impl Drawing {
    pub(super) fn new(name: &str, canvas: &Canvas, csv: String) -> Self {
        let lacking = canvas.items.iter().find_map(|item| match item {
            Primitive::Text(_, text, kind) => {
                text.chars().find(|&character| kind.font.lacks(character))
            }
            _ => None,
        });
        let (width, height) = (canvas.width, canvas.height);
        Self { name: name.into(), svg: svg::write(name, canvas), csv, width, height, lacking }
    }

    /// The stem of its files in a results folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// As SVG, whose text stays text.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// The numbers that it shows, as CSV.
    pub fn csv(&self) -> &str {
        &self.csv
    }

    /// As PDF, with the font embedded.
    ///
    /// # Errors
    /// When the converter refuses it.
    pub fn pdf(&self) -> io::Result<Vec<u8>> {
        self.bytes(FigureFormat::Pdf)
    }

    /// As PNG, at 300 dots per inch.
    ///
    /// # Errors
    /// When the converter refuses it.
    pub fn png(&self) -> io::Result<Vec<u8>> {
        self.bytes(FigureFormat::Png)
    }

    /// Writes it in the format of the path's extension, over any file that is there.
    ///
    /// # Errors
    /// When the extension is not `svg`, `pdf`, `png` or `csv`, or the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), StudyError> {
        let path = path.as_ref();
        let given = path.extension().unwrap_or_default();
        let format =
            FORMATS.into_iter().find(|&known| given.eq_ignore_ascii_case(extension(known)));
        let format = format.ok_or_else(|| {
            Diagnostic::new(format!("{} names no format of figures", path.display()))
                .help("end it in .svg, .pdf, .png or .csv")
        })?;
        let written = self
            .bytes(format)
            .and_then(|bytes| whole_file::write(path, |out| out.write_all(&bytes)));
        written.map_err(cannot("write", path))
    }

    fn bytes(&self, format: FigureFormat) -> io::Result<Vec<u8>> {
        let files = self.files(&[format]).map_err(io::Error::other)?;
        Ok(files.into_iter().flat_map(|(_, bytes)| bytes).collect())
    }

    /// Its files, named after it.
    pub(crate) fn files(&self, formats: &[FigureFormat]) -> Result<Vec<(String, Vec<u8>)>, String> {
        let parsed = LazyCell::new(|| export::parse(&self.svg));
        let file = |format: FigureFormat| {
            let bytes = match format {
                FigureFormat::Svg => self.svg.clone().into(),
                FigureFormat::Pdf => export::pdf(parsed.as_ref()?)?,
                FigureFormat::Png => export::png(parsed.as_ref()?)?,
                FigureFormat::Csv => self.csv.clone().into(),
            };
            Ok((format!("{}.{}", self.name, extension(format)), bytes))
        };
        FORMATS.into_iter().filter(|format| formats.contains(format)).map(file).collect()
    }
}
