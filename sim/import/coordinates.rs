//! The positions in a CSV file: which columns hold them, and in what unit.

use super::csv_table::{CsvTable, is_missing};
use super::decimal::is_number;
use super::wording::{brief, is_in, some_of, words};
use crate::input::Diagnostic;
use crate::input::keys::Bounds;
use crate::input::keys::mobility::{LATITUDE, LONGITUDE, OFFSET};
use crate::input::quantity::Dimension::Distance;
use crate::model::{Coordinates, LatLon, Position};

// Lists of words, set apart by spaces.
const LON: &str = "lon lng long longitude";
const LAT: &str = "lat latitude";
/// These leave the meaning of a heading as it is.
const NEUTRAL: &str = "pos position coord coordinate location gps in site user vehicle";
const DEGREES: &str = "deg degree degrees decimal wgs wgs84";

/// How `columns` is set, which differs between a command and a scenario.
pub type ColumnsExample = fn(&[&str]) -> String;

pub fn columns_key(names: &[&str]) -> String {
    format!("`columns = {names:?}` beside `file`")
}

pub fn columns_flag(names: &[&str]) -> String {
    format!("--columns {}", names.join(","))
}

/// Whether a heading is one of `names`, with no other words but neutral ones and those of `units`.
fn names(heading: &str, names: &str, is_unit: impl Fn(&str) -> bool) -> bool {
    let mut words = words(heading);
    words.retain(|word| !is_in(NEUTRAL, word) && !is_unit(word));
    matches!(&words[..], [only] if is_in(names, only))
}

fn in_degrees(heading: &str, list: &str) -> bool {
    names(heading, list, |word| is_in(DEGREES, word))
}

fn in_plane(heading: &str, list: &str) -> bool {
    names(heading, list, |word| Distance.scale(word).is_ok())
}

/// The metres in the unit that a heading names.
pub fn heading_unit(heading: &str) -> Option<f64> {
    words(heading).iter().find_map(|word| Distance.scale(word).ok())
}

/// Whether a line could be the header of a file of positions.
pub fn is_header(line: &str) -> bool {
    let words = words(line);
    let has = |list| words.iter().any(|word| is_in(list, word));
    has(LON) && has(LAT) || has("x") && has("y")
}

/// The two columns that hold positions.
#[derive(Clone, Copy)]
pub struct PositionColumns {
    /// East, then north.
    pub columns: [usize; 2],
    is_in_degrees: bool,
    example: ColumnsExample,
}

impl PositionColumns {
    pub fn find(table: &CsvTable, example: ColumnsExample) -> Result<Self, Diagnostic> {
        let headings = table.headings();
        let find = |is: fn(&str, &str) -> bool, list| {
            Vec::from_iter((0..headings.len()).filter(|&column| is(&headings[column], list)))
        };
        let found = [find(in_degrees, LON), find(in_degrees, LAT)];
        let [[lon, lat], [x, y]] = [found, [find(in_plane, "x"), find(in_plane, "y")]];
        let pair = |east: &[usize], north: &[usize]| !east.is_empty() && !north.is_empty();
        let (columns, is_in_degrees) = match (&lon[..], &lat[..], &x[..], &y[..]) {
            (&[lon], &[lat], ..) if !pair(&x, &y) => ([lon, lat], true),
            (.., &[x], &[y]) if !pair(&lon, &lat) => ([x, y], false),
            _ if pair(&lon, &lat) || pair(&x, &y) => {
                let all = [lat, lon, x, y].concat();
                let all = Vec::from_iter(all.iter().map(|&column| &headings[column]));
                let message = format!("the position could be in any of {}", some_of(&all, 8));
                return Err(table.error(0, message).help(format!(
                    "name the columns in order, with `-` for those to skip, as in {}",
                    example(&["-", "-", "lat", "lon"])
                )));
            }
            _ => {
                let message = match headings.iter().all(String::is_empty) {
                    true => "there is no header to say which columns hold the position",
                    false => "no columns are headed `lat` and `lon`, or `x` and `y`",
                };
                return Err(table.error(0, message).note(table.describe_columns()).help(format!(
                    "add these headings, or name the columns in order, as in {}",
                    example(&["id", "lat", "lon"])
                )));
            }
        };
        Ok(Self { columns, is_in_degrees, example })
    }

    /// The position in each row; `None` where both its cells are empty.
    pub fn read(self, table: &CsvTable) -> Result<Vec<Option<Coordinates>>, Diagnostic> {
        let [east, north] = self.columns;
        let (easts, norths) = match self.is_in_degrees {
            true => (degrees(table, east, ['E', 'W'])?, degrees(table, north, ['N', 'S'])?),
            false => (metres(table, east)?, metres(table, north)?),
        };
        let position = |(row, pair): (usize, (Option<f64>, Option<f64>))| match pair {
            (Some(east), Some(north)) => self.position(table, row, [east, north]).map(Some),
            (None, None) => Ok(None),
            _ => Err(table
                .error(row, "this row has only one of its two coordinates")
                .help("add the other, or remove the row")),
        };
        let rows = easts.iter().copied().zip(norths.iter().copied()).enumerate();
        let positions = rows.map(position).collect::<Result<_, _>>()?;
        self.refuse_tiny(table, [&easts, &norths])?;
        Ok(positions)
    }

