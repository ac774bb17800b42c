//! Lines with bands, steps and scattered points.

use super::canvas::{At, Canvas, Pen, Primitive, Rect, TextStyle};
use super::font::{Font, LEADING};
use super::frame::{Frames, PanelGrid};
use super::legend::{self, Swatch};
use super::ticks::{Extent, FittedAxis};
use super::{MARKER, clip, events, scatter};
use crate::report::chart::{Colour, DataPoint, Figure, Guide, Panel, Series, SeriesShape, Unit};

/// A line with more points than this gets a few markers, not one on each.
const SPARSE: usize = 24;

const FRONT: Pen = Pen::solid(Colour::hex(0x999999), 0.7);

fn is_drawn(point: &DataPoint) -> bool {
    point.x.is_finite() && point.y.is_some_and(f64::is_finite)
}

/// The values of x that a series needs room for. On a linear y axis, the first and the last
/// thousandth of a distribution cannot be seen, and would only stretch the x axis.
fn reach(series: &Series, figure: &Figure) -> Vec<f64> {
    let (points, y) = (&series.points, |point: &DataPoint| point.y.unwrap_or_default());
    let trimmed = series.shape == SeriesShape::Steps && figure.y.range == Some([0.0, 1.0]);
    let first = points.iter().position(|point| trimmed && y(point) >= 0.001).unwrap_or(0);
    let top = points.last().map_or(1.0, y);
    let end = points
        .iter()
        .skip(first)
        .position(|point| trimmed && y(point) >= 0.999 * top)
        .map_or(points.len(), |last| first + last + 1);
    points[first..end].iter().map(|point| point.x).collect()
}

pub fn draw(
    canvas: &mut Canvas,
    figure: &Figure,
    panels: &[Panel<Series>],
    guides: &[Guide],
    stretch: f64,
) {
    let series = || panels.iter().flat_map(|panel| &panel.items);
    let key = |series: &Series| match series.shape {
        _ if !series.points.iter().any(is_drawn) => Swatch::Absent,
        SeriesShape::Scatter => Swatch::Marker(series.style),
        SeriesShape::Line | SeriesShape::Steps | SeriesShape::DottedFront => {
            Swatch::Line(series.style)
        }
        SeriesShape::Front => Swatch::Stroke(FRONT),
        SeriesShape::Reference => Swatch::Stroke(Pen::GUIDE),
    };
    let shown = series().filter(|series| !series.hidden);
    legend::draw(canvas, shown.map(|series| (series.label.as_str(), key(series))));

    let points = || series().flat_map(|series| &series.points);
    let mut x = Extent {
        values: series().flat_map(|series| reach(series, figure)).collect(),
        ends: Vec::new(),
    };
    let mut y = Extent {
        values: points().filter_map(|point| point.y).collect(),
        ends: points().filter_map(|point| point.interval).flatten().collect(),
    };
    let levels = || {
        guides.iter().filter_map(|guide| match guide {
            Guide::Level { y, label } => Some((*y, label)),
            _ => None,
        })
    };
    y.values.extend(levels().map(|(y, _)| y));
    let diagonal = guides.iter().any(|guide| matches!(guide, Guide::Diagonal));
    if diagonal {
        y.values.append(&mut x.values);
        x = y.clone();
    }
    let events = guides.iter().any(|guide| matches!(guide, Guide::Event { .. }));
    let scattered = series().any(|series| series.shape == SeriesShape::Scatter);
    let grid = PanelGrid {
        row: figure.row,
        overhang: if scattered { scatter::REACH } else { 0.0 },
        titles: panels.iter().map(|panel| panel.title.as_str()).collect(),
        aspect: if diagonal {
            0.8
        } else if panels.len() > 1 || figure.x.unit == Unit::Hours {
            0.7
        } else {
            0.56
        },
        headroom: if events {
            LEADING + 4.0
        } else if scattered {
            scatter::REACH - 1.0
        } else {
            0.0
        },
        stretch,
        gridlines: true,
    };
    let frames = grid.draw(
        canvas,
        |room| FittedAxis::new(&figure.x, &x, room),
        |room| FittedAxis::new(&figure.y, &y, room),
    );

    for (panel, &plot) in panels.iter().zip(&frames.panels) {
        let plotter = Plotter { frames: &frames, plot };
        if diagonal {
            let [low, high] = frames.x.range();
            let values = (0..=32).map(|i| low + (high - low) * (f64::from(i) / 32.0).powi(3));
            plotter.line(canvas, values.map(|v| plotter.share(v, v)).collect(), Pen::GUIDE);
        }
        let clouds = panel.items.iter().filter(|series| series.shape == SeriesShape::Scatter);
        let clouds: Vec<_> = clouds.map(|series| (series.style, plotter.places(series))).collect();
        let markers = Vec::from_iter(clouds.iter().flat_map(|(_, places)| places).copied());
        levels().for_each(|(y, label)| plotter.level(canvas, y, label, &markers));
        events::draw(canvas, plot, &frames.x, guides);
        let shown = panel.items.iter().filter(|series| !series.hidden);
        shown.for_each(|series| plotter.intervals(canvas, series));
        // Solid lines go first, so that equal series show through each other's dashes.
        let mut order: Vec<_> = panel.items.iter().collect();
        order.sort_by_key(|series| !series.style.dash.is_empty());
        let lines: Vec<_> = order.iter().map(|series| plotter.curve(canvas, series)).collect();
        for (index, (series, lines)) in order.iter().zip(lines).enumerate() {
            plotter.markers(canvas, series, &lines, (index as f64 + 0.5) / order.len() as f64);
        }
        scatter::draw(canvas, &clouds);
        if !panel.items.iter().flat_map(|series| &series.points).any(is_drawn) {
            let lines = Font::Regular.wrap("no results", plot.width, 2);
            canvas.block(plot.at((0.5, 0.5)), &lines, TextStyle::CENTRE.muted());
        }
    }
    let off_log = |series: &Series, point: &DataPoint| {
        // Steps always start from zero.
        let y = point
            .y
            .filter(|_| !matches!(series.shape, SeriesShape::Steps | SeriesShape::Reference))
            .unwrap_or(1.0);
        frames.x.log && point.x <= 0.0 || frames.y.log && y <= 0.0
    };
    if series().any(|series| series.points.iter().any(|point| off_log(series, point))) {
        canvas.notes.push("Zeros lie off the logarithmic axis.".into());
    }
}

