//! Finds the delimiter, the header and the rows of data in CSV as people save it.

use std::collections::BTreeMap;

use regex::regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::decimal::is_number;
use super::timestamp;
use super::wording::{composed, has_word, is_in, narrow, words};
use crate::input::quantity::Dimension;

/// In the order that settles a tie: a comma may be a decimal mark, and a space part of a date.
const DELIMITERS: [u8; 5] = *b"\t;|, ";
/// How many rows are looked at to find the delimiter and the header.
const SAMPLE_ROWS: usize = 200;
const TIME: &str = "time timestamp date t ts minute hour day";
const JOINT: char = '\u{1f}';

/// Whether a file opens with a header, or the number of the header's line.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or the number of a line")]
pub enum Header {
    Opens(bool),
    Line(usize),
}

/// A column's cell in the header, and that in a row of units below it. Either may be empty.
#[derive(Clone, Default)]
pub struct CsvHeading {
    pub name: String,
    pub unit: String,
}

impl CsvHeading {
    fn new(name: &str, unit: &str) -> Self {
        let tidy = |cell: &str| Vec::from_iter(cell.split_whitespace()).join(" ");
        let unit = if is_missing(unit) { "" } else { unit };
        Self { name: tidy(name).trim_start_matches("# ").into(), unit: tidy(unit) }
    }

    /// Both, unless the name ends in the unit, as `rate_per_s` does in `1/s`.
    pub fn joined(&self) -> String {
        let mut unit = words(&self.unit);
        unit.retain(|word| word != "1");
        match words(&self.name).ends_with(&unit) {
            true => self.name.clone(),
            false => format!("{} {}", self.name, self.unit).trim_start().into(),
        }
    }
}

pub struct CsvRow {
    pub offset: usize,
    /// Trimmed and joined by [`JOINT`], up to the last that is not empty: one allocation a row.
    cells: String,
}

impl CsvRow {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.split(JOINT)
    }

    /// Empty where the row is short.
    pub fn cell(&self, column: usize) -> &str {
        self.cells().nth(column).unwrap_or_default()
    }

    pub fn width(&self) -> usize {
        self.cells().count()
    }

    pub fn has_value(&self) -> bool {
        // Beside `ms`, `1/min` is a unit rather than a rate.
        let names_units = || self.cells().any(is_time_unit) && self.is_units();
        self.cells().any(is_value) && !(self.cells.contains("1/") && names_units())
    }

    fn is_one_time(&self) -> bool {
        let is_span = || Dimension::Time.scale(self.cell(1)).is_ok();
        self.width() == 2 && is_number(self.cell(0)) && is_span()
            || !self.cells().all(is_number)
                && timestamp::form(&self.cells.replace(JOINT, " ")).is_some()
    }

    fn is_comment(&self) -> bool {
        ["# ", "//", "#\u{1f}"].iter().any(|mark| self.cells.starts_with(mark))
    }

    /// Whether it only underlines a header, as in the output of a database's shell.
    fn is_rule(&self) -> bool {
        self.cells.chars().all(|c| c == JOINT || "-=+:".contains(c))
            && self.cells().any(|cell| cell.len() > 2)
    }

    /// Whether it could give the units of the headings above it.
    fn is_units(&self) -> bool {
        let of_position = |cell: &&str| is_in("m km ° deg degrees", cell);
        let has_position = self.cells().filter(of_position).count() > 1;
        let others = [Dimension::Bandwidth, Dimension::Size, Dimension::Speed];
        self.cells().all(|cell| {
            is_missing(cell)
                || cell == "%"
                || cell.starts_with(['(', '[']) && timestamp::form(cell).is_none()
                || is_time_unit(cell)
                || Dimension::Rate.scale(cell.strip_prefix('1').unwrap_or(cell)).is_ok()
                || others.iter().any(|dimension| dimension.scale(cell).is_ok())
                || has_position && of_position(&cell)
        })
    }
}

