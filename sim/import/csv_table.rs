//! CSV as people save it: any common delimiter, a title above the header, empty rows, and numbers
//! in any locale.

use std::collections::BTreeMap;

use super::decimal::{Decimal, is_number};
use super::timestamp;
use super::wording::{brief, fold, is_in, line_at, narrow, some_of};
use crate::input::Diagnostic;
use crate::input::quantity::Dimension;

/// In the order that settles a tie: a comma may be a decimal mark, and a space part of a date.
const DELIMITERS: [u8; 5] = *b"\t;|, ";
const MAX_CELLS: usize = 10_000_000;
/// How many rows are looked at to find the delimiter and the header.
const SAMPLE_ROWS: usize = 200;

/// The headings and data rows of a CSV file.
pub(crate) struct CsvTable<'a> {
    name: &'a str,
    text: &'a str,
    delimiter: u8,
    /// Empty strings when the file has no header.
    headings: Vec<String>,
    rows: Vec<CsvRow>,
    /// The decimal mark, if the user named it.
    pub decimal: Option<Decimal>,
    /// The lines with digits or below the data that were left out, for the caller to report.
    pub notes: Vec<String>,
}

struct CsvRow {
    offset: usize,
    /// Trimmed and joined by [`JOINT`]: one allocation a row.
    cells: String,
}

const JOINT: char = '\u{1f}';

impl CsvRow {
    fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.split(JOINT)
    }

    /// Up to its last cell that is not empty.
    fn width(&self) -> usize {
        self.cells().count()
    }

    fn has_value(&self) -> bool {
        // Beside `ms`, `1/min` is a unit rather than a rate.
        let names_units = || self.cells().any(is_time_unit) && self.is_units();
        self.cells().any(is_value) && !(self.cells.contains("1/") && names_units())
    }

    /// Whether it could give the units of the headings above it.
    fn is_units(&self) -> bool {
        let is_rate =
            |cell: &str| Dimension::Rate.scale(cell.strip_prefix('1').unwrap_or(cell)).is_ok();
        let of_position = |cell: &str| is_in("m km ° deg degrees", cell);
        let has_position = self.cells().filter(|cell| of_position(cell)).count() > 1;
        self.cells().all(|cell| {
            cell.is_empty()
                || cell.starts_with(['(', '['])
                || is_time_unit(cell)
                || is_rate(cell)
                || has_position && (of_position(cell) || cell == "-")
        })
    }
}

/// Longer spellings, such as `hour`, are headings of their own.
fn is_time_unit(cell: &str) -> bool {
    cell.len() <= 3 && Dimension::Time.scale(cell).is_ok()
}

/// Whether a cell is a number, a quantity or a time, and so not a heading.
fn is_value(cell: &str) -> bool {
    let digits = cell.bytes().filter(u8::is_ascii_digit).count();
    let letters = cell.chars().filter(|c| c.is_alphabetic()).count();
    let is_coordinate =
        || cell.contains('°') || letters <= 10 && Dimension::Distance.parse(cell).is_ok();
    is_number(cell)
        || cell.starts_with(|c: char| c.is_ascii_digit()) && letters <= digits + 2
        || cell.starts_with(['-', '−']) && digits > 0 && is_coordinate()
}

/// Whether a cell says that there is no value.
pub(super) fn is_missing(cell: &str) -> bool {
    ["", "-", "–", "—", "?", "na", "n/a", "#n/a", "null", "none", "\\n"]
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word))
}

/// An id without the fraction that a spreadsheet or pandas may have given it.
pub(super) fn plain_id(cell: &str) -> &str {
    let is_whole = |whole: &&str| whole.parse::<i64>().is_ok();
    let parts = cell.split_once(['.', ',']).filter(|(_, fraction)| matches!(*fraction, "0" | "00"));
    parts.map(|(whole, _)| whole).filter(is_whole).unwrap_or(cell)
}

/// The rows that are neither empty nor comments.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = CsvRow> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    std::iter::from_fn(move || {
        // Nothing can fail: the text is in memory and valid UTF-8, and rows may differ in width.
        reader.read_record(&mut record).ok()?.then_some(())?;
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let blank_lines = text.bytes().skip(start).take_while(|&byte| byte == b'\n').count();
        let mut cells = String::new();
        for cell in record.iter().filter(|cell| delimiter != b' ' || !cell.is_empty()) {
            cells.extend(unwrapped(cell).chars().map(|c| if c == JOINT { ' ' } else { narrow(c) }));
            cells.push(JOINT);
        }
        cells.truncate(cells.trim_end_matches(JOINT).len());
        Some(CsvRow { offset: start + blank_lines, cells })
    })
    .filter(|row| !row.cells.is_empty())
}

