//! Tables and prose for a terminal, with ANSI styles that the printer may strip.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::table::{Column, GUTTER, Sheet, Table, TableCell};

/// Fixed, so that the output does not depend on the window.
pub const WIDTH: usize = 100;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Text with its ANSI styles, or without them.
pub fn styled(text: String, colour: bool) -> String {
    if colour { text } else { anstream::adapter::strip_str(&text).to_string() }
}

/// A bold line.
pub fn headline(text: &str) -> String {
    paragraph(text, "", "").lines().map(|line| format!("{BOLD}{line}{BOLD:#}\n")).collect()
}

/// Wraps `text` between words. The first line begins with `lead`, the others with `indent`.
pub fn paragraph(text: &str, lead: &str, indent: &str) -> String {
    let (mut wrapped, mut line, mut bare) = (String::new(), printable(lead), true);
    for word in text.split_whitespace().map(printable) {
        if !bare && line.width() + 1 + word.width() > WIDTH {
            wrapped += &format!("{line}\n");
            (line, bare) = (indent.into(), true);
        }
        line += if std::mem::take(&mut bare) { "" } else { " " };
        line += &word;
    }
    format!("{wrapped}{}\n", line.trim_end())
}

fn clip(text: &mut String, most: usize) {
    let length = text.chars().count();
    if length > most {
        let (head, tail) = (text.chars().take(most / 2), text.chars().skip(length + 1 - most / 2));
        *text = head.chain(['…']).chain(tail).collect();
    }
}

/// A name must not move the cursor.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

impl Sheet {
    pub fn terminal(&self) -> String {
        let mut parts = vec![headline(&self.caption)];
        parts.extend(self.tables.iter().map(Table::terminal));
        let lines = self.notes.iter().flat_map(|note| note.lines().enumerate());
        let notes =
            lines.map(|(at, line)| paragraph(line, if at == 0 { "" } else { "    " }, "  "));
        parts.extend(Some(notes.collect::<String>()).filter(|notes| !notes.is_empty()));
        parts.join("\n")
    }
}

impl Table {
    /// In as many blocks as it takes to fit [`WIDTH`].
    pub fn terminal(&self) -> String {
        let blocks: Vec<_> =
            self.clipped().split(WIDTH, usize::MAX).iter().map(Self::block).collect();
        let title = if self.title.is_empty() { String::new() } else { headline(&self.title) };
        title + &blocks.join("\n")
    }

    /// Cuts the middle out of the longest names until the labels leave space for any one column.
    fn clipped(&self) -> Self {
        let fits = |table: &Self| {
            let labels: usize = table.labels.iter().map(|column| column.width() + GUTTER).sum();
            labels + table.values.iter().map(Column::width).max().unwrap_or(0) <= WIDTH
        };
        let mut table = self.clone();
        for most in [40, 28, 20, 14] {
            table = self.clone();
            for column in table.labels.iter_mut().chain(&mut table.values) {
                let texts = column.cells.iter_mut().map(|cell| &mut cell.text);
                texts.chain([&mut column.heading]).for_each(|text| clip(text, most));
            }
            if fits(&table) {
                break;
            }
        }
        table
    }

    fn block(&self) -> String {
        let line = |cell: &dyn Fn(&Column) -> String| {
            let cells: Vec<_> = self.columns().map(cell).collect();
            format!("{}\n", cells.join(&" ".repeat(GUTTER)).trim_end())
        };
        let mut text = line(&|column| column.pad(&column.heading));
        if self.columns().any(|column| !column.unit.is_empty()) {
            text += &line(&|column| column.pad(&column.unit));
        }
        text += &format!("{DIM}{}{DIM:#}\n", line(&|column| "─".repeat(column.width())).trim_end());
        for row in 0..self.rows().count() {
            text += &line(&|column| column.set(&column.cells[row]));
        }
        text
    }
}

impl Column {
    fn pad(&self, text: &str) -> String {
        let space = " ".repeat(self.width().saturating_sub(text.width()));
        let text = printable(text);
        if self.numeric { space + &text } else { text + &space }
    }

    /// Values line up with values, and margins with margins.
    fn set(&self, cell: &TableCell) -> String {
        let space = self.cell_widths().1;
        let Some(margin) = &cell.margin else {
            return self.pad(&format!("{}{:space$}", cell.text, ""));
        };
        let (text, before) = (&cell.text, self.width() - space);
        let after = " ".repeat(space - 2 - margin.width());
        format!("{text:>before$} {DIM}±{margin}{DIM:#}{after}")
    }
}

#[cfg(test)]
mod tests {
    use super::super::CellValue;
    use super::*;
    use crate::metrics::MetricUnit;

    fn plain(table: &Table) -> String {
        anstream::adapter::strip_str(&table.terminal()).to_string()
    }

    #[test]
    fn values_and_margins_line_up() {
        let cell = |value, margin| Some(CellValue { value, margin });
        let cells = [cell(0.1, Some(0.012)), cell(0.02, Some(0.001)), None];
        let table = Table {
            title: "Latency".into(),
            labels: vec![Column::text("placer", ["cloud", "東京", "lb"])],
            values: vec![Column::numbers("mean", MetricUnit::Seconds, cells)],
        };
        let expected = "\
Latency
placer         mean
                 ms
──────  ───────────
cloud   100.0 ±12.0
東京     20.0 ±1.0
lb          –
";
        assert_eq!(plain(&table), expected);
    }

    #[test]
    fn a_wide_table_is_dealt_evenly_into_blocks_that_repeat_the_labels() {
        let values = (0..8).map(|n| Column::numeric(&format!("a-heading-{n}"), ["1"])).collect();
        let table =
            Table { labels: vec![Column::text("placer", ["cloud"])], values, ..Table::default() };
        let text = plain(&table);
        let headings = text.lines().filter(|line| line.starts_with("placer"));
        assert_eq!(
            headings.map(|line| line.matches("a-heading").count()).collect::<Vec<_>>(),
            [4, 4]
        );
    }

    #[test]
    fn prose_wraps_at_the_width_and_cannot_move_the_cursor() {
        let text = paragraph(&"word \u{1b}[2J ".repeat(40), "- ", "  ");
        assert!(text.lines().all(|line| line.width() <= WIDTH) && !text.contains('\u{1b}'));
        assert_eq!(text.matches("word").count(), 40);
    }
}
