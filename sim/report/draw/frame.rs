//! The grid of panels, with their titles, axes and labels.

use super::canvas::{Canvas, Pen, Rect, TextStyle};
use super::font::{Font, LEADING};
use super::ticks::{AxisLength, FittedAxis};

/// Axes stand this far off the data, so that a line at zero stays visible.
const OFFSET: f64 = 3.0;
const TICK: f64 = 2.5;
/// From the data to the labels of ticks.
pub const CLEAR: f64 = OFFSET + TICK + 1.5;
/// The narrowest that a panel and its share of the margins may be.
const NARROWEST: f64 = 110.0;
/// Of all rows of panels together, so that with their text and a caption they fit a page.
const TALLEST: f64 = 340.0;

pub struct PanelGrid<'a> {
    pub titles: Vec<&'a str>,
    /// As in `Figure`.
    pub row: Option<usize>,
    /// Height over width of a panel.
    pub aspect: f64,
    /// Kept free above each panel.
    pub headroom: f64,
    /// How far markers can stick out of a panel's side.
    pub overhang: f64,
    /// Added to the height of the whole.
    pub stretch: f64,
    pub gridlines: bool,
}

pub struct Frames {
    pub panels: Vec<Rect>,
    pub x: FittedAxis,
    pub y: FittedAxis,
}

/// How far the labels of a horizontal axis can stick out at its left and right.
pub fn overhang(fitted: &FittedAxis, length: f64) -> [f64; 2] {
    fitted.ticks.iter().fold([0.0; 2], |[left, right]: [f64; 2], tick| {
        let half = Font::Regular.width(&tick.label) / 2.0;
        [left.max(half - tick.share * length), right.max(half - (1.0 - tick.share) * length)]
    })
}

/// Draws a horizontal axis below `plot`, and says where it ends.
pub fn x_axis(canvas: &mut Canvas, fitted: &FittedAxis, plot: Rect) -> f64 {
    let y = plot.bottom() + OFFSET;
    let x = |share: f64| plot.at((share, 0.0)).0;
    canvas.line([(plot.left - 0.25, y), (plot.right() + 0.25, y)], Pen::AXIS);
    for &share in &fitted.minor {
        canvas.line([(x(share), y), (x(share), y + TICK / 2.0)], Pen::AXIS);
    }
    for tick in AxisLength::Across(plot.width).thin(&fitted.ticks) {
        canvas.line([(x(tick.share), y), (x(tick.share), y + TICK)], Pen::AXIS);
        canvas.text(
            (x(tick.share), plot.bottom() + CLEAR + LEADING / 2.0 - 1.0),
            &tick.label,
            TextStyle::CENTRE,
        );
    }
    plot.bottom() + CLEAR + LEADING
}

/// The label of a horizontal axis, centred on `middle` if it fits there.
pub fn x_label(canvas: &mut Canvas, label: &str, middle: f64) {
    let width = canvas.inner_width();
    let half = Font::Regular.widest(&Font::Regular.wrap(label, width, 6)) / 2.0;
    let middle = middle.min(canvas.width - Canvas::MARGIN - half).max(Canvas::MARGIN + half);
    canvas.paragraph(middle, width, label, TextStyle::CENTRE);
}

pub fn y_axis(canvas: &mut Canvas, fitted: &FittedAxis, plot: Rect, labelled: bool) {
    let x = plot.left - OFFSET;
    let y = |share: f64| plot.at((0.0, share)).1;
    canvas.line([(x, plot.top - 0.25), (x, plot.bottom() + 0.25)], Pen::AXIS);
    for &share in &fitted.minor {
        canvas.line([(x, y(share)), (x - TICK / 2.0, y(share))], Pen::AXIS);
    }
    for tick in AxisLength::Up(plot.height).thin(&fitted.ticks) {
        canvas.line([(x, y(tick.share)), (x - TICK, y(tick.share))], Pen::AXIS);
        if labelled {
            canvas.text((plot.left - CLEAR, y(tick.share)), &tick.label, TextStyle::RIGHT);
        }
    }
}

