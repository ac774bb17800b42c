//! The headings and cells of a CSV file, with numbers in any locale.

pub(super) use super::csv_layout::is_missing;
use super::csv_layout::{self, CsvHeading, CsvRow, Header};
use super::decimal::{Decimal, is_number};
use super::wording::{brief, fold, is_in, line_at, some_of};
use crate::input::Diagnostic;

const MAX_CELLS: usize = 10_000_000;

pub(crate) struct CsvTable<'a> {
    name: &'a str,
    text: &'a str,
    delimiter: u8,
    /// Empty strings when the file has no header.
    pub(super) headings: Vec<String>,
    /// What each heading was joined from.
    parts: Vec<CsvHeading>,
    pub(super) rows: Vec<CsvRow>,
    /// Totals and remarks below the data.
    pub(super) footer: Vec<CsvRow>,
    /// The decimal mark, if the user named it.
    decimal: Option<Decimal>,
}

/// An id without the fraction that a spreadsheet or pandas may have given it.
pub(super) fn plain_id(cell: &str) -> &str {
    let is_whole = |whole: &&str| whole.parse::<i64>().is_ok();
    let parts = cell.split_once(['.', ',']).filter(|(_, fraction)| matches!(*fraction, "0" | "00"));
    parts.map(|(whole, _)| whole).filter(is_whole).unwrap_or(cell)
}

impl<'a> CsvTable<'a> {
    /// `name` is the file's, for messages.
    pub fn parse(name: &'a str, text: &'a str) -> Result<Self, Diagnostic> {
        Self::read(name, text, None, None)
    }

    /// As [`Self::parse`], with what the user said of the file.
    pub(super) fn read(
        name: &'a str,
        text: &'a str,
        header: Option<Header>,
        decimal: Option<Decimal>,
    ) -> Result<Self, Diagnostic> {
        let delimiter = csv_layout::delimiter(text);
        if text.bytes().filter(|&byte| byte == delimiter || byte == b'\n').count() > MAX_CELLS {
            return Err(Diagnostic::new(format!("`{name}` has more than {MAX_CELLS} cells")));
        }
        let mut rows = Vec::from_iter(csv_layout::rows(text, delimiter));
        let no_data = Diagnostic::new(format!("`{name}` has no rows of data"))
            .help("expected a CSV file: a header, then rows of values");
        let parts = csv_layout::take_headings(&mut rows, text, header);
        let mut parts = parts.filter(|_| !rows.is_empty()).ok_or(no_data.clone())?;
        parts.drain(..usize::from(delimiter == b' ' && parts[0].name == "#"));
        // R gives the column of row names no heading.
        if delimiter == b' ' && text.starts_with('"') && rows[0].width() == parts.len() + 1 {
            parts.insert(0, CsvHeading::default());
        }
        let headings = Vec::from_iter(parts.iter().map(CsvHeading::joined));
        let is_footer = |row: &&CsvRow| {
            let first = fold(row.cells().find(|cell| !cell.is_empty()).unwrap_or_default());
            is_in("total totals grandtotal sum average mean", &first)
                || !row.has_value()
                || row.width() == 1 && headings.len() > 1 && first.contains("row")
        };
        let footer = rows.split_off(rows.len() - rows.iter().rev().take_while(is_footer).count());
        rows.first().ok_or(no_data)?;
        let expected = headings.len();
        let table = Self { name, text, delimiter, headings, parts, rows, footer, decimal };
        let Some(row) = table.rows.iter().position(|row| row.width() > expected) else {
            return Ok(table);
        };
        let found = table.rows[row].width();
        let error = table.error(row, format!("this row has {found} cells for {expected} columns"));
        Err(error.help("if its numbers contain commas, quote them, or part the columns with `;`"))
    }

    /// What was left out, for the caller to report.
    pub fn notes(&self) -> Vec<String> {
        let line = self.footer.first().map(|row| brief(&self.text[line_at(self.text, row.offset)]));
        Vec::from_iter(line.map(|line| format!("left out what follows the data, from `{line}`")))
    }