    fn position(
        self,
        table: &CsvTable,
        row: usize,
        [east, north]: [f64; 2],
    ) -> Result<Coordinates, Diagnostic> {
        let fits = |value: f64, bounds: Bounds| (bounds.min..=bounds.max).contains(&value);
        let cell = |axis: usize| brief(table.cell(row, self.columns[axis]));
        match self.is_in_degrees {
            false if fits(east, OFFSET) && fits(north, OFFSET) => {
                Ok(Coordinates::Plane(Position { x: east, y: north }))
            }
            false => {
                let limit = Distance.show(OFFSET.max);
                Err(table.error(row, format!("this position is over {limit} from the origin")))
            }
            true if fits(east, LONGITUDE) && fits(north, LATITUDE) => {
                Ok(Coordinates::Globe(LatLon { lat: north, lon: east }))
            }
            true if fits(north, LONGITUDE) && fits(east, LATITUDE) => Err(table
                .error(row, format!("`{}` is no latitude; the columns seem swapped", cell(1)))
                .help(format!(
                    "swap the headings, or say {}",
                    self.renamed(table, ["lat", "lon"])
                ))),
            true => Err(table
                .error(row, format!("`{}`, `{}` is no latitude and longitude", cell(1), cell(0)))
                .help(format!("if they are metres, say {}", self.renamed(table, ["x", "y"])))),
        }
    }

    /// Mapping programs head longitude and latitude with `X` and `Y`.
    fn refuse_tiny(self, table: &CsvTable, axes: [&[Option<f64>]; 2]) -> Result<(), Diagnostic> {
        let extent = |values: &[Option<f64>]| {
            let end = |pick: fn(f64, f64) -> f64| values.iter().flatten().copied().reduce(pick);
            end(f64::max).zip(end(f64::min)).map_or(0.0, |(high, low)| high - low)
        };
        let (extent, east) = (extent(axes[0]).max(extent(axes[1])), self.columns[0]);
        let has_unit = heading_unit(&table.headings()[east]).is_some()
            || table.cell(0, east).ends_with(char::is_alphabetic);
        if self.is_in_degrees || has_unit || extent == 0.0 || extent >= 1.0 {
            return Ok(());
        }
        Err(table.error(0, "as metres, all positions would lie within 1 m of each other").help(
            format!(
                "if they are degrees, say {}; otherwise add the unit, as in `x (km)`",
                self.renamed(table, ["lon", "lat"])
            ),
        ))
    }

    /// The option that gives these columns other headings.
    fn renamed(self, table: &CsvTable, names: [&str; 2]) -> String {
        let mut all = Vec::from_iter(table.headings().iter().map(String::as_str));
        (all[self.columns[0]], all[self.columns[1]]) = (names[0], names[1]);
        let all = Vec::from_iter(all.into_iter().take(20).map(brief));
        (self.example)(&Vec::from_iter(all.iter().map(String::as_str)))
    }
}

/// Degrees are too few for a mark to group their digits, so either is the decimal mark.
fn degrees(
    table: &CsvTable,
    column: usize,
    [plus, minus]: [char; 2],
) -> Result<Vec<Option<f64>>, Diagnostic> {
    let read = |row: usize| {
        let cell = table.cell(row, column);
        let digits = cell.trim_end_matches([plus, minus]).trim_end().trim_end_matches('°');
        let has_two_signs = cell.ends_with([plus, minus]) && cell.starts_with(['-', '−']);
        match digits.replace(',', ".").replace('−', "-").parse::<f64>() {
            _ if is_missing(cell) => Ok(None),
            Ok(degrees) if degrees.is_finite() && !has_two_signs => {
                let sign = if cell.ends_with(minus) { -1.0 } else { 1.0 };
                Ok(Some(rounded(sign * degrees, 1e12)))
            }
            _ => Err(table
                .error(row, format!("`{}` is not a number of degrees", brief(cell)))
                .help("write decimal degrees, such as -37.8136")),
        }
    };
    (0..table.len()).map(read).collect()
}

/// A column of distances, in the unit of each cell, or else of the heading, or else in metres.
pub fn metres(table: &CsvTable, column: usize) -> Result<Vec<Option<f64>>, Diagnostic> {
    let usual = heading_unit(&table.headings()[column]).unwrap_or(1.0);
    let (mut numbers, mut scales) = (Vec::new(), Vec::new());
    for row in 0..table.len() {
        let cell = table.cell(row, column);
        let number = cell.trim_end_matches(char::is_alphabetic);
        let has_unit = number.len() < cell.len() && is_number(number.trim_end());
        numbers.push(if has_unit { number.trim_end() } else { cell });
        scales.push(match has_unit {
            true => Distance.scale(&cell[number.len()..]).map_err(|e| table.locate(row, e))?,
            false => usual,
        });
    }
    let numbers = table.numbers_in(&numbers)?.into_iter().zip(scales);
    Ok(numbers.map(|(number, scale)| Some(rounded(number? * scale, 1e6))).collect())
}

/// To a fraction that 15 digits hold, so that it reads the same once written out as TOML.
pub fn rounded(value: f64, parts: f64) -> f64 {
    (value * parts).round() / parts + 0.0
}