/// Longer spellings, such as `hour`, are headings of their own.
fn is_time_unit(cell: &str) -> bool {
    cell.len() <= 3 && Dimension::Time.scale(cell).is_ok()
}

/// Whether a cell is a number, a quantity or a time.
fn is_value(cell: &str) -> bool {
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    let letters = cell.chars().filter(|c| c.is_alphabetic()).count();
    let is_coordinate = || cell.contains('°') || Dimension::Distance.parse(cell).is_ok();
    is_number(cell)
        || cell.starts_with(|c: char| c.is_ascii_digit()) && letters <= digits + 2
        || cell.starts_with(['-', '−']) && digits > 0 && is_coordinate()
}

/// Whether a cell says that there is no value.
pub fn is_missing(cell: &str) -> bool {
    let words = ["", "-", "–", "—", "?", "na", "n/a", "#n/a", "null", "none", "\\n"];
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The rows that are neither empty nor rules.
pub fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = CsvRow> {
    let mut csv = csv::ReaderBuilder::new();
    csv.delimiter(delimiter).has_headers(false).flexible(true);
    // Nothing can fail: the text is in memory and valid UTF-8, and rows may differ in width.
    let rows = csv.from_reader(text.as_bytes()).into_records().flatten().map(move |record| {
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let blank_lines = text.bytes().skip(start).take_while(|&byte| byte == b'\n').count();
        let mut cells = String::new();
        for cell in record.iter().filter(|cell| delimiter != b' ' || !cell.is_empty()) {
            let cell = composed(unwrapped(cell));
            cells.extend(cell.chars().map(|c| if c == JOINT { ' ' } else { narrow(c) }));
            cells.push(JOINT);
        }
        cells.truncate(cells.trim_end_matches(JOINT).len());
        CsvRow { offset: start + blank_lines, cells }
    });
    rows.filter(|row| !row.cells.is_empty() && !row.is_rule())
}

/// A cell without padding, and without what keeps a spreadsheet from converting it.
fn unwrapped(cell: &str) -> &str {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}' || c == '\u{feff}');
    let quoted = cell.strip_prefix('=').unwrap_or(cell).strip_prefix('"');
    quoted.and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell).trim_matches('\'').trim()
}

/// The first delimiter that splits about as many rows as any other does.
pub fn delimiter(text: &str) -> u8 {
    if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', named, b'\n', ..] = text.as_bytes() {
        return *named;
    }
    let split = DELIMITERS.map(|delimiter| {
        let splits = |row: &CsvRow| {
            row.cells().filter(|cell| !cell.is_empty()).count() > 1
                && row.has_value()
                && !(delimiter == b' ' && row.is_one_time())
        };
        (delimiter, rows(text, delimiter).take(SAMPLE_ROWS).filter(splits).count())
    });
    let most = split.iter().map(|own| own.1).max().unwrap_or(0);
    split.iter().find(|own| own.1 * 2 > most).map_or(b',', |own| own.0)
}