/// A cell without padding, and without what keeps a spreadsheet from converting it.
fn unwrapped(cell: &str) -> &str {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || c == '\u{200b}' || c == '\u{feff}');
    let quoted = cell.strip_prefix('=').unwrap_or(cell).strip_prefix('"');
    let cell = quoted.and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell);
    cell.trim_matches('\'').trim()
}

fn is_comment(row: &CsvRow) -> bool {
    row.cells.starts_with("# ") || row.cells.starts_with("//") || row.cells.starts_with("#\u{1f}")
}

/// The commonest width of the first rows that hold values, and how many have it.
fn usual_width<'r>(rows: impl Iterator<Item = &'r CsvRow>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    for row in rows.take(SAMPLE_ROWS).filter(|row| row.has_value() && !is_comment(row)) {
        *counts.entry(row.width()).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|&(width, count)| (width > 1, count)).unwrap_or((0, 0))
}

/// The first delimiter that splits about as many rows as any other does.
fn delimiter(text: &str) -> u8 {
    if let [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', named, b'\n', ..] = text.as_bytes() {
        return *named;
    }
    let split = DELIMITERS.map(|delimiter| {
        if !text.contains(char::from(delimiter)) {
            return 0;
        }
        let is_one_time = |row: &CsvRow| {
            delimiter == b' ' && timestamp::form(&row.cells.replace(JOINT, " ")).is_some()
        };
        let splits = |row: &CsvRow| {
            row.cells().filter(|cell| !cell.is_empty()).count() > 1 && !is_one_time(row)
        };
        rows(text, delimiter).take(SAMPLE_ROWS).filter(|row| splits(row) && row.has_value()).count()
    });
    let most = split.iter().copied().max().unwrap_or(0);
    DELIMITERS
        .into_iter()
        .zip(split)
        .find(|&(_, rows)| rows * 2 > most)
        .map_or(b',', |found| found.0)
}

impl<'a> CsvTable<'a> {
    /// `name` is the file's, for messages.
    pub fn parse(name: &'a str, text: &'a str) -> Result<Self, Diagnostic> {
        let delimiter = delimiter(text);
        if text.bytes().filter(|&byte| byte == delimiter || byte == b'\n').count() > MAX_CELLS {
            return Err(Diagnostic::new(format!("`{name}` has more than {MAX_CELLS} cells")));
        }
        let mut rows: Vec<CsvRow> = rows(text, delimiter).collect();
        let (width, _) = usual_width(rows.iter());
        let is_wide = |row: &CsvRow| row.width() >= width.min(2);
        let is_data = |row: &CsvRow| is_wide(row) && row.has_value() && !is_comment(row);
        let Some(first_data) = rows.iter().position(is_data) else {
            return Err(Diagnostic::new(format!("`{name}` has no rows of data"))
                .help("expected a CSV file: a header, then rows of values"));
        };
        // Lines such as `Exported,2024-03-01` above the header look like data, so the header is
        // the last of the early rows that could be one, unless it repeats an earlier one.
        let could_head = |(index, row): &(usize, &CsvRow)| {
            let named = row.cells().filter(|cell| !is_missing(cell)).count();
            let below = rows.get(index + 1..).unwrap_or_default();
            let heads_data = below.iter().take(2).any(is_data) && is_wide(row) && !row.has_value();
            let after_data = || {
                rows[first_data..*index]
                    .iter()
                    .any(|above| above.cells().next().is_some_and(is_value) && is_data(above))
            };
            heads_data && named * 2 > width && (*index < first_data || !after_data())
        };
        let candidates: Vec<_> =
            rows.iter().enumerate().take(first_data + 20).filter(could_head).collect();
        let header = match candidates[..] {
            [.., (above, names), (index, row)] if above + 1 == index && row.is_units() => {
                let units = row.cells().chain(std::iter::repeat(""));
                Some((
                    index,
                    names.cells().zip(units).map(|(name, unit)| format!("{name} {unit}")).collect(),
                ))
            }
            [.., (index, row)] => Some((index, row.cells().map(String::from).collect::<Vec<_>>())),
            [] => None,
        };
        let header_line = header.as_ref().map(|(index, _)| rows[*index].cells.clone());
        let (start, mut headings) =
            header.map_or((first_data, Vec::new()), |(at, names)| (at + 1, names));
        if delimiter == b' ' && headings.first().is_some_and(|first| first == "#") {
            headings.remove(0);
        }
        for heading in &mut headings {
            *heading =
                heading.trim_start_matches("# ").split_whitespace().collect::<Vec<_>>().join(" ");
        }
        let named = headings.len();
        headings.resize(if named == 0 { width } else { named }, String::new());
        rows.drain(..start);
        rows.retain(|row| !is_comment(row) && Some(&row.cells) != header_line.as_ref());

        let mut table =
            Self { name, text, delimiter, headings, rows, decimal: None, notes: Vec::new() };
        table.drop_footer();
        if let Some(row) = table.rows.iter().position(|row| row.width() > table.headings.len()) {
            let (found, expected) = (table.rows[row].width(), table.headings.len());
            return Err(table
                .error(
                    row,
                    format!("this row has {found} cells, but the table has {expected} columns"),
                )
                .help(
                    "if its numbers contain commas, quote them, or separate the columns with `;`",
                ));
        }
        Ok(table)
    }