    /// The number of data rows.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn headings(&self) -> &[String] {
        &self.headings
    }

    /// The column with the first of `names` that is a heading, whatever its case and punctuation.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let place = |name| self.headings.iter().position(|heading| fold(heading) == fold(name));
        names.iter().copied().find_map(place)
    }

    /// As [`Self::column`], with an error that lists the headings.
    pub fn require(&self, names: &[&str]) -> Result<usize, Diagnostic> {
        let message = format!("`{}` has no column `{}`", self.name, names.join("` or `"));
        self.column(names).ok_or_else(|| Diagnostic::new(message).help(self.describe_columns()))
    }

    /// The column that the user means. Above a row of units, the name or the unit alone will do.
    pub(super) fn named(&self, name: &str) -> Result<usize, Diagnostic> {
        let is_part = |own: &CsvHeading| {
            !own.unit.is_empty() && [fold(&own.name), fold(&own.unit)].contains(&fold(name))
        };
        self.require(&[name]).or_else(|error| self.parts.iter().position(is_part).ok_or(error))
    }

    pub(super) fn describe_columns(&self) -> String {
        match self.headings.iter().all(String::is_empty) {
            true => format!("it has {} columns and no header", self.headings.len()),
            false => format!("its columns are {}", some_of(&self.headings, 12)),
        }
    }

    /// Trimmed; empty where a row or the table is short.
    pub fn cell(&self, row: usize, column: usize) -> &str {
        self.rows.get(row).map_or("", |row| row.cell(column))
    }

    /// The first cells of a column that are not missing.
    pub(super) fn sample(&self, column: usize) -> impl Iterator<Item = &str> {
        let cells = (0..self.len()).take(1000).map(move |row| self.cell(row, column));
        cells.filter(|cell| !is_missing(cell))
    }

    pub(super) fn first_value(&self, column: usize) -> &str {
        self.sample(column).next().unwrap_or_default()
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
        self.text.bytes().take(self.offset(row)).filter(|&byte| byte == b'\n').count() + 1
    }

    /// A column's numbers, with `None` for cells such as `` and `n/a`.
    pub fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>, Diagnostic> {
        self.numbers_in(&self.cells(column))
    }

    pub(super) fn cells(&self, column: usize) -> Vec<&str> {
        (0..self.len()).map(|row| self.cell(row, column)).collect()
    }

    /// The cells settle their decimal mark among themselves; failing that, the rest of the table does.
    pub(super) fn mark_of(&self, cells: &[&str]) -> Result<Decimal, Diagnostic> {
        let proved = self.decimal.or_else(|| cells.iter().copied().find_map(Decimal::proved_by));
        let is_open = |cell: &&str| Decimal::Point.parse(cell) != Decimal::Comma.parse(cell);
        let open = cells.iter().take_while(|_| proved.is_none()).position(is_open);
        // Where commas separate the columns, a point does not group digits.
        let Some(row) = open.filter(|&row| !(self.delimiter == b',' && cells[row].contains('.')))
        else {
            return Ok(proved.unwrap_or(Decimal::Point));
        };
        let mut proofs = self.rows.iter().flat_map(CsvRow::cells).filter_map(Decimal::proved_by);
        proofs.next().filter(|&first| proofs.all(|mark| mark == first)).ok_or_else(|| {
            let (cell, fraction) = (cells[row], cells[row].replace(',', "."));
            let whole = fraction.replace('.', "");
            self.error(row, format!("`{cell}` is ambiguous: it could be {whole} or {fraction}")).help(
                "save the numbers without digit grouping and with one more decimal; a trace or track also takes `decimal = \".\"` or `decimal = \",\"`",
            )
        })
    }

    /// Reads one cell, or part of one, for each row.
    pub(super) fn numbers_in(&self, cells: &[&str]) -> Result<Vec<Option<f64>>, Diagnostic> {
        let mark = self.mark_of(cells)?;
        let numbers = Vec::from_iter(cells.iter().map(|cell| mark.parse(cell)));
        let is_bad = |&row: &usize| numbers[row].is_none() && !is_missing(cells[row]);
        let Some(row) = (0..cells.len()).find(is_bad) else { return Ok(numbers) };
        let (fault, fix) = match is_number(cells[row]) {
            true => ("has another decimal mark than the rest of its column", "use one throughout"),
            false => ("is not a number", "correct it, or leave the cell empty"),
        };
        Err(self.error(row, format!("`{}` {fault}", brief(cells[row]))).help(fix))
    }
}
