//! The legend, in rows above the plot, where it covers no data.

use super::MARKER;
use super::canvas::{Canvas, Pen, Primitive, Rect, TextStyle};
use super::font::{Font, LEADING};
use crate::report::chart::{Colour, Style};

#[derive(Clone, Copy, Debug)]
pub enum Swatch {
    Line(Style),
    Marker(Style),
    Patch(Colour),
    /// One of many small marks.
    Dot(Colour),
    Stroke(Pen),
    /// For a series with nothing to draw, whose label says why.
    Absent,
}

impl Swatch {
    fn width(self) -> f64 {
        match self {
            Self::Line(_) => 22.0,
            Self::Stroke(_) => 13.0,
            Self::Marker(_) | Self::Patch(_) | Self::Dot(_) => 7.0,
            Self::Absent => 0.0,
        }
    }
}

const SPACE: f64 = 3.0;
const GAP: f64 = 8.0;
const MOST_COLUMNS: usize = 12;
const MOST_LINES: usize = 3;

/// The widths of a column's keys and of its labels.
type ColumnWidths = (f64, f64);

fn total(columns: &[ColumnWidths]) -> f64 {
    columns.iter().map(|(key, text)| key + SPACE + text + GAP).sum::<f64>() - GAP
}

/// The lines of text that `count` columns take, and their widths. The widest labels wrap;
/// `None` when that would shorten one, or break a short one.
fn layout(
    entries: &[(&str, Swatch)],
    count: usize,
    room: f64,
) -> Option<(usize, Vec<ColumnWidths>)> {
    let widest = |column| {
        let cells = entries.iter().skip(column).step_by(count);
        cells.fold((0.0, 0.0), |(keys, texts): ColumnWidths, (label, key)| {
            (keys.max(key.width()), texts.max(Font::Regular.width(label)))
        })
    };
    let natural: Vec<_> = (0..count).map(widest).collect();
    let capped = |cap: i32| {
        natural.iter().map(|&(key, text)| (key, text.min(cap.into()))).collect::<Vec<_>>()
    };
    let least = if count > 1 { 80 } else { 0 };
    let columns = (least..=room as i32)
        .rev()
        .step_by(2)
        .map(capped)
        .find(|columns| total(columns) <= room)?;
    let mut lines = 0;
    for row in entries.chunks(count) {
        let wrapped = row
            .iter()
            .zip(&columns)
            .map(|(entry, column)| Font::Regular.wrap(entry.0, column.1, usize::MAX).len());
        lines += wrapped.max().filter(|&own| own <= MOST_LINES || count == 1)?;
    }
    Some((lines, columns))
}

/// Draws each label once, in as few rows as hold them in aligned columns.
pub fn draw<'a>(canvas: &mut Canvas, all: impl IntoIterator<Item = (&'a str, Swatch)>) {
    let mut entries: Vec<(&str, Swatch)> = Vec::new();
    for (label, key) in all.into_iter().filter(|(label, _)| !label.is_empty()) {
        match entries.iter_mut().find(|entry| entry.0 == label) {
            Some((_, known @ Swatch::Absent)) => *known = key,
            Some(_) => {}
            None => entries.push((label, key)),
        }
    }
    let room = canvas.inner_width();
    let layouts =
        (1..=entries.len().min(MOST_COLUMNS)).filter_map(|count| layout(&entries, count, room));
    let Some((_, columns)) = layouts.min_by_key(|(lines, _)| *lines) else { return };
    for row in entries.chunks(columns.len()) {
        let mut x = (canvas.width - total(&columns)) / 2.0;
        let (y, mut tallest) = (canvas.height + LEADING / 2.0, 1);
        for (&(label, key), &(key_width, text_width)) in row.iter().zip(&columns) {
            let (ends, middle) = ([(x, y), (x + key_width, y)], (x + key_width / 2.0, y));
            match key {
                Swatch::Line(style) => {
                    canvas.line(ends, Pen::of(style));
                    canvas.marker(middle, style, MARKER);
                }
                Swatch::Marker(style) => canvas.marker(middle, style, MARKER),
                Swatch::Patch(colour) => {
                    let corners = Rect::around(middle, 6.5, 6.5).corners();
                    canvas.fill(corners.clone(), colour);
                    canvas.outline(corners, Pen::solid(Colour::INK, 0.3));
                }
                Swatch::Dot(colour) => canvas.items.push(Primitive::Disc(middle, 0.9, colour)),
                Swatch::Stroke(pen) => canvas.line(ends, pen),
                Swatch::Absent => {}
            }
            let kind = if matches!(key, Swatch::Absent) {
                TextStyle::LEFT.muted()
            } else {
                TextStyle::LEFT
            };
            let lines = Font::Regular.wrap(label, text_width, MOST_LINES);
            let below = lines.len().saturating_sub(1) as f64 * LEADING / 2.0;
            canvas.block((x + key_width + SPACE, y + below), &lines, kind);
            tallest = tallest.max(lines.len());
            x += key_width + SPACE + text_width + GAP;
        }
        canvas.height += tallest as f64 * LEADING + 0.6;
    }
    canvas.height += 2.0;
}