/// Leaves the data in `rows`, and gives the headings, which are empty without a header.
pub fn take_headings(
    rows: &mut Vec<CsvRow>,
    text: &str,
    told: Option<Header>,
) -> Option<Vec<CsvHeading>> {
    let body = || rows.iter().take(SAMPLE_ROWS).filter(|row| row.has_value() && !row.is_comment());
    let mut widths = BTreeMap::<_, usize>::new();
    body().for_each(|row| *widths.entry(row.width()).or_default() += 1);
    let (width, _) = widths.into_iter().max_by_key(|&(width, rows)| (width > 1, rows))?;
    let is_datum = |cell: &str| is_value(cell) || timestamp::form(cell).is_some();
    let data_in = |column| body().filter(|row| is_datum(row.cell(column))).count();
    let of_data =
        Vec::from_iter((0..width.min(100)).filter(|&at| data_in(at) * 2 >= body().count()));
    let errors = regex!(r"^(?i-u:nan|-?inf)$|^#.*[!?]$");
    let is_name = |cell: &&str| !(is_datum(cell) || is_missing(cell) || errors.is_match(cell));
    // Some headings may be numbers, such as `95%`, if others are plainly words over data.
    let is_names =
        |row: &CsvRow| match Vec::from_iter(of_data.iter().map(|&at| row.cell(at)).filter(is_name))
            [..]
        {
            ref names if !row.has_value() => !names.is_empty() || of_data.is_empty(),
            [only] => row.width() >= width && has_word(only, TIME),
            ref names => row.width() >= width && names.len() > 1,
        };
    let is_row = |row: &CsvRow| row.width() >= width.min(2) && !row.is_comment();
    let is_data = |row: &CsvRow| is_row(row) && row.cells().any(is_datum) && !is_names(row);
    let first_data = rows.iter().position(is_data)?;
    // Lines such as `Exported,2024-03-01` above the header look like data, so it may come later.
    let early = (0..rows.len().min(first_data + 20))
        .take_while(|&at| !(is_data(&rows[at]) && is_datum(rows[at].cell(0))));
    let candidates = Vec::from_iter(early.filter(|&at| {
        let (row, named) = (&rows[at], rows[at].cells().filter(|cell| !is_missing(cell)).count());
        // pandas gives its first column no heading.
        let is_wide =
            row.width() >= width.min(2) && named * 2 + usize::from(row.cell(0).is_empty()) > width;
        is_wide && is_names(row) && (at < first_data || rows[at + 1..].iter().take(2).any(is_data))
    }));
    // Below a whole row of words, one with numbers is data with a bad cell.
    let is_plain =
        |&&at: &&usize| !rows[at].has_value() && (rows[at].width() >= width || rows[at].is_units());
    let header = match told {
        None => candidates.iter().rfind(is_plain).or(candidates.last()).copied(),
        Some(Header::Opens(opens)) => rows.iter().position(|row| opens && is_row(row)),
        Some(Header::Line(number)) => {
            let above = text.split_inclusive('\n').take(number.checked_sub(1)?).map(str::len).sum();
            Some(rows.partition_point(|row| row.offset < above))
        }
    };
    // A row with few units among its dashes is too narrow to be a candidate.
    let gives_units = |row: &CsvRow| {
        row.is_units()
            && row.cells().all(|cell| !is_value(cell) || cell.starts_with("1/"))
            && of_data.iter().any(|&at| !is_missing(row.cell(at)))
    };
    // The rows of the names and of the units, which are the same if there are no units.
    let header = match header {
        Some(at) if rows.get(at)?.is_units() && candidates.contains(&at.wrapping_sub(1)) => {
            Some((at - 1, at))
        }
        Some(at) => Some((at, at + usize::from(rows.get(at + 1).is_some_and(gives_units)))),
        None => None,
    };
    let mut headings = vec![CsvHeading::default(); width];
    if let Some((first, last)) = header {
        let units = rows[last].cells().filter(|_| last > first).chain(std::iter::repeat(""));
        let names = rows[first].cells().zip(units);
        headings = names.map(|(name, unit)| CsvHeading::new(name, unit)).collect();
    }
    // Without a header, the data may open with rows that have only a time.
    let lone_times =
        rows[..first_data].iter().rev().take_while(|row| row.cells().all(is_number)).count();
    let repeated = header.map(|(first, last)| [first, last].map(|at| rows[at].cells.clone()));
    rows.drain(..header.map_or(first_data - lone_times, |(_, last)| last + 1));
    let is_header = |row: &CsvRow| repeated.as_ref().is_some_and(|own| own.contains(&row.cells));
    rows.retain(|row| !row.is_comment() && !is_header(row));
    // Dashes in place of units.
    rows.drain(..rows.iter().take_while(|row| row.cells().all(is_missing)).count());
    Some(headings)
}