    /// Leaves out totals and remarks below the data.
    fn drop_footer(&mut self) {
        let is_footer = |row: &&CsvRow| {
            let first = fold(row.cells().find(|cell| !cell.is_empty()).unwrap_or_default());
            let is_sum = ["total", "totals", "grandtotal", "sum", "average", "mean"]
                .contains(&first.as_str());
            is_sum
                || !row.has_value()
                || (row.width() == 1 && self.headings.len() > 1 && first.contains("row"))
        };
        let kept = self.rows.len() - self.rows.iter().rev().take_while(is_footer).count();
        if let Some(first) = self.rows.get(kept) {
            let line = brief(&self.text[line_at(self.text, first.offset)]);
            self.notes.push(format!("left out what follows the data, from `{line}`"));
        }
        self.rows.truncate(kept);
    }

    /// The number of data rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn headings(&self) -> &[String] {
        &self.headings
    }

    /// Puts the user's headings, if any, in place of the file's. `-` is that of a column to skip.
    pub(super) fn rename(&mut self, names: &[String]) -> Result<(), Diagnostic> {
        let names = Vec::from_iter(names.iter().flat_map(|list| list.split(',')).map(str::trim));
        let (given, width) = (names.len(), self.headings.len());
        if given > width {
            return Err(self
                .error(0, format!("`columns` names {given} columns, but the file has {width}"))
                .help(self.describe_columns()));
        }
        for (column, heading) in self.headings.iter_mut().enumerate().filter(|_| given > 0) {
            *heading =
                names.get(column).filter(|name| !name.is_empty()).unwrap_or(&"-").to_string();
        }
        Ok(())
    }

    /// Leaves out the rows above the first that has any value, such as one of dashes.
    pub(super) fn drop_leading_gaps(&mut self) {
        let gaps = self.rows.iter().take_while(|row| row.cells().all(is_missing)).count();
        self.rows.drain(..gaps);
    }

    /// A note on the columns that have a heading and are not `used`.
    pub(super) fn ignored(&self, used: &[usize]) -> Option<String> {
        let others = self.headings.iter().enumerate().filter(|(column, _)| !used.contains(column));
        let others = others.map(|(_, heading)| heading).filter(|own| !fold(own).is_empty());
        let others = Vec::from_iter(others);
        (!others.is_empty()).then(|| format!("ignored columns: {}", some_of(&others, 8)))
    }

    /// The column with the first of `names` that is a heading, whatever its case and punctuation.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        names
            .iter()
            .find_map(|name| self.headings.iter().position(|heading| fold(heading) == fold(name)))
    }

    /// As [`Self::column`], with an error that lists the headings.
    pub fn require(&self, names: &[&str]) -> Result<usize, Diagnostic> {
        self.column(names).ok_or_else(|| {
            let wanted = names.join("` or `");
            Diagnostic::new(format!("`{}` has no column `{wanted}`", self.name))
                .help(self.describe_columns())
        })
    }

    pub(super) fn describe_columns(&self) -> String {
        match self.headings.iter().all(String::is_empty) {
            true => format!("it has {} columns and no header", self.headings.len()),
            false => format!("its columns are {}", some_of(&self.headings, 12)),
        }
    }

    /// Trimmed; empty where a row is short.
    pub fn cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].cells().nth(column).unwrap_or_default()
    }

    /// The first cell of a column that has a value.
    pub(super) fn first_value(&self, column: usize) -> &str {
        let mut cells = (0..self.len()).take(1000).map(|row| self.cell(row, column));
        cells.find(|cell| !is_missing(cell)).unwrap_or_default()
    }

    /// Where a row starts in the text.
    pub(super) fn offset(&self, row: usize) -> usize {
        self.rows.get(row).map_or(0, |row| row.offset)
    }

    /// An error that shows the row's line.
    pub fn error(&self, row: usize, message: impl Into<String>) -> Diagnostic {
        self.locate(row, Diagnostic::new(message))
    }

    pub(super) fn locate(&self, row: usize, error: Diagnostic) -> Diagnostic {
        error.at(self.name, self.text, line_at(self.text, self.offset(row)))
    }

    /// Counted from 1.
    pub(super) fn line(&self, row: usize) -> usize {
        self.text.bytes().take(self.rows[row].offset).filter(|&byte| byte == b'\n').count() + 1
    }

    /// A column's numbers, with `None` for cells such as `` and `n/a`.
    pub fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>, Diagnostic> {
        self.numbers_in(&self.cells(column))
    }

    /// A column whose cells each list numbers, with spaces between them. A comma in a list could
    /// also part two numbers, so only the columns `beside` can show that it is the decimal mark.
    /// A cell with anything but numbers in it is `None`.
    pub fn lists(
        &self,
        column: usize,
        beside: &[usize],
    ) -> Result<Vec<Option<Vec<f64>>>, Diagnostic> {
        let mut mark = Decimal::Point;
        for cells in beside.iter().map(|&other| self.cells(other)) {
            if self.mark_of(&cells)? == Decimal::Comma
                && cells.iter().any(|cell| cell.contains(','))
            {
                mark = Decimal::Comma;
            }
        }
        let list = |(row, cell): (usize, &str)| {
            if let Some(word) = cell.split_whitespace().find(|word| mark.is_open_in_list(word)) {
                let example = if mark == Decimal::Comma { "1500 2,5 10" } else { "1500 2.5 10" };
                let message = format!("`{word}` in `{}` is ambiguous", self.headings[column]);
                return Err(self.error(row, message).help(format!(
                    "put spaces between the numbers, group no digits, and write fractions as the \
                     other columns do: `{example}`"
                )));
            }
            let read =
                |word: &str| if word.contains(',') { mark } else { Decimal::Point }.parse(word);
            Ok(cell.split_whitespace().map(read).collect())
        };
        self.cells(column).into_iter().enumerate().map(list).collect()
    }

    fn cells(&self, column: usize) -> Vec<&str> {
        (0..self.len()).map(|row| self.cell(row, column)).collect()
    }

    /// The cells settle their decimal mark among themselves; failing that, the rest of the table does.
    fn mark_of(&self, cells: &[&str]) -> Result<Decimal, Diagnostic> {
        let is_open = |cell: &&str| {
            cell.contains(['.', ',']) && Decimal::Point.parse(cell) != Decimal::Comma.parse(cell)
        };
        let proved = self.decimal.or_else(|| cells.iter().copied().find_map(Decimal::proved_by));
        match (proved, cells.iter().position(is_open)) {
            (Some(mark), _) => Ok(mark),
            (None, None) => Ok(Decimal::Point),
            (None, Some(row)) => {
                self.mark_elsewhere(cells[row]).ok_or_else(|| self.open_number(row, cells[row]))
            }
        }
    }

    /// Reads one cell, or part of one, for each row.
    pub(super) fn numbers_in(&self, cells: &[&str]) -> Result<Vec<Option<f64>>, Diagnostic> {
        let mark = self.mark_of(cells)?;
        let read = |(row, cell): (usize, &&str)| match mark.parse(cell) {
            Some(number) => Ok(Some(number)),
            None if is_missing(cell) => Ok(None),
            None if is_number(cell) => Err(self
                .error(
                    row,
                    format!(
                        "`{}` has another decimal mark than the rest of its column",
                        brief(cell)
                    ),
                )
                .help("write all of them with a point, or all with a comma")),
            None => Err(self
                .error(row, format!("`{}` is not a number", brief(cell)))
                .help("correct it, or leave the cell empty")),
        };
        cells.iter().enumerate().map(read).collect()
    }

    fn mark_elsewhere(&self, open: &str) -> Option<Decimal> {
        // Where commas separate the columns, a point does not group digits.
        if self.delimiter == b',' && open.contains('.') {
            return Some(Decimal::Point);
        }
        let mut proofs = self.rows.iter().flat_map(CsvRow::cells).filter_map(Decimal::proved_by);
        let first = proofs.next()?;
        proofs.all(|mark| mark == first).then_some(first)
    }

    fn open_number(&self, row: usize, cell: &str) -> Diagnostic {
        let (whole, fraction) = (cell.replace(['.', ','], ""), cell.replace(',', "."));
        self.error(row, format!("`{cell}` is ambiguous: it could be {whole} or {fraction}")).help(
            "save the numbers without digit grouping and with one more decimal; a trace or track also takes `decimal = \".\"` or `decimal = \",\"`",
        )
    }
}