/// Draws in one panel. Places are shares of its sides until they reach the canvas.
struct Plotter<'a> {
    frames: &'a Frames,
    plot: Rect,
}

impl Plotter<'_> {
    fn share(&self, x: f64, y: f64) -> At {
        (self.frames.x.share(x), self.frames.y.share(y))
    }

    fn place(&self, shares: &[At]) -> Vec<At> {
        shares.iter().map(|&share| self.plot.at(share)).collect()
    }

    /// Those of a series' points that lie in the panel.
    fn places(&self, series: &Series) -> Vec<At> {
        let points = series.points.iter().filter(|point| is_drawn(point));
        let shares = points.filter_map(|point| Some(self.share(point.x, point.y?)));
        shares.filter(|&share| clip::inside(share)).map(|share| self.plot.at(share)).collect()
    }

    /// Gives the pieces that were drawn.
    fn line(&self, canvas: &mut Canvas, shares: Vec<At>, pen: Pen) -> Vec<Vec<At>> {
        let pieces: Vec<_> = clip::line(shares).iter().map(|piece| self.place(piece)).collect();
        pieces
            .iter()
            .filter(|piece| piece.len() > 1)
            .for_each(|piece| canvas.line(piece.clone(), pen));
        pieces
    }

    /// The label stands above the line, unless the frame or one of the `markers` is in its way.
    fn level(&self, canvas: &mut Canvas, y: f64, label: &str, markers: &[At]) {
        let share = self.frames.y.share(y);
        if !self.line(canvas, vec![(0.0, share), (1.0, share)], Pen::GUIDE).is_empty() {
            let (x, y) = self.plot.at((0.0, share));
            let end = x + Font::Regular.width(label) + LEADING;
            let is_taken =
                markers.iter().any(|at| at.0 < end && (y - 1.5 * LEADING..y).contains(&at.1));
            let has_room_below = y + LEADING < self.plot.at((0.0, 0.0)).1;
            let side =
                if y - LEADING < self.plot.top || is_taken && has_room_below { 1.0 } else { -1.0 };
            canvas.text(
                (x + 3.0, y + side * (LEADING / 2.0 + 1.0)),
                label,
                TextStyle::LEFT.muted(),
            );
        }
    }

    fn intervals(&self, canvas: &mut Canvas, series: &Series) {
        let has_interval =
            |point: &DataPoint| is_drawn(point) && point.interval.is_some_and(|e| e[0] < e[1]);
        let end = |point: &DataPoint, end: usize| {
            self.share(point.x, point.interval.unwrap_or_default()[end])
        };
        for run in series.points.split(|point| !is_drawn(point) || point.interval.is_none()) {
            if series.shape == SeriesShape::Scatter || run.len() == 1 {
                for point in run.iter().filter(|point| has_interval(point)) {
                    self.line(
                        canvas,
                        vec![end(point, 0), end(point, 1)],
                        Pen::solid(series.style.colour, 0.6),
                    );
                }
            } else if run.iter().any(has_interval) {
                let outline =
                    run.iter().map(|p| end(p, 0)).chain(run.iter().rev().map(|p| end(p, 1)));
                let band = self.place(&clip::area(outline.collect()));
                canvas.items.extend((band.len() > 2).then_some(Primitive::Area(
                    band,
                    series.style.colour,
                    0.18,
                )));
            }
        }
    }

    fn curve(&self, canvas: &mut Canvas, series: &Series) -> Vec<Vec<At>> {
        let mut pieces = Vec::new();
        for run in series
            .points
            .split(|point| !is_drawn(point))
            .filter(|_| series.shape != SeriesShape::Scatter)
        {
            let mut shares: Vec<At> = Vec::new();
            for point in run {
                let share = self.share(point.x, point.y.unwrap_or_default());
                // A step too small to see as one is drawn as a slope, which keeps dashes even.
                let visible = |last: &&At| {
                    let (across, up) = (share.0 - last.0, (share.1 - last.1).abs());
                    (across * self.plot.width).max(up * self.plot.height) > 2.0
                };
                let corner =
                    shares.last().filter(visible).filter(|_| series.shape != SeriesShape::Line);
                shares.extend(corner.map(|last| (share.0, last.1)));
                shares.push(share);
            }
            let pen = match series.shape {
                SeriesShape::Front => FRONT,
                SeriesShape::DottedFront => Pen::solid(series.style.colour, 0.6),
                SeriesShape::Reference => Pen::GUIDE,
                _ => Pen::of(series.style),
            };
            pieces.extend(self.line(canvas, shares, pen));
        }
        pieces
    }

    /// On a dense line they lie at even distances, shifted by `phase` against other series'.
    fn markers(&self, canvas: &mut Canvas, series: &Series, pieces: &[Vec<At>], phase: f64) {
        if series.shape == SeriesShape::DottedFront {
            for at in self.places(series) {
                canvas.marker(at, series.style, 0.6 * MARKER);
            }
        }
        if !matches!(series.shape, SeriesShape::Line | SeriesShape::Steps) {
            return;
        }
        if series.shape == SeriesShape::Line && series.points.len() <= SPARSE {
            for at in self.places(series) {
                canvas.marker(at, series.style, MARKER);
            }
            return;
        }
        for alone in pieces.iter().filter(|piece| piece.len() == 1) {
            canvas.marker(alone[0], series.style, MARKER);
        }
        let segments = || pieces.iter().flat_map(|piece| piece.windows(2));
        let length = |pair: &[At]| libm::hypot(pair[1].0 - pair[0].0, pair[1].1 - pair[0].1);
        let total: f64 = segments().map(length).sum();
        let spacing = total / (total / 55.0).round().clamp(1.0, 7.0);
        let mut ahead = spacing * phase;
        for pair in segments().filter(|_| spacing > 0.0) {
            while ahead < length(pair) {
                canvas.marker(
                    clip::between(pair[0], pair[1], ahead / length(pair)),
                    series.style,
                    MARKER,
                );
                ahead += spacing;
            }
            ahead -= length(pair);
        }
    }
}