impl PanelGrid<'_> {
    /// The titles in rows of at most `most`. Each of the figure's own rows starts a new one, unless
    /// several fit side by side.
    fn rows(&self, most: usize) -> Vec<&[&str]> {
        let count = self.titles.len();
        let own = self.row.unwrap_or(count).max(1);
        let abreast = (1..=most / own).rfind(|abreast| count.is_multiple_of(abreast * own));
        let length = own * abreast.unwrap_or(1);
        let columns = length.div_ceil(length.div_ceil(most));
        self.titles.chunks(length).flat_map(|row| row.chunks(columns)).collect()
    }

    /// Draws all but the data, with axes that `x` and `y` make for the room that they get.
    pub fn draw(
        &self,
        canvas: &mut Canvas,
        x: impl Fn(AxisLength) -> FittedAxis,
        y: impl Fn(AxisLength) -> FittedAxis,
    ) -> Frames {
        let titles = self.rows(((canvas.width / NARROWEST) as usize).max(1));
        let (rows, columns) = (titles.len().max(1), titles.first().map_or(1, |row| row.len()));
        let rough_width = (canvas.width - 36.0) / columns as f64 - 10.0;
        let natural =
            (rough_width * self.aspect).min(TALLEST / rows as f64).clamp(66.0, 230.0 * self.aspect);
        let height = (natural + self.stretch / rows as f64).max(36.0);

        let y = y(AxisLength::Up(height));
        let y_label = Font::Regular.wrap(&y.label, height * rows as f64 + 8.0, 3);
        let y_label_width = y_label.len() as f64 * LEADING;
        let y_ticks = Font::Regular.widest(y.ticks.iter().map(|tick| &tick.label));
        let x = x(AxisLength::Across(rough_width));
        let [before, after] = overhang(&x, rough_width / 2.0);
        let left = Canvas::MARGIN + (y_label_width + 2.0 + y_ticks + CLEAR).max(before);
        let right = canvas.width - Canvas::MARGIN - after.max(self.overhang).max(3.5);
        let gap = (before + after + 5.0).max(14.0);
        let width = ((right - left + gap) / columns as f64 - gap).max(10.0);

        let mut panels = Vec::new();
        for (row, titles) in titles.iter().enumerate() {
            let titles: Vec<_> =
                titles.iter().map(|title| Font::Regular.wrap(title, width + 6.0, 4)).collect();
            let lines = titles.iter().map(Vec::len).max().unwrap_or(0) as f64;
            let top = canvas.height + lines * LEADING + self.headroom.max(LEADING / 2.0);
            let mut bottom = top;
            for (column, title) in titles.iter().enumerate() {
                let plot = Rect { left: left + column as f64 * (width + gap), top, width, height };
                let middle = canvas.height + (lines - title.len() as f64 / 2.0) * LEADING;
                canvas.block((plot.left + width / 2.0, middle), title, TextStyle::CENTRE);
                if self.gridlines {
                    for tick in &x.ticks {
                        canvas.line([0.0, 1.0].map(|end| plot.at((tick.share, end))), Pen::GRID);
                    }
                    for tick in &y.ticks {
                        canvas.line([0.0, 1.0].map(|end| plot.at((end, tick.share))), Pen::GRID);
                    }
                }
                y_axis(canvas, &y, plot, column == 0);
                bottom = x_axis(canvas, &x, plot);
                panels.push(plot);
            }
            canvas.height = bottom + if row + 1 < rows { 4.0 } else { 0.0 };
        }
        if let (Some(first), Some(last)) = (panels.first(), panels.last()) {
            let at = (Canvas::MARGIN + y_label_width / 2.0, (first.top + last.bottom()) / 2.0);
            canvas.block(at, &y_label, TextStyle::UPRIGHT);
        }
        x_label(canvas, &x.label, (left + right) / 2.0);
        Frames { panels, x, y }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_panels_end_where_the_figure_s_rows_do() {
        let lengths = |count, row| {
            let (titles, gridlines) = (vec![""; count], false);
            let grid = PanelGrid {
                titles,
                row,
                aspect: 1.0,
                headroom: 0.0,
                overhang: 0.0,
                stretch: 0.0,
                gridlines,
            };
            grid.rows(4).iter().map(|row| row.len()).collect::<Vec<_>>()
        };
        assert_eq!(lengths(10, None), [4, 4, 2]);
        assert_eq!(lengths(10, Some(5)), [3, 2, 3, 2]);
        assert_eq!(lengths(12, Some(3)), [3; 4]);
        assert_eq!(lengths(8, Some(2)), [4; 2]);
    }
}
